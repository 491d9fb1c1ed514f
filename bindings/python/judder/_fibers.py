"""Threads that the program schedules itself, such as jobs or an emulator's guests."""

import enum

from . import _native

_ROLE_MAIN, _ROLE_PRESENTER = 1, 2


class State(enum.IntEnum):
    """What a fiber is doing. declare_state adds others."""

    OFF = 0  # not started, or suspended
    RUN = 1  # say this on the real thread that runs it
    CORE = 2  # could run, but has no core
    HOST = 3  # in a call to the host
    SLEEP = 4
    WAIT_SYNC = 5  # this and the rest are waits, which a wake can end
    WAIT_CV = 6
    WAIT_LOCK = 7
    WAIT_ADDR = 8


class Fiber:
    """Names the fiber with this handle, from 1 to 2**32 - 1, or changes what was said of it."""

    def __init__(
        self, handle: int, name: str, *, priority: int = 0, main: bool = False, presenter: bool = False
    ) -> None:
        _native.fiber_name(handle, name, priority, main * _ROLE_MAIN | presenter * _ROLE_PRESENTER)
        self.handle = handle

    def set_state(self, state: int) -> None:
        """It is in this state from now on: a State, or one from declare_state."""
        _native.fiber_state(self.handle, state)

    def wake(self, by: "Fiber | None" = None) -> None:
        """Its wait is ended by another fiber, or else by the host: a timer, or a device."""
        _native.fiber_wake(self.handle, by.handle if by else 0)

    def frame(self) -> None:
        """It has presented a frame, whose path starts at it."""
        _native.frame(fiber=self.handle)

    def end(self) -> None:
        """Call this after its last wake of another. The handle is then free."""
        _native.fiber_end(self.handle)
