"""Traces and tweaks: printed, steered from outside, recorded and read back."""

import os
import re
import subprocess
import time

import pytest
from harness import PROGRAMS, ROOT, Workspace, unprivileged

ROUND = ["none", "{} 5 x 1 -3 -1", "1 2 3 4 5 6 7", "first 0.5 (nil)"]
FIELDS = ["small=-3", "large=18446744073709551615", "ratio=0.5", "tag=PING", "label=first", "nothing=(nil)"]
WITH_ERRNO = "[net]2 1099511627776   4 z No such file or directory"
EVERY_FORM = [
    *(line.format(number) for number in (1, 2) for line in ROUND),
    "00000000: 50 49 4E 47",
    *(f"sample.{field}" for field in [*FIELDS, "raw=01 FF", "colour=1"]),
]


@pytest.fixture(scope="module")
def program(prefix):
    return Workspace(prefix, prefix).build("traces.c", "-rdynamic", packages=["judder"])


def traced(work, settings, *command, **env):
    return work.run(*command, env={"JUDDER_TRACES": settings, **env})


def logged(work, *flags):
    return [line.split(" ", 2)[2] for line in work.judder("log", "run.judder", *flags).stdout.splitlines()]


def ask(process):
    """What the `obey` scene prints for one line of input."""
    process.stdin.write("\n")
    process.stdin.flush()
    lines = []
    while not lines or not lines[-1].startswith("drop_stats="):
        lines.append(process.stdout.readline().strip())
        assert lines[-1], "the program ended"
    return lines


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "clang -std=c11", "g++ -std=c++17", "clang++ -std=c++17"])
def test_every_form_with_each_compiler_and_compiled_out(work, compiler):
    strict = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wformat=2", "-pedantic", "-Werror", "-DPEDANTIC"]
    command = [*compiler.split(), *strict, "-x", "c++" if "++" in compiler else "c", PROGRAMS / "traces_header.c"]
    work.run(*command, "-O2", "-o", "with", *work.package_flags("judder"))
    lines = traced(work, "words:trace_name=0", "./with").stdout.splitlines()
    assert lines == [*EVERY_FORM, "evaluated=2 limit=7 on=1 errno=1"]
    assert work.run("./with").stdout == "evaluated=0 limit=7 on=0 errno=1\n"

    work.run(*command, "-o", "without", "-DJD_DISABLE", f"-I{work.prefix}/include")
    assert traced(work, "all:limit=1", "./without").stdout == "evaluated=0 limit=7 on=0 errno=1\n"


def test_arguments_are_checked_as_printfs_are(work):
    (work.folder / "bad.c").write_text('#include <judder.h>\nJD_TRACE(a, "");\nvoid f() { jd_trace(a, "%s", 1); }')
    for compiler in "gcc", "g++":
        done = work.run(compiler, "-Werror=format", "-fsyntax-only", f"-I{work.prefix}/include", "bad.c", status=1)
        assert "-Werror=format" in done.stderr


@pytest.mark.sanitized
def test_a_recorded_line_reads_as_it_would_have_printed(work):
    program = work.build("traces_header.c", f"-I{work.prefix}/include", work.prefix / "lib" / "libjudder.a")
    assert "[" not in work.record(program, flags=["-t", "words=record"]).stdout
    assert logged(work, "--name", "w*") == [f"[words]{line}" for line in EVERY_FORM]
    assert logged(work, "--name", "other:net") == [WITH_ERRNO]
    assert "NAME=NUMBER" in work.record(program, flags=["-t", "words=lots"], status=2).stderr


