"""Writes recordings of runs that never happened, by docs/format.md, for tests that need the same input every time."""

import collections
import ctypes
import enum
import re
import struct

from harness import ROOT

ENTRY_NAMES = re.findall(r"^    ENTRY_(\w+)", (ROOT / "src/model/entry.h").read_text(), re.MULTILINE)
Entry = enum.IntEnum("Entry", ENTRY_NAMES)
USAGE, WAIT, SAMPLE, ZONE, RELEASE, GPU_WORK = 0, 1, 3, 5, 6, 14
MUTEX, SEMAPHORE, SLEEP = 1, 4, 9
MAIN, PID, START_MS = 1, 100, 1000


def ns(ms):
    return round(ms * 1e6)


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def zigzag(value):
    return 2 * value if value >= 0 else -2 * value - 1


def bits_of(number):
    return struct.unpack("<Q", struct.pack("<d", number))[0]


def packed(content):
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
    context, out = ctypes.c_void_p(zstd.ZSTD_createCCtx()), ctypes.create_string_buffer(len(content) + 4096)
    zstd.ZSTD_CCtx_setParameter(context, 201, 1)  # ZSTD_c_checksumFlag
    size = zstd.ZSTD_compress2(context, out, ctypes.c_size_t(len(out)), content, ctypes.c_size_t(len(content)))
    zstd.ZSTD_freeCCtx(context)
    return out.raw[:size]


class Recording:
    """The entries of one chunk. A field that is a string is stored as a name."""

    def __init__(self):
        self.content = bytearray()
        self.time_ns = 0
        self.ids = {Entry.NAME: {}, Entry.LOCATION: {}, Entry.STACK: {}}

    def append(self, kind, time_ns, body):
        step, self.time_ns = time_ns - self.time_ns, time_ns
        self.content += varint(kind) + varint(zigzag(step)) + varint(len(body)) + body

    def body(self, fields):
        return b"".join(varint(self.name(field) if isinstance(field, str) else int(field)) for field in fields)

    def add(self, kind, ms, *fields):
        self.append(kind, ns(ms), self.body(fields))

    def define(self, kind, body):
        ids = self.ids[kind]
        if body not in ids:
            ids[body] = len(ids) + 1
            self.append(kind, self.time_ns, varint(ids[body]) + body)
        return ids[body]

    def name(self, text):
        return self.define(Entry.NAME, text.encode()) if text else 0

    def stack(self, functions):
        """Innermost first. Each is a function of game.c, or a tuple of a function, its file and its module."""
        stack = 0
        for function in reversed(functions):
            name, file, module = (function, "game.c", "/opt/game") if isinstance(function, str) else function
            location = self.define(Entry.LOCATION, self.body([name, file, 7 if file else 0, module]))
            stack = self.define(Entry.STACK, self.body([stack, location]))
        return stack

    def write(self, path):
        frame = packed(bytes(self.content))
        chunk = b"\xf5jdchunk" + struct.pack("<III", len(frame), 0, ~len(frame) & 0xFFFFFFFF) + frame
        path.write_bytes(b"\x89JUDDER\n" + struct.pack("<II", 1, 0) + chunk)
        return path


