"""Counts of calls in a recording, and the profiler from code."""

import json
import platform
import re
import signal

import pytest
from harness import Workspace

INSTRUMENTED = ("-finstrument-functions",)
GPROF = ("-pg", "-fno-omit-frame-pointer")
FENTRY = (*GPROF, "-mfentry")
only_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="there is no -mfentry")


def build_counted(work, source, flags, *link_flags, name="calls"):
    """Compiles and links apart, since -pg in a link brings in gprof's own start-up code."""
    compiled = work.build(source, *flags, "-c", "-fPIC", f"-I{work.prefix}/include", name=f"{name}.o")
    work.run("gcc", compiled, "-o", name, *(link_flags or work.package_flags("judder")))
    return work.folder / name


@pytest.fixture(scope="module", params=[INSTRUMENTED, pytest.param(FENTRY, marks=only_x86_64)], ids=["hooks", "fentry"])
def flags(request):
    return request.param


@pytest.fixture(scope="module")
def program(prefix, tmp_path_factory, flags):
    return build_counted(Workspace(prefix, tmp_path_factory.mktemp("calls")), "calls.c", flags)


def profile(work, *flags):
    return json.loads(work.judder("profile", "--json", "--all", *flags, "run.judder").stdout)


def calls_in(rows):
    return {row["name"]: row["calls"] for row in rows["functions"] if row["calls"] is not None}


def gprofs_calls(work, *arguments):
    """From the call graph, whose heading for a function has its calls, and after a plus those from itself."""
    program = work.build("calls.c", *GPROF, "-DJD_DISABLE", f"-I{work.prefix}/include", name="for_gprof")
    work.run(program, *arguments)
    graph = work.run("gprof", "--brief", "--graph", program).stdout
    headings = re.findall(r"^\[\d+\](?: +\d+\.\d+){3} +(\d+)(?:\+(\d+))? +(\w+) ", graph, re.MULTILINE)
    return {name: int(calls) + int(own or 0) for calls, own, name in headings}


def test_counts_equal_gprofs(work, program):
    work.record(program, "mixture")
    assert not (work.folder / "gmon.out").exists()
    wanted = gprofs_calls(work, "mixture")
    assert set(wanted) == {"mixture", "fibonacci", "is_even", "is_odd", "compare", "call_leaf", "leaf"}
    assert calls_in(profile(work)) == {"main": 1, **wanted}
    text = work.judder("profile", "--all", "run.judder").stdout
    assert re.search(rf" {wanted['fibonacci']:,} +fibonacci +calls\.c:\d+", text)


def test_threads_to_their_last_destructor(work, program):
    work.record(program, "threads")
    calls = calls_in(profile(work))
    assert (calls["leaf"], calls["worker"], calls["at_thread_end"]) == (4_000_000 + 4 * 4 + 7, 4, 4 * 4)
    by_thread = [calls_in(thread) for thread in profile(work, "--by-thread")["threads"]]
    assert sorted(calls["call_leaf"] for calls in by_thread) == [1, 4]


def test_more_threads_than_slots(work, program):
    work.record(program, "crowd")
    calls = calls_in(profile(work))
    assert (calls["leaf"], calls["worker"]) == (700 * 104, 700)


@pytest.mark.sanitized
def test_fork_exec_and_a_crash(work, program):
    work.record(program, "forks", status=None)
    calls = calls_in(profile(work))
    assert (calls["leaf"], calls["main"], calls["forks"]) == (1 + 4_000_000 + 20, 2, 1)
    assert work.run(program, "forks", status=None).returncode == -signal.SIGKILL


def test_signal_handlers(work, program):
    made = int(work.record(program, "signals").stdout)
    assert calls_in(profile(work))["leaf"] == made


def test_arguments_survive_the_hook(work, program):
    assert work.record(program, "arguments").stdout.split() == ["16383", "16383", "4"]


