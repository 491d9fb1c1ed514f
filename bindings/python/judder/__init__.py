"""judder tells why a frame was late. This is its C API for Python; docs/python.md is the manual.

Any thread may call anything here. With no recorder, traces still print and statistics still count.
"""

from . import _support

_support.require_module()

# ruff: noqa: E402
from . import profile
from ._fibers import Fiber, State
from ._frames import Totals, deadline, pause, start_recorder, totals
from ._native import VERSION as __version__
from ._native import (
    Trace,
    Tweak,
    Zone,
    deadline_begin,
    deadline_end,
    declare_state,
    frame,
    mark,
    measure_refresh,
    op,
    op_withdraw,
    pause_begin,
    pause_end,
    set_fact,
    set_moving,
    set_refresh,
    set_traces,
    zone,
)
from ._statistics import Counter, Gauge, Histogram, Maximum, Seconds, print_stats, remove_stats, reset_stats, stats
from ._traces import TraceLine, set_trace_handler

__all__ = [
    "Counter",
    "Fiber",
    "Gauge",
    "Histogram",
    "Maximum",
    "Seconds",
    "State",
    "Totals",
    "Trace",
    "TraceLine",
    "Tweak",
    "Zone",
    "__version__",
    "declare_state",
    "deadline",
    "deadline_begin",
    "deadline_end",
    "frame",
    "mark",
    "measure_refresh",
    "op",
    "op_withdraw",
    "pause",
    "pause_begin",
    "pause_end",
    "print_stats",
    "profile",
    "remove_stats",
    "reset_stats",
    "set_fact",
    "set_moving",
    "set_refresh",
    "set_trace_handler",
    "set_traces",
    "start_recorder",
    "stats",
    "totals",
    "zone",
]
