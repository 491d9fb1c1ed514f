"""Builds programs, records them and reads reports."""

import contextlib
import json
import os
import pathlib
import signal
import subprocess
import time

ROOT = pathlib.Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "tests" / "programs"
NOBODY = 65534


def unprivileged():
    """Options for subprocess that drop root, if this is root."""
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}


def wait_until(condition, seconds=30):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return value


def hitch_at(stream, ns):
    return next((hitch for hitch in stream["hitches"] if hitch["start_ns"] <= ns < hitch["end_ns"]), None)


def kind_fits(cause, kind, run_delay_ns, work_ns):
    """On a busy machine `preempted` may be the truth, but only if the program itself measured that much run delay."""
    was_starved = run_delay_ns > max(work_ns, cause["excess_ns"]) / 2
    return cause["kind"] == kind or (cause["kind"] == "preempted" and was_starved)


class Workspace:
    """A scratch folder, which is the current one for all that runs in it."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.folder = folder
        self.executable = prefix / "bin" / "judder"
        self.library_folder = prefix / "lib"
        self.compiler = "gcc"

    def package_flags(self, package):
        environment = {**os.environ, "PKG_CONFIG_PATH": str(self.library_folder / "pkgconfig")}
        flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", package], env=environment, text=True)
        return [*flags.split(), f"-Wl,-rpath,{self.library_folder}"]

    def build(self, source, *flags, packages=(), name=None):
        """Compiles a file of tests/programs as games are shipped: optimised, with no frame pointers."""
        source = PROGRAMS / source
        program = self.folder / (name or source.stem)
        linked = [flag for package in packages for flag in self.package_flags(package)]
        compiler = "g++" if source.suffix == ".cpp" else self.compiler
        options = ["-O2", "-g", "-fomit-frame-pointer", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-pthread"]
        subprocess.run([compiler, *options, source, "-o", program, *flags, *linked], check=True)
        return program

    @contextlib.contextmanager
    def start(self, *command, env=None, **options):
        """Starts a command in a process group of its own, which is killed on the way out. None in `env` unsets."""
        environment = {**os.environ, "HOME": str(self.folder), "XDG_STATE_HOME": None, "SDL_VIDEODRIVER": "dummy"}
        # With no perf is the main case, and the same on every machine; tests of the other tiers unset this.
        environment.update({"SDL_AUDIODRIVER": "dummy", "JUDDER_PERF": "0", **(env or {})})
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(
            [str(word) for word in command],
            env={name: value for name, value in environment.items() if value is not None},
            **{"cwd": self.folder, "start_new_session": True, "text": True, "errors": "replace", **pipes, **options},
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *command, status=0, timeout=120, **options):
        """With `status` None, any exit status will do."""
        with self.start(*command, **options) as process:
            out, err = process.communicate(timeout=timeout)
        assert status in (None, process.returncode), f"exit status {process.returncode}: {err}"
        assert "Sanitizer" not in (err or ""), err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def judder(self, *words, **options):
        return self.run(self.executable, *words, **options)

    def record(self, *command, flags=(), output="run.judder", **options):
        return self.judder("run", "-o", output, *flags, "--", *command, **options)

    def report(self, *flags, path="run.judder"):
        return json.loads(self.judder("report", path, "--json", *flags).stdout)

    def frame_counts(self, path="run.judder"):
        return [stream["frames"] for stream in self.report(path=path)["streams"]]
