"""Builds and runs the benchmark's programs, and prints its table."""

import json
import os
import pathlib
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

ROOT = pathlib.Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "bench" / "programs"

Word = str | int | pathlib.Path
Result = TypeVar("Result")


class Missing(Exception):
    """A peer or a tool is not on this machine."""


class Invalid(Exception):
    """A run did not do the work that it was timed for."""


@dataclass(frozen=True)
class Run:
    output: str
    start_s: float
    wall_s: float
    cpu_s: float  # with that of the children that it waited for

    def __getitem__(self, name: str) -> float:
        """The figure in the line of output that begins with this name."""
        return next(float(line.split()[1]) for line in self.output.splitlines() if line.split()[:1] == [name])


@dataclass(frozen=True)
class Row:
    work: str
    value: float
    unit: str
    detail: str = ""
    most: float | None = None
    least: float | None = None

    @property
    def missed(self) -> bool:
        return (self.most is not None and self.value > self.most) or (
            self.least is not None and self.value < self.least
        )

    def __str__(self) -> str:
        target = f"<= {self.most:g}" if self.most is not None else "" if self.least is None else f">= {self.least:g}"
        verdict = "" if not target else "MISSED" if self.missed else "ok"
        return f"  {self.work:52} {self.value:8.2f} {self.unit:5} {target:8} {verdict:6} {self.detail}".rstrip()


class Rig:
    """A build of judder, and a scratch folder in which everything runs."""

    def __init__(self, build: pathlib.Path, folder: pathlib.Path, perf: bool) -> None:
        self.build_folder = build
        self.folder = folder
        self.judder = build / "bin" / "judder"
        self.with_judder = [f"-I{ROOT}/include", f"-L{build}/lib", "-ljudder", f"-Wl,-rpath,{build}/lib"]
        self.environment = {**os.environ, "JUDDER_PERF": str(int(perf))}

    def build(self, source: str, *flags: Word, name: str = "") -> pathlib.Path:
        path = PROGRAMS / source
        program = self.folder / (name or path.stem)
        compiler = ["g++", "-std=c++17"] if path.suffix == ".cpp" else ["gcc"]
        command = [*compiler, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", f"-I{PROGRAMS}", path, "-o", program, *flags]
        if not program.exists():
            subprocess.run([str(word) for word in command], check=True)
        return program

    def run(self, *command: Word, env: Mapping[str, str] | None = None, status: int = 0) -> Run:
        words = [str(word) for word in command]
        with open(self.folder / "output", "w+", errors="replace") as output:
            start_s = time.monotonic()
            environment = {**self.environment, **(env or {})}
            process = subprocess.Popen(words, cwd=self.folder, env=environment, stdout=output, stderr=output)
            _, wait_status, usage = os.wait4(process.pid, 0)
            wall_s = time.monotonic() - start_s
            process.returncode = os.waitstatus_to_exitcode(wait_status)
            output.seek(0)
            text = output.read()
        if process.returncode != status:
            raise Invalid(f"{' '.join(words)} exited {process.returncode}: {text[-300:]}")
        return Run(text, start_s, wall_s, usage.ru_utime + usage.ru_stime)

    def recording(self, *flags: Word, path: str = "run.judder") -> list[Word]:
        """What goes before a command to record it."""
        return [self.judder, "run", "--quiet", "-o", path, *flags, "--"]

    def report(self, path: str = "run.judder") -> Any:
        return json.loads(self.run(self.judder, "report", "--json", path).output)


def interleave(times: int, actions: Mapping[str, Callable[[], Result]]) -> dict[str, list[Result]]:
    """Does each in turn, again and again, and every other time in reverse."""
    results: dict[str, list[Result]] = {name: [] for name in actions}
    for turn in range(times):
        for name in reversed(list(actions)) if turn % 2 else actions:
            results[name].append(actions[name]())
    return results


def median(values: Iterable[float]) -> float:
    return statistics.median(values)


def expect_count(what: str, found: float, wanted: float) -> None:
    if found != wanted:
        raise Invalid(f"{found:.0f} of {wanted:.0f} {what} were recorded")


def tool(name: str) -> str:
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/games")
    if not path:
        raise Missing(f"{name} is not installed")
    return path


def package_flags(package: str) -> list[str]:
    done = subprocess.run(["pkg-config", "--cflags", "--libs", package], capture_output=True, text=True)
    if done.returncode:
        raise Missing(f"pkg-config does not know {package}")
    return done.stdout.split()


def conda_package(package: str) -> pathlib.Path:
    done = subprocess.run([ROOT / "scripts" / "conda", package, package], stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise Missing(f"conda-forge's {package} could not be installed")
    return pathlib.Path(done.stdout.strip())
