"""Handing printed traces to the program."""

import atexit
from collections.abc import Callable
from typing import NamedTuple

from . import _native


class TraceLine(NamedTuple):
    """A printed line, in parts. Later releases may add fields at the end."""

    name: str
    message: str
    file: str
    line: int
    function: str


def set_trace_handler(handler: Callable[[TraceLine], object] | None) -> None:
    """While trace_stdlog is set, printed lines go to `handler`, on the thread that traces; with None, to syslog."""

    def text(raw: bytes) -> str:
        return raw.decode(errors="replace")

    def decode(name: bytes, message: bytes, file: bytes, line: int, function: bytes) -> None:
        if handler:
            handler(TraceLine(text(name), text(message), text(file), line, text(function)))

    _native.set_trace_handler(decode if handler else None)


# A thread of native code that asked for the interpreter during its shutdown would be ended by it.
atexit.register(_native.set_trace_handler, None)
