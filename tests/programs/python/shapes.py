"""Sleeps between frames at the bottom of each kind of Python stack. The last sleep is a hang, seen from outside."""

import asyncio
import gc
import sys
import time

import judder


def nap(seconds):
    print(time.monotonic_ns(), end="")
    frame = sys._getframe()
    while frame:
        line = frame.f_lineno + (4 if frame is sys._getframe() else 0)
        print(f" {frame.f_code.co_qualname}:{line}", end="")
        frame = frame.f_back
    print()
    time.sleep(seconds)


class Sprite:
    def __init__(self, seconds):
        if seconds:
            nap(seconds)


def make_sprites():
    for seconds in [0] * 100 + [0.1]:  # by then the call has been specialised
        Sprite(seconds)


def größe_测试():
    yield nap(0.1)


def through_c():
    sorted([0], key=lambda _: list(größe_测试()))


async def load():
    await asyncio.sleep(0)
    nap(0.1)


def in_coroutine():
    asyncio.run(load())


def generated():
    for name in ["first", "second"]:  # the second lies where the first did
        names = {"nap": nap}
        exec(f"def {name}(seconds):" + "\n" * 300 + " nap(seconds)", names)
        names[name](0.1)
        del names
        gc.collect(0)
        frames()


def hang():
    sorted([0], key=lambda _: Sprite(1))


def frames():
    for _ in range(8):
        time.sleep(0.005)
        judder.frame()


judder.set_refresh(200)
for shape in [make_sprites, through_c, in_coroutine, generated, hang]:
    frames()
    shape()
frames()
