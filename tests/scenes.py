"""Builds the programs of tests/programs/harm, and compares what they observe with judder and without."""

import functools
import pathlib
import resource
import shutil
import tempfile

import pytest
from harness import Workspace

RUN = 5  # presents before a scene, after it, and in a child
CHILD = RUN - 1  # the frames between one run of presents
WHOLE = 2 * RUN - 1


@pytest.fixture(scope="session")
def build(prefix):
    """A function that builds a program, once for all tests."""
    folder = pathlib.Path(tempfile.mkdtemp(prefix="judder-test-"))
    folder.chmod(0o755)
    shelf = Workspace(prefix, folder)
    for library in ("display", "plugin"):
        shelf.build(f"harm/{library}.c", "-shared", "-fPIC", "-fexceptions", name=f"lib{library}.so")

    @functools.cache
    def build_once(source, *flags, packages=()):
        # Binding at the start keeps the lazy binder off the small stacks.
        linking = [f"-L{folder}", "-ldisplay", f"-Wl,-z,now,--enable-new-dtags,-rpath,{folder}"]
        name = source.split(".")[0] + "".join(flags)
        return shelf.build(f"harm/{source}", *flags, *linking, packages=packages, name=name)

    yield build_once
    shutil.rmtree(folder)


def limited(name, amount):
    """Options for subprocess that lower a resource limit."""
    limit = getattr(resource, f"RLIMIT_{name}")
    return {"preexec_fn": lambda: resource.setrlimit(limit, (amount, amount))}


def compare(work, *command, frames=(WHOLE,), status=0, flags=(), **options):
    """Both runs must print the same and end the same way, and the recording must have streams of these lengths."""
    bare = work.run(*command, status=status, **options)
    recorded = work.record(*command, flags=["--quiet", *flags], status=status, **options)
    assert recorded.stdout == bare.stdout
    assert recorded.stderr == bare.stderr
    assert sorted(work.frame_counts()) == sorted(frames)


def notes(work):
    return str(work.report()["notes"])
