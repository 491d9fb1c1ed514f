"""Keeps every way of pushing and popping frames busy on several threads, for SECONDS. Prints how often each ran."""

import asyncio
import contextlib
import gc
import os
import queue
import re
import sys
import threading
import time
import zlib


class Node:
    def __init__(self, depth):
        self.next = Node(depth - 1) if depth else self

    @property
    def value(self):
        return 1

    def __del__(self):
        return self.value


def recurse(depth=600):
    return depth and recurse(depth - 1) + 1  # deep enough to map and unmap chunks of frames


def nested(depth):
    yield from nested(depth - 1) if depth else range(5)


def generators():
    return sum(sum(nested(depth)) for depth in range(20))


def callbacks():
    sorted(range(200), key=lambda number: re.sub("1", lambda _: "é", str(number)))


def exceptions():
    for _ in range(100):
        with contextlib.suppress(ZeroDivisionError):
            list(map(lambda number: 1 / number, [1, 0]))


def fresh_code():
    for number in range(20):
        exec(f"def made_{number}():\n return sum(x for x in range(200))\nmade_{number}()", {})


def garbage():
    for _ in range(50):
        Node(10)
    gc.collect(1)


def coroutines():
    async def step():
        await asyncio.sleep(0)

    async def steps():
        await asyncio.gather(*(step() for _ in range(20)))

    asyncio.run(steps())


def short_threads():
    answers = queue.Queue()
    threading.Thread(target=lambda: answers.put(recurse(300))).start()
    assert answers.get() == 300


def without_lock():
    zlib.compress(bytes(range(256)) * 400)


def repeat(job):
    while True:
        job()
        counts[job.__name__] += 1


def fork():
    child = os.fork()
    if not child:
        os._exit(recurse() != 600)
    assert os.waitpid(child, 0)[1] == 0


JOBS = [recurse, generators, callbacks, exceptions, fresh_code, garbage, coroutines, short_threads, without_lock]
counts = dict.fromkeys((job.__name__ for job in JOBS), 0)
sys.setswitchinterval(0.001)
for job in JOBS:
    threading.Thread(target=repeat, args=[job], daemon=True).start()  # so that they run on into the shutdown
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end or not all(counts.values()):
    time.sleep(0.5)
    fork()
before = dict(counts)
while any(counts[name] == before[name] for name in counts):  # none has died or hangs
    time.sleep(0.01)
print(counts)
