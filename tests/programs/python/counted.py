"""Calls whose numbers are known, made in every way. It prints what it can see of its hooks."""

import _thread
import asyncio
import cProfile
import ctypes
import os
import sys
import threading


def fib(number):
    return number if number < 2 else fib(number - 1) + fib(number - 2)


def deep(levels):
    return levels and deep(levels - 1)


def three():
    yield from range(3)


async def nap():
    await asyncio.sleep(0)


def on_thread(done=None):
    if done:
        done.release()


def on_native_thread(_):
    return 0


def while_profiled():
    pass


def while_traced():
    pass


def in_child():
    pass


print(sys.getprofile(), sys.gettrace(), threading.getprofile())
fib(15)
sys.setrecursionlimit(200_000)
deep(100_000)
for _ in range(4):
    sum(three())
three().close()
asyncio.run(nap())

for _ in range(3):
    thread = threading.Thread(target=on_thread)
    thread.start()
    thread.join()
lock = _thread.allocate_lock()
lock.acquire()
_thread.start_new_thread(on_thread, (lock,))
lock.acquire()

libc, handle = ctypes.CDLL(None), ctypes.c_ulong()
routine = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_void_p)(on_native_thread)
for _ in range(2):
    libc.pthread_create(ctypes.byref(handle), None, routine, None)
    libc.pthread_join(handle, None)

with cProfile.Profile() as own:
    for _ in range(5):
        while_profiled()
while_profiled()
print([entry.callcount for entry in own.getstats() if entry.code is while_profiled.__code__])

events = []
sys.settrace(lambda frame, event, _: events.append(event))
while_traced()
sys.settrace(None)
while_traced()
print(events, sys.getprofile(), sys.gettrace(), flush=True)

if not os.fork():
    in_child()
    os._exit(0)
os.wait()
