"""Run statistics. One belongs to the process, by its name: defining it again gives the same one."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TextIO

from . import _native

_COUNTER, _SECONDS, _GAUGE, _MAXIMUM, _HISTOGRAM = range(1, 6)

_refreshers: dict[tuple[str | None, str], Callable[[], None]] = {}


def _set_refresher(key: tuple[str | None, str], statistic: _native.Statistic, read: Callable[[], int] | None) -> None:
    if read is None:
        _refreshers.pop(key, None)
    else:
        function = read
        _refreshers[key] = lambda: statistic.set(function())


class Counter:
    """A sum."""

    def __init__(self, name: str, description: str = "", *, set: str | None = None) -> None:
        self._statistic = _native.Statistic(_COUNTER, set, name, description)
        self._key = set, name

    def add(self, amount: int = 1) -> None:
        self._statistic.add(amount)

    def set_callback(self, function: Callable[[], int] | None) -> None:
        """Take its total from `function` whenever stats() or print_stats() reads it. None ends that."""
        _set_refresher(self._key, self._statistic, function)


class Seconds:
    """A sum of times, which is printed as seconds."""

    def __init__(self, name: str, description: str = "", *, set: str | None = None) -> None:
        self._statistic = _native.Statistic(_SECONDS, set, name, description)
        self._key = set, name

    def add_ns(self, nanoseconds: int) -> None:
        self._statistic.add(nanoseconds)

    def set_callback(self, function: Callable[[], float] | None) -> None:
        """Take its total, in seconds, from `function` whenever stats() or print_stats() reads it. None ends that."""

        def read_ns() -> int:
            return round(function() * 1_000_000_000) if function else 0

        _set_refresher(self._key, self._statistic, read_ns if function else None)

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        """Add the time that a block, or each call of a function, takes."""
        clock = time.monotonic_ns
        start_ns = clock()
        try:
            yield
        finally:
            self._statistic.add(clock() - start_ns)


class Gauge:
    """A signed level."""

    def __init__(self, name: str, description: str = "", *, set: str | None = None) -> None:
        self._statistic = _native.Statistic(_GAUGE, set, name, description)
        self._key = set, name

    def set(self, level: int) -> None:
        self._statistic.set(level)

    def add(self, change: int) -> None:
        self._statistic.add(change)

    def set_callback(self, function: Callable[[], int] | None) -> None:
        """Have it set from `function` whenever stats() or print_stats() reads it. None ends that."""
        _set_refresher(self._key, self._statistic, function)


class Maximum:
    """The largest value seen."""

    def __init__(self, name: str, description: str = "", *, set: str | None = None) -> None:
        self._statistic = _native.Statistic(_MAXIMUM, set, name, description)

    def observe(self, value: int) -> None:
        self._statistic.add(value)


class Histogram:
    """Values, which are printed as NAME_median, NAME_mean and NAME_max."""

    def __init__(self, name: str, description: str = "", *, set: str | None = None) -> None:
        self._statistic = _native.Statistic(_HISTOGRAM, set, name, description)

    def observe(self, value: int) -> None:
        self._statistic.add(value)


def _refresh(set: str | None) -> None:
    for (its_set, _), refresh in _refreshers.copy().items():
        if set in (None, its_set):
            refresh()


def _format(set: str | None, json: bool) -> str:
    _refresh(set)
    return _native.format_stats(set, json)


def stats(set: str | None = None) -> dict[str, int | float]:
    """wall, cpu, peak_rss and every statistic, by the keys that they are printed with; or those of one set alone."""
    pairs = (field.split("=") for field in _format(set, json=False).split())
    return {key: float(value) if "." in value else int(value) for key, value in pairs}


def print_stats(file: TextIO | None = None, *, set: str | None = None, json: bool = False) -> None:
    """Write them as one line of key=value, or of JSON."""
    print(_format(set, json), end="", file=file or sys.stdout)


def reset_stats(set: str | None = None) -> None:
    """Start one set's statistics, or all of them, again from 0. Gauges keep their levels."""
    _refresh(set)
    _native.reset_stats(set)


def remove_stats(set: str) -> None:
    """Remove a set's statistics, which frees their room and names. Their objects count nothing from then on."""
    _native.remove_stats(set)
    for key in _refreshers.copy():
        if key[0] == set:
            _refreshers.pop(key, None)
