"""Zones as decorators."""

import functools
import inspect
import types
from collections.abc import Callable, Generator
from typing import Any

from ._native import Zone


@types.coroutine
def _in_steps(zone: Zone, inner: Any) -> Generator[Any, Any, Any]:
    """Drives a generator or a coroutine. The zone is closed while that is suspended, since zones nest on a thread."""
    resume, value = inner.send, None
    while True:
        try:
            with zone:
                yielded = resume(value)
        except StopIteration as stop:
            return stop.value
        try:
            resume, value = inner.send, (yield yielded)
        except GeneratorExit:
            inner.close()
            raise
        except BaseException as thrown:
            resume, value = inner.throw, thrown


def wrap(zone: Zone, function: Callable[..., Any]) -> Callable[..., Any]:
    if inspect.isasyncgenfunction(function):
        raise TypeError("an asynchronous generator cannot be a zone: use `with zone(name)` between its awaits")

    def zoned(*arguments: Any, **keywords: Any) -> Any:
        with zone:
            return function(*arguments, **keywords)

    def zoned_generator(*arguments: Any, **keywords: Any) -> Any:
        return (yield from _in_steps(zone, function(*arguments, **keywords)))

    async def zoned_coroutine(*arguments: Any, **keywords: Any) -> Any:
        return await _in_steps(zone, function(*arguments, **keywords))

    if inspect.iscoroutinefunction(function):
        return functools.wraps(function)(zoned_coroutine)
    return functools.wraps(function)(zoned_generator if inspect.isgeneratorfunction(function) else zoned)
