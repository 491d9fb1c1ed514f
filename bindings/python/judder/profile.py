"""The profiler. A process has one profile, which covers all of its threads. Times are CPU time."""

import contextlib
import enum
import os
import sys
import threading
from collections.abc import Iterator
from typing import NamedTuple, TextIO

from . import _native

__all__ = [
    "CallsStatus",
    "Function",
    "Results",
    "is_active",
    "print_table",
    "rate",
    "read",
    "reset",
    "running",
    "set_rate",
    "start",
    "stop",
]

_starts: list[bool] = []  # for each that is open, whether calls are counted in it
_lock = threading.RLock()


class CallsStatus(enum.Enum):
    COUNTED = 0
    BEFORE_START = 1  # it was on the stack before the start, and has not been called since
    NOT_INSTRUMENTED = 2  # nothing counts its calls


class Function(NamedTuple):
    """One row. Later releases may add fields at the end."""

    name: str
    file: str  # "" if not known
    line: int  # its first; 0 if not known
    self_ns: int
    total_ns: int  # with what it called; recursion counts once
    samples: int
    calls: int | None  # None unless they were counted
    calls_status: CallsStatus


class Results(NamedTuple):
    """All since the last reset. Later releases may add fields at the end."""

    functions: list[Function]  # most self time first
    wall_ns: int
    cpu_ns: int
    counting_ns: int
    samples: int
    sample_hz: float  # the rate achieved
    functions_left_out: int  # for lack of room
    calls_lost: bool  # there was no room for some counts, which are then too low

    def find(self, name: str) -> Function | None:
        """The first row of that name, such as "Game.draw"."""
        return next((function for function in self.functions if function.name == name), None)


def _count_calls(wanted: bool) -> None:
    if _native.counts_whole_run():
        return
    if wanted and threading.getprofile():
        raise RuntimeError("calls cannot be counted while another profiler is set")
    _native.count_calls(wanted)
    threading.setprofile(_native.adopt_thread if wanted else None)


def start(*, count_calls: bool = False) -> None:
    """Starts and stops nest. With count_calls, every call of a Python function is counted until the matching stop."""
    with _lock:
        was_counting = any(_starts)
        if count_calls and not was_counting:
            _count_calls(True)
        _starts.append(count_calls or was_counting)
        _native.profile_start()


def stop() -> None:
    """RuntimeError if every start has had its stop."""
    with _lock:
        _native.profile_stop()
        if _starts and _starts.pop() and not any(_starts):
            _count_calls(False)


@contextlib.contextmanager
def running(*, count_calls: bool = False) -> Iterator[None]:
    """Profile a block, or each call of a function."""
    start(count_calls=count_calls)
    try:
        yield
    finally:
        stop()


def reset() -> None:
    """Forget the results so far. A recording keeps them. RuntimeError while the profile runs."""
    _native.profile_reset()


def is_active() -> bool:
    return _native.profile_is_active()


def set_rate(hz: int) -> None:
    """Ask for this many samples in a second of each thread's CPU time, from 1 to 10,000. The kernel may give fewer."""
    _native.profile_set_rate(hz)


def rate() -> int:
    return _native.profile_rate()


def read() -> Results:
    """The results so far. This waits for the recorder; OSError if there can be none."""
    rows, figures = _native.profile_read()
    functions = []
    for name, file, line, self_ns, total_ns, samples, calls, number in rows:
        status = CallsStatus(number)
        counted = calls if status is CallsStatus.COUNTED else None
        place = name.decode(errors="replace"), os.fsdecode(file), line
        functions.append(Function(*place, self_ns, total_ns, samples, counted, status))
    return Results(functions, *figures)


def print_table(file: TextIO | None = None) -> None:
    print(_native.profile_table(), end="", file=file or sys.stdout)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()  # its holder may have been left behind


os.register_at_fork(after_in_child=_renew_lock)
