"""Builds Windows programs with mingw-w64, and gives each test a Wine prefix of its own."""

import fcntl
import hashlib
import os
import pathlib
import shutil
import subprocess

import pytest
from harness import PROGRAMS

# Wine would otherwise offer to download Mono and Gecko, and write menu entries into the user's home.
QUIET = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
REGISTRY = ("system.reg", "user.reg", "userdef.reg")

# The tests' folders and the display's socket are in /tmp. The mounts belong to a namespace that ends with the command.
ENTER = """set -e
for folder in dev proc sys tmp; do mount --rbind /$folder "$0/$folder"; done
exec chroot "$0" env -C "$PWD" "$@"
"""


def inside(root, *command):
    """The command, to be run in a folder from scripts/debian-root."""
    return ["unshare", "--mount", "--propagation=private", "sh", "-c", ENTER, root, *command]


@pytest.fixture(scope="session")
def wine_template():
    """A prefix that is set up. That takes many seconds, so it is kept in the user's cache, for each version of Wine."""
    version = subprocess.check_output(["wine", "--version"], env={**os.environ, **QUIET})
    cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache")) / "judder-tools"
    folder = cache / f"wine-{hashlib.sha256(version).hexdigest()[:12]}"
    cache.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".whole").exists():
            shutil.rmtree(folder, ignore_errors=True)
            environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "WINEPREFIX": str(folder), **QUIET}
            for command in (["wine", "wineboot", "--init"], ["wineserver", "--wait"]):
                subprocess.run(command, env=environment, check=True, capture_output=True, timeout=600)
            (folder / ".whole").touch()
    return folder


class Wine:
    """Windows programs in a workspace. `env` is what they must be run with."""

    def __init__(self, work, template, display):
        self.work = work
        prefix = work.folder / "wine"
        # The registry and the server are the test's own. The files of Windows are shared, so leave them as they are.
        (prefix / "dosdevices").mkdir(parents=True)
        (prefix / "drive_c").symlink_to(template / "drive_c")
        (prefix / "dosdevices" / "c:").symlink_to("../drive_c")
        (prefix / "dosdevices" / "z:").symlink_to("/")
        (prefix / ".update-timestamp").write_text("disable\n")
        for name in REGISTRY:
            shutil.copy(template / name, prefix)
        self.env = {**display, **QUIET, "WINEPREFIX": str(prefix)}

    def build(self, source, *flags, name=None, bits=64):
        """Compiles a file of tests/programs/windows."""
        source = PROGRAMS / "windows" / source
        program = self.work.folder / (name or f"{source.stem}.exe")
        compiler = f"{'x86_64' if bits == 64 else 'i686'}-w64-mingw32-{'g++' if source.suffix == '.cpp' else 'gcc'}"
        options = ["-O2", "-g", "-Wall", "-Wextra", "-Werror"]
        subprocess.run([compiler, *options, source, "-o", program, *flags], check=True)
        return program

    def command(self, program, *arguments):
        """Wine's server outlives the last program by seconds, and the recording with it, so this ends the server."""
        return ["sh", "-c", 'wine "$@"; status=$?; wineserver --kill; exit $status', "sh", program, *arguments]

    def record(self, program, *arguments, env=None, **options):
        return self.work.record(*self.command(program, *arguments), env={**self.env, **(env or {})}, **options)

    def stop(self):
        for option in ("--kill", "--wait"):
            self.work.run("wineserver", option, env=self.env, status=None)


@pytest.fixture
def wine(work, wine_template, x11):
    wine = Wine(work, wine_template, x11)
    yield wine
    wine.stop()
