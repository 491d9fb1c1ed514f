"""The list of wrapped calls is whole and true, and the newer calls keep their waker."""

import ctypes
import re
import subprocess
import sys

import pytest
from harness import ROOT, hitch_at, unprivileged

# What the headers may turn a call into: its fortified, large-file, 64-bit time and ISO C forms.
TWIN = re.compile(r"(?:__isoc\d\d_|__|_IO_(?=getc$))?(.+?)(?:_time64|64)?(?:_chk|_2)?")
NO_CALLS = re.compile(r"GLIBC_.*|jd_.*|__gmon_start__")
WAITS = {
    "futex_waitv": "futex",
    "futex2": "futex",
    "clock_join": "join",
    "fortified": "read",
    "epoll_pwait2": "poll",
    "copied_eventfd": "read",
    "high_descriptor": "read",
    "reused_descriptor": "read",
}


def exports(library):
    """Each function's name, and whether a lookup with no version finds it."""
    names = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", library], text=True).split()
    found = {}
    for name in names:
        plain = name.partition("@")[0]
        if "PRIVATE" not in name and not NO_CALLS.fullmatch(plain):
            found[plain] = found.get(plain, False) or "@@" in name or "@" not in name
    return found


def plain_form(name):
    return TWIN.fullmatch(name)[1]


@pytest.fixture(params=["native", "i386"])
def libraries(request, work):
    """The exports of an agent, and of the C library that it is loaded with."""
    agent = work.library_folder / "judder" / request.param / "libjudder-agent.so"
    if not agent.exists():
        pytest.skip("this agent was not built")
    c_library = re.search(r"libc\.so\.6 => (\S+)", work.run("ldd", agent).stdout)[1]
    return exports(agent), exports(c_library)


def test_the_manual_lists_what_is_wrapped(libraries):
    agent, _ = libraries
    first_section = (ROOT / "docs" / "wrappers.md").read_text().partition("\n## ")[0]
    table = "".join(line for line in first_section.splitlines() if line.startswith("|"))
    listed = set(map(plain_form, re.findall(r"`(\w+)`", table)))
    wrapped = set(map(plain_form, agent))
    assert wrapped - listed == set()
    assert listed - wrapped <= set(re.findall(r"`(\w+)` \(x86-64 only\)", table))


def test_no_form_of_a_wrapped_call_is_missed(libraries):
    agent, c_library = libraries
    wrapped = set(map(plain_form, agent))
    # Names such as __read and __open64 are the C library's aliases for its own use, and no header leads to them.
    aliases = {name for name in c_library if name[:2] == "__" and name[2:] in c_library}
    twins = {name for name, is_default in c_library.items() if is_default and plain_form(name) in wrapped}
    assert twins - aliases - set(agent) == set()


def test_a_probe_finds_no_function_that_the_c_library_lacks(libraries):
    agent, c_library = libraries
    assert {name for name, is_default in agent.items() if is_default and name not in c_library} == set()


def test_dlsym_finds_the_same_newer_functions_with_the_agent(work):
    names = ["pidfd_spawn", "pidfd_spawnp", "epoll_pwait2", "__isoc23_fscanf"]
    probe = [sys.executable, "-c", f"import ctypes; print([hasattr(ctypes.CDLL(None), name) for name in {names}])"]
    assert work.record(*probe).stdout == work.run(*probe).stdout


@pytest.mark.sanitized
def test_newer_calls_and_unusual_descriptors_keep_their_waker(work):
    program = work.build("hitches.c", packages=["sdl2"])
    done = work.record(program, *WAITS, flags=["--refresh", "50"], **unprivileged())
    (stream,) = work.report()["streams"]
    steps = {}
    for name, ns in map(str.split, done.stdout.splitlines()):
        cause = hitch_at(stream, int(ns))["cause"]
        steps[name] = (cause["thread"], [(step["wait"], step["inferred"]) for step in cause["via"]])
    assert steps == {name: ("worker", [(wait, False)]) for name, wait in WAITS.items()}


def test_a_program_that_pidfd_spawn_starts_gets_the_agent(work):
    stand_ins = []
    if not hasattr(ctypes.CDLL(None), "pidfd_spawn"):
        (work.folder / "versions").write_text("GLIBC_2.39 { pidfd_spawn; };")
        flags = ["-DSTAND_IN", "-shared", "-fPIC", f"-Wl,--version-script={work.folder / 'versions'}"]
        stand_ins.append(work.build("pidfd_spawn.c", *flags, name="libnewer.so"))
    done = work.record(work.build("pidfd_spawn.c", *stand_ins), "/usr/bin/env")
    assert "libjudder-agent.so" in done.stdout
