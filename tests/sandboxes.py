"""What the tests of seccomp filters and sandboxes share: a small game, and what a recording of it must show."""

import json
import pathlib
import platform
import re
import shutil
import subprocess
import tempfile

import pytest
from harness import Workspace

FRAMES = 40
SHORT = {"FRAMES": str(FRAMES)}
LINKS = [word for name in ("bin", "lib", "lib64") for word in ("--symlink", f"usr/{name}", f"/{name}")]
SYSTEM = ["--ro-bind", "/usr", "/usr", *LINKS]

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the stand-ins are for x86-64")


def build_game(work, *flags, folder="app"):
    """The game and its library, in a folder that may be mounted anywhere."""
    (work.folder / folder).mkdir()
    work.build("harm/display.c", "-shared", "-fPIC", name=f"{folder}/libdisplay.so")
    linking = [f"-L{work.folder / folder}", "-ldisplay", "-Wl,-z,now,-rpath,$ORIGIN"]
    return work.build("sandbox/game.c", *flags, *linking, name=f"{folder}/game")


def call_numbers(*names):
    source = "#include <sys/syscall.h>\n" + ",".join(f"SYS_{name}" for name in names)
    return subprocess.check_output(["gcc", "-E", "-P", "-"], input=source, text=True).split()[-1]


def need_bubblewrap(**options):
    if (
        not shutil.which("bwrap")
        or subprocess.run(["bwrap", *SYSTEM, "--unshare-all", "--proc", "/proc", "true"], **options).returncode
    ):
        pytest.skip("bubblewrap cannot make a sandbox here")


def note_kinds(work):
    return {note["kind"] for note in work.report()["notes"]}


def sampled_functions(work):
    return set(re.findall(r"\w+", json.dumps(json.loads(work.judder("profile", "run.judder", "--json").stdout))))


def assert_was_watched(work):
    """On a busy machine the sleep need not be any hitch's cause, but one look at it puts it in the profile."""
    assert "read_disc" in sampled_functions(work) or "read_disc" in json.dumps(work.report())


def assert_is_explained(work, notes=()):
    """The names come from the loader's own samples, and from the recorder's look at a blocked thread."""
    assert work.frame_counts() == [FRAMES]
    assert note_kinds(work) == set(notes)
    assert "unpack_room" in sampled_functions(work)
    assert "loader" in json.dumps(work.report())
    assert_was_watched(work)


@pytest.fixture(scope="session")
def sandbox_game(prefix):
    folder = pathlib.Path(tempfile.mkdtemp(prefix="judder-test-"))
    folder.chmod(0o755)
    yield build_game(Workspace(prefix, folder))
    shutil.rmtree(folder)


def in_bubblewrap(game, *options):
    """A command line up to the command, for a sandbox that has the game in /app."""
    return ["bwrap", *SYSTEM, "--proc", "/proc", "--dev", "/dev", "--ro-bind", game.parent, "/app", *options]
