"""A process has one set of statistics and traces, however many copies of libjudder it loads."""

import subprocess

import pytest
from e2e.test_python import python  # noqa: F401
from e2e.test_statistics import own_part
from harness import Workspace


def build(work, name, *flags, packages=()):
    static = [] if packages else [f"-I{work.prefix}/include", work.library_folder / "libjudder.a"]
    defines = [f"-DNAME={name}", f'-DLABEL="{name}"']
    return work.build("copy_of_library.c", *defines, *flags, *static, packages=packages, name=name)


@pytest.fixture(scope="module")
def modules(prefix, tmp_path_factory):
    """One has libjudder.so. The other has a copy that no symbol leads to."""
    work = Workspace(prefix, tmp_path_factory.mktemp("built"))
    hidden = ["-fvisibility=hidden", "-Wl,--exclude-libs,ALL,--gc-sections,--strip-all"]
    return {
        "linked": build(work, "linked", "-shared", "-fPIC", packages=["judder"]),
        "hidden": build(work, "hidden", "-shared", "-fPIC", *hidden),
    }


@pytest.mark.parametrize("attach", ["1", "0"])
def test_a_static_host_and_its_plug_ins(work, modules, attach):
    host = build(work, "host", "-DHOST")
    *lines, figures = work.run(host, *modules.values(), env={"JUDDER_ATTACH": attach}).stdout.splitlines()
    assert lines == ["handled linked", "handled hidden", "handled host"]
    assert own_part(figures) == "host=1 linked=1 hidden=1 visits=3"


SCRIPT = """
import ctypes, sys
early = ctypes.CDLL(sys.argv[1]) if sys.argv[2] == "first" else None
import judder
library = early or ctypes.CDLL(sys.argv[1])
judder.Counter("visits").add(10)
judder.Counter("scripted").add(5)
judder.set_trace_handler(lambda line: print("handled", line.message, flush=True))
judder.set_traces("visit:trace_stdlog")
library.enter()
judder.print_stats()
sys.stdout.flush()
library.report()
sys.stdin.read()
"""


@pytest.mark.parametrize(("name", "order"), [("linked", "first"), ("linked", "last"), ("hidden", "first")])
def test_python_and_a_c_library(work, python, modules, name, order):  # noqa: F811
    with work.start(*python, "-c", SCRIPT, modules[name], order, stdin=subprocess.PIPE) as process:
        handled, from_python, from_c = (process.stdout.readline() for _ in range(3))
        attached = work.judder("attach", process.pid, "--duration", "10ms", "-o", "run.judder", "--stats", "--quiet")
        assert process.communicate("") == ("", "")
    assert handled == f"handled {name}\n"
    assert own_part(from_python) == own_part(from_c) == own_part(attached.stderr.splitlines()[-1])
    assert set(own_part(from_c).split()) == {f"{name}=1", "visits=11", "scripted=5"}
