"""Pauses, deadlines, the recorder, and its numbers."""

import contextlib
import errno
import os
from collections.abc import Iterator
from typing import NamedTuple

from . import _native

_REFUSALS = {
    errno.ENOENT: "the judder command is not on the PATH",
    errno.EIO: "the recorder refused, and said why on standard error",
    errno.ENOTSUP: "this process has no shared memory to be recorded through",
}


class Totals(NamedTuple):
    """A stream's counts since its recorder began. Later releases may add fields at the end."""

    frames: int
    moving_frames: int
    timed_frames: int
    late_frames: int
    missed_refreshes: int
    early_frames: int
    freezes: int
    handover_freezes: int
    gaps: int
    freeze_ns: int
    worst_interval_ns: int
    refresh_hz: float  # 0 unless the rate is fixed


def totals(stream: str | None = None) -> Totals | None:
    """The current numbers, or None with no recorder. This waits for the recorder: keep it off the presenting thread."""
    values = _native.totals(stream)
    return Totals(*values) if values else None


def start_recorder(*flags: str | os.PathLike[str]) -> bool:
    """Start `judder attach` on this process with these flags, and wait for it. False if it has a recorder already."""
    failure = -_native.start_recorder(*map(os.fsencode, flags))
    if failure and failure != errno.EALREADY:
        raise OSError(failure, _REFUSALS.get(failure, os.strerror(failure)))
    return not failure


@contextlib.contextmanager
def pause(name: str, generation: int = 0) -> Iterator[None]:
    """Mark a block as a pause of a runtime. Python's own collections need no mark."""
    _native.pause_begin(name, generation)
    try:
        yield
    finally:
        _native.pause_end()


@contextlib.contextmanager
def deadline(stream: str | None, deadline_ns: int, *, due_ns: int = 0) -> Iterator[None]:
    """Mark a block as a cycle, which is late if it ends after deadline_ns. due_ns is when it should have begun."""
    _native.deadline_begin(stream, deadline_ns, due_ns=due_ns)
    try:
        yield
    finally:
        _native.deadline_end()