@pytest.mark.parametrize("recorded", [False, True])
def test_a_trace_is_turned_on_in_a_running_program(work, program, recorded):
    recorder = [work.executable, "run", "-q", "-o", "run.judder", "--"] if recorded else []
    with work.start(*recorder, program, "obey", stdin=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        assert ask(process) == ["drop_stats=7"]
        work.judder("set", pid, "wire_*:drop_stats=100")
        assert ask(process) == ["[wire_read]round 2", "drop_stats=100"]
        listed = work.judder("list", pid).stdout
        assert re.search(r"wire_read +printed +1  Bytes read.*\nnet +recorded +0 .*\ndrop_stats +tweak +100 ", listed)
        work.judder("set", pid, "wire_read=0:drop_stats=lots", status=2)
        assert ask(process) == ["[wire_read]round 3", "drop_stats=100"]
        assert '"wire_read"' in work.judder("set", pid, "all=0:wire_raed").stderr
        assert ask(process) == ["drop_stats=100"]
        process.communicate()


def test_only_the_same_user_steers(work, program):
    assert "does not link libjudder" in work.judder("list", os.getpid(), status=2).stderr
    if not unprivileged():
        pytest.skip("needs a second user")
    for owner, other in ({}, unprivileged()), (unprivileged(), {}):
        with work.start(program, "obey", stdin=subprocess.PIPE, **owner) as process:
            pid = int(process.stdout.readline())
            assert "another user's" in work.judder("set", pid, "all", status=2, **other).stderr
            assert ask(process) == ["drop_stats=7"]
            process.communicate()


def test_a_setting_waits_for_a_plug_in_that_comes_and_goes(work, program):
    plug_in = work.build("traces_plug_in.c", "-shared", "-fPIC", packages=["judder"])
    done = work.record(program, "plug-in", plug_in, flags=["-q", "-t", "plug_in"])
    assert done.stdout.splitlines() == ["[plug_in]round 1", "[plug_in]round 2"]
    assert done.stderr.count('no trace matches "plug_in" yet') == 1
    assert logged(work) == ["[plug_in]round 1", "[net]from the plug-in", "[plug_in]round 2", "[net]from the plug-in"]


def test_lines_of_threads_stay_whole_and_times_count_from_the_first(work, program):
    began = time.time()
    lines = traced(work, "net:trace_timestamp", program, "threads").stdout.splitlines()
    times = [float(re.fullmatch(r"(\d+\.\d{6}) \[net\]\w+ says \d+ and then 0{200}", line)[1]) for line in lines]
    assert len(times) == 1000 and abs(times[0] - began) < 600
    assert times[1:] == sorted(times[1:]) and times[-1] < 600

    work.record(program, "threads")
    assert [line.split()[:3] for line in logged(work, "--thread", "left")] == [
        ["[net]left", "says", str(number)] for number in range(500)
    ]


@pytest.mark.parametrize("attach", ["1", "0"])
def test_a_child_has_the_settings_of_the_moment_of_its_fork(work, program, attach):
    assert traced(work, "", program, "fork", JUDDER_ATTACH=attach).stdout.split() == ["1", "2"]


@pytest.mark.parametrize(
    ("settings", "is_printed"),
    [
        ("trace_stdlog:trace_stdout=1", True),
        ("trace_stdout:trace_stdlog", True),
        ("trace_stdlog:trace_stdout=0", False),
        ("trace_stdout=1:trace_stdlog:trace_stdout=-1", False),
    ],
)
def test_lines_go_to_the_handler_and_to_standard_output_too_if_asked(work, program, settings, is_printed):
    done = traced(work, f"net:{settings}", program, "handler")
    handled = "net|traces.c|1|use_handler|up 1\n"
    both = f"[net]this must not come back here\n{handled}[net]up 1\n"
    assert (done.stdout, done.stderr) == (both if is_printed else handled, "")


def test_routing(work, program):
    assert traced(work, "net:trace_stdlog", program, "handler").stdout == "net|traces.c|1|use_handler|up 1\n"
    assert re.fullmatch(r"<6>.*traces\.c:\d+: main: \[net\]up", traced(work, "net:trace_stdlog", program, "one").stdout)
    done = traced(work, "trace_stdout=0:trace_set:net", program, "handler")
    assert (done.stdout, done.stderr) == ("", "[trace_set]trace_set=1\n[trace_set]net=1\n[net]up 1\n")
    done = traced(work, "net:drop_stats=99999999999", program, "handler")
    assert done.stdout == "" and "JUDDER_TRACES changed nothing" in done.stderr


@pytest.mark.sanitized
def test_lines_survive_a_kill_and_show_in_their_frame_inert(work, program):
    work.record(program, "frames", flags=["-t", "wire_read=record"], status=None)
    assert logged(work, "--name", "net") == [f"[net]in frame {frame}" for frame in range(21)]
    inside = logged(work, "--frame", 15)
    assert inside[0] == "[net]in frame 15" and len(inside) == 2
    detail = work.judder("report", "run.judder", "--frame", 15).stdout
    assert all(line in detail for line in inside) and "in frame 14" not in detail
    assert "\x1b" not in detail and inside[1].endswith(r"\x00.")

    middle = work.judder("log", "run.judder", "--frame", 15).stdout.split()[0]
    cut = float(middle) + 0.05
    assert logged(work, "--to", cut) + logged(work, "--from", cut) == logged(work)
    assert logged(work, "--to", cut, "-n", "net")[-1] == "[net]in frame 15"
    work.judder("log", "run.judder", "--frame", 99, status=2)


def test_the_log_follows_a_live_program(work, program):
    recorder = [work.executable, "run", "-q", "-o", "run.judder", "--"]
    with work.start(*recorder, program, "obey", stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        with work.start(work.executable, "log", "--follow", "run.judder") as follower:
            for number in 1, 2:
                ask(process)
                assert follower.stdout.readline().endswith(f"[net]round {number}\n")
            process.communicate()
            assert follower.communicate(timeout=60) == ("", "") and follower.returncode == 0


def test_lines_that_are_not_kept_are_counted(work, program):
    work.record(program, "flood")
    done = work.judder("log", "run.judder")
    left_out = re.search(r"([\d,]+) lines?, far from any hitch", done.stderr)
    assert done.stdout.count("\n") + (int(left_out[1].replace(",", "")) if left_out else 0) == 12000


def test_the_protocol_example(work):
    client = work.build(ROOT / "examples" / "protocol_client.c", packages=["judder"])
    out = work.run(client, "-t", "wire_*:fields:drop_stats=100").stdout
    assert "[wire_write]00000000: 53 45 45 4E 01 00 00 00\n" in out and "[fields]frame.id=300\n" in out
    assert len(re.findall(r"\[drop_stats\]dropped [1-9]\d* of 100 frames", out)) == 3


def test_the_glib_example_has_a_domain_for_each_trace(work):
    example = work.build(ROOT / "examples" / "glib_log.c", packages=["judder", "glib-2.0"])
    done = traced(work, "all", example, G_MESSAGES_DEBUG="timer")
    assert re.findall(r"(\w+)-DEBUG.*: (.*)", done.stdout + done.stderr) == [("timer", f"tick {n}") for n in (1, 2, 3)]