def test_plug_ins_at_one_address(work, flags, program):
    for name in ("first", "other"):
        source = work.folder / f"{name}.c"
        source.write_text(
            f'__attribute__((noipa)) static void {name}(void) {{ __asm__ volatile(""); }}\n'
            f"void run(int times) {{ while (times--) {name}(); }}\n"
        )
        build_counted(work, source, flags, "-shared", name=f"{name}.so")
    work.record(program, "plug_ins", "./first.so", "./other.so", "./first.so")
    calls = calls_in(profile(work))
    assert (calls["first"], calls["other"]) == (101, 10)


def test_many_functions_in_a_static_library(work, flags):
    source = work.folder / "many.c"
    source.write_text(
        "".join(f"void f{number}(void) {{}}\n" for number in range(600))
        + "int main(void) { for (int i = 0; i < 3; i++) {"
        + "".join(f"f{number}();" for number in range(600))
        + "} }"
    )
    work.record(build_counted(work, source, (*flags, "-O0"), work.prefix / "lib" / "libjudder.a"))
    assert calls_in(profile(work)) == {"main": 1, **{f"f{number}": 3 for number in range(600)}}


@pytest.fixture(scope="module")
def own(prefix, tmp_path_factory):
    return build_counted(Workspace(prefix, tmp_path_factory.mktemp("own")), "own_profile.c", INSTRUMENTED)


@pytest.fixture(params=["alone", "recorded", "perf"])
def run(request, work):
    if request.param == "alone":
        return work.run
    return lambda *command: work.record(*command, env={"JUDDER_PERF": None if request.param == "perf" else "0"})


@pytest.mark.sanitized
def test_start_stop_reset_and_read(work, own, run):
    out = run(own, "nesting").stdout
    assert re.search(r" earlier  nesting  own_profile\.c:\d+\n", out) and re.search(r" -  burn  ", out)
    assert "earlier: on the stack before the start" in out and "-: not instrumented" in out
    assert " 2  update?[2J  game.lua:12\n" in out
    if (work.folder / "run.judder").exists():
        rows = {row["name"]: row for row in profile(work)["functions"]}
        assert rows["tiny"]["calls"] == 2 and "outside" not in rows
        assert (rows["nesting"]["calls"], rows["nesting"]["uncounted"]) == (None, "on the stack before the start")
        assert (rows["burn"]["calls"], rows["burn"]["uncounted"]) == (None, "not instrumented")
    else:
        assert not list(work.folder.iterdir())


def test_later_threads_are_sampled_and_the_last_ends_the_process(work, own):
    assert work.run(own, "threads").stdout == "done\n"


@pytest.mark.parametrize("case", ["forked", "rate"])
def test_from_code(own, run, case):
    run(own, case)


@pytest.mark.parametrize("case", ["cancelled", "small_signal_stack"])
def test_it_does_no_harm_with_no_agent(work, own, case):
    work.run(own, case)


def test_counting_is_in_no_functions_time(work, flags):
    work.record(build_counted(work, "own_profile.c", flags), "cost")
    result = profile(work)
    rows = {row["name"]: row for row in result["functions"]}
    counting = rows["[counting calls]"]
    assert counting["self_ns"] > 0 and (counting["calls"], counting["uncounted"]) == (None, None)
    assert not [name for name in rows if name.startswith(("calls+0x", "__cyg_profile", "__fentry__"))]
    longest_ns = max(row["total_ns"] for row in rows.values() if row is not counting)
    assert longest_ns + counting["self_ns"] <= sum(row["self_ns"] for row in rows.values())


def test_with_no_recorder_to_be_had(work, own):
    assert work.run(own, "no_recorder", env={"JUDDER_ATTACH": "0"}).stdout == "EOPNOTSUPP\n"
    work.run("gcc", f"{own}.o", "-o", "linked", work.prefix / "lib" / "libjudder.a")
    assert work.run("./linked", "no_recorder", env={"PATH": "/nowhere"}).stdout == "ENOENT\n"


def test_counts_outlive_dropped_segments(work, program):
    work.record(program, "chatter", flags=["--max-size", "256K", "--keep", "all"])
    assert "The oldest part was dropped" in work.judder("report", "run.judder").stdout
    calls = calls_in(profile(work))
    assert (calls["main"], calls["call_leaf"], calls["leaf"]) == (1, 1, 5 + 40_000)