class Game(Recording):
    """What the agent would record of one process that presents at 50 Hz. Times are in ms."""

    PERIOD_MS = 20

    def __init__(self, name="game", command="./game"):
        super().__init__()
        self.program = name
        self.threads, self.now = {}, {}
        self.frame_start = START_MS
        self.frames = collections.Counter()  # by whether they were hitches
        self.spent, self.spent_in_frame = collections.Counter(), collections.Counter()
        self.add(Entry.RUN, START_MS, command, "0.1.0", 1_700_000_000 * 10**9, 1, 250, bits_of(1000 / self.PERIOD_MS))
        self.add(Entry.PROCESS, START_MS, 1, PID, name)
        self.start_thread(name)
        self.add(Entry.STREAM, START_MS, 1, 1, 0, name)
        self.add(Entry.PRESENT, START_MS, 1, MAIN, 1, True)

    def start_thread(self, name):
        thread = len(self.threads) + 1
        self.threads[thread], self.now[thread] = name, self.now.get(MAIN, START_MS)
        self.add(Entry.THREAD, self.now[thread], 1, thread, PID + thread - MAIN, name)
        return thread

    def event(self, kind, thread, ms, wait=0, target=0, value=0, stack=0, text="", blocks=0):
        """From where the thread has got to; its time does not move on."""
        self.add(
            Entry.EVENT, self.now[thread] + ms, kind, 1, thread, ns(ms), wait, target, value, 0, stack, text, blocks
        )

    def spend(self, thread, ms, wait, functions):
        stack = self.stack(functions)
        self.event(USAGE, thread, ms, value=0 if wait else ns(ms), blocks=bool(wait))
        self.now[thread] += ms
        self.event(SAMPLE, thread, 0, wait=wait, stack=stack)
        self.spent_in_frame[thread, wait, stack] += ms

    def work(self, thread, ms, *functions):
        for done in range(0, ms, 4):
            self.spend(thread, min(4, ms - done), 0, functions)

    def wait(self, thread, ms, wait, *functions, target=0):
        self.event(WAIT, thread, ms, wait=wait, target=target)
        self.spend(thread, ms, wait, functions)

    def wait_for(self, thread, waker, wait, *functions):
        """Until the waker has got to where it is now."""
        self.event(RELEASE, waker, 0, target=0x1000)
        self.wait(thread, self.now[waker] + 0.1 - self.now[thread], wait, *functions, target=0x1000)

    def zone(self, thread, ms, name, depth=0):
        self.event(ZONE, thread, ms, value=depth, text=name)

    def trace(self, thread, site, text):
        words = [int.from_bytes(text[at : at + 8], "little") for at in range(0, len(text), 8)]
        line = [site, 0, len(words) + 1, len(text), *words]
        self.add(Entry.TRACE, self.now[thread], PID, PID + thread - MAIN, self.threads[thread], *line)

    def end_frame(self, ops=(), rises=(), past_due_ms=None, dropped=0):
        """Sleeps to the next refresh, and presents. `rises` has pairs of a statistic's number and an amount."""
        self.wait(MAIN, self.PERIOD_MS - self.now[MAIN] % self.PERIOD_MS, SLEEP, "wait_for_tick", "main")
        now = self.now[MAIN] = round(self.now[MAIN])
        if rises:
            self.add(Entry.INCREASES, now, 1, len(rises), *rises)
        video = [False, dropped, 0 if past_due_ms is None else ns(now - past_due_ms)]
        self.add(
            Entry.PRESENT, now, 1, MAIN, 1, True, 0, 0, 0, len(ops), *(field for op in ops for field in op), *video
        )
        is_hitch, self.frame_start = now - self.frame_start > self.PERIOD_MS, now
        self.frames[is_hitch] += 1
        self.spent.update({(is_hitch, *key): ms for key, ms in self.spent_in_frame.items()})
        self.spent_in_frame.clear()

    def cycle(self, stream, thread, due_ms, period_ms, wake_ms):
        """One that has ended where the thread has got to. Its deadline is a period after it was due."""
        work_us = round(1000 * (self.now[thread] - due_ms - wake_ms))
        has_stream_and_budget, has_due_time = 3, 4
        head = [has_stream_and_budget | 4 | zigzag(round(1000 * (due_ms - self.now[thread]))) << 3, stream]
        times = [zigzag(1000 * period_ms), round(1000 * wake_ms), zigzag(work_us)]
        self.add(Entry.CYCLES, self.now[thread], *head, stream, thread, has_due_time, ns(period_ms), 0, *times)

    def write(self, path):
        end = max(self.now.values())
        self.add(Entry.KEPT, end, ns(end - START_MS))
        self.add(Entry.SLICE, end, ns(end - START_MS), self.frames[False], self.frames[True])
        for (is_hitch, thread, wait, stack), ms in self.spent.items():
            names = [self.program, self.threads[thread], 0, thread == MAIN]
            self.add(Entry.SPENT, end, stack, ns(ms), 1 + ms // 4, *names, 1 + is_hitch, bool(wait), wait)
        self.add(Entry.STREAM_END, end, 1, 0, True)
        self.add(Entry.END, end, 0, 1)
        return super().write(path)
