"""Says why this interpreter has no compiled module. Any Python 3 must be able to read this file."""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES

OLDEST, NEWEST = (3, 11), (3, 14)


def refusal() -> str:
    """Why no module can be built for this interpreter, or nothing if one can."""
    is_free_threaded = "t" in sys.abiflags
    if sys.implementation.name == "cpython" and OLDEST <= sys.version_info[:2] <= NEWEST and not is_free_threaded:
        return ""
    kind = "free-threaded " * is_free_threaded + sys.implementation.name.replace("cpython", "CPython")
    return (
        f"judder has no module for {kind} {sys.version_info[0]}.{sys.version_info[1]}: "
        f"it supports CPython 3.{OLDEST[1]} to 3.{NEWEST[1]}, with the interpreter lock. "
        "`judder run` still records this Python's native side, without the names of Python functions."
    )


def require_module() -> None:
    stem = os.path.join(os.path.dirname(__file__), "_native")
    if not any(os.path.exists(stem + suffix) for suffix in EXTENSION_SUFFIXES):
        advice = f"In judder's sources, run: {sys.executable} -m pip install ./bindings/python"
        raise ImportError(refusal() or f"judder's module was not built for this Python. {advice}", name="judder")
