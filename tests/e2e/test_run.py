"""judder run and judder report: where recordings go, how runs end, and bad input."""

import os
import signal
import subprocess

import pytest
from harness import unprivileged


@pytest.fixture
def steady(work):
    return work.build("steady.c", packages=["sdl2"])


def assert_one_line(done, *words):
    assert done.stdout == ""
    assert done.stderr.startswith("judder: ")
    assert done.stderr.count("\n") == 1
    assert all(word in done.stderr for word in words), done.stderr


def test_report_finds_the_newest_recording_and_none_is_overwritten(work, steady):
    for presents in (3, 4, 5):
        done = work.judder("run", steady, presents)
        assert f"steady presented {presents - 1} frames" in done.stderr
    assert len(list(work.folder.glob("steady-*.judder"))) == 3
    assert "steady presented 4 frames" in work.judder("report").stdout


def test_a_folder_that_cannot_be_written_does_not_lose_the_run(work, steady):
    work.judder("run", steady, 3, cwd="/proc", **unprivileged())
    assert len(list(work.folder.glob(".local/state/judder/*.judder"))) == 1
    assert "steady presented 2 frames" in work.judder("report", cwd="/proc").stdout


@pytest.mark.sanitized
def test_programs_that_a_script_starts_are_recorded(work, steady):
    work.record("sh", "-c", f"{steady} 12 & {steady} 21; wait; exec {steady} 5")
    assert work.frame_counts() == [20, 11, 4]


@pytest.mark.parametrize(("ending", "number"), [("abort", signal.SIGABRT), ("kill", signal.SIGKILL)])
def test_a_sudden_death_leaves_a_whole_recording(work, steady, ending, number):
    done = work.record(steady, 15, 100, ending, status=-number)
    assert f"ended by signal {int(number)}" in done.stderr
    assert work.frame_counts() == [14]
    assert work.report()["complete"]


def test_ctrl_c_leaves_a_whole_recording(work, steady):
    with work.start(work.executable, "run", "-o", "run.judder", steady, 0) as run:
        assert run.stdout.readline() == "running\n"
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait() == -signal.SIGINT
    assert work.frame_counts()[0] >= 9
    assert work.report()["complete"]


def test_a_recording_that_is_cut_off_opens_or_is_refused(work, steady):
    work.record(steady, 4, flags=["--sample-hz", "0"])
    whole = (work.folder / "run.judder").read_bytes()
    # tests/unit/capture tries every byte; this shows what the command makes of each kind of place.
    for size in [*range(40), *range(40, len(whole), 97), len(whole) - 1]:
        (work.folder / "cut.judder").write_bytes(whole[:size])
        done = work.judder("report", "cut.judder", status=2 if size < 16 else 0)
        if size < 16:
            assert_one_line(done, "cut.judder")
        else:
            assert "stops short" in done.stdout


def test_a_missing_command_spares_the_named_recording(work):
    (work.folder / "run.judder").write_text("precious")
    assert_one_line(work.record("no-such-game", status=127), "no-such-game")
    assert_one_line(work.record("./run.judder", status=126), "./run.judder", "Permission denied")
    assert (work.folder / "run.judder").read_text() == "precious"


@pytest.mark.parametrize("output", ["no/such/folder.judder", "/dev/full", "."])
def test_an_unwritable_output_keeps_the_program_from_starting(work, output):
    assert_one_line(work.record("echo", "started", output=output, status=2), output)


@pytest.mark.parametrize("content", [b"", b"\x7fELF" + bytes(200), b"\x89JUDDER\n" + bytes([99]) + bytes(7)])
def test_a_file_that_is_no_recording_is_refused(work, content):
    (work.folder / "odd.judder").write_bytes(content)
    assert_one_line(work.judder("report", "odd.judder", status=2), "odd.judder")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["report"], "no .judder file"),
        (["report", "absent"], "absent: No such file"),
        (["report", "/"], "Is a directory"),
        (["report", "--frame", "x"], "whole number"),
        (["report", "--refresh", "0"], "at least"),
        (["report", "--nonsense"], "--nonsense"),
        (["run"], "no program"),
        (["run", "-o"], "needs a value"),
        (["frobnicate"], "frobnicate"),
    ],
)
def test_bad_usage_gets_one_line(work, words, complaint):
    assert_one_line(work.judder(*words, status=2), complaint)


def test_an_option_is_not_taken_by_its_start(work):
    assert_one_line(work.judder("report", "--js", status=2), "did you mean --json?")
    assert_one_line(work.judder("run", "--out", "a", "--", "true", status=2), "did you mean --output?")
    assert_one_line(work.judder("run", "--out=a", "--", "true", status=2), "did you mean --output?")


@pytest.mark.parametrize("command", [["./play"], ["sh", "play"]])
def test_the_recording_does_not_replace_the_program(work, command):
    program = work.folder / "play"
    program.write_text("#!/bin/sh\n")
    program.chmod(0o755)
    assert_one_line(work.judder("run", "-o", "play", "--", *command, status=2), "would overwrite")
    assert program.read_text() == "#!/bin/sh\n"


def test_a_missing_library_is_not_taken_for_static_linking(work):
    (work.folder / "still.c").write_text("int main(void) { return 0; }")
    work.run("gcc", "-shared", "-fPIC", "still.c", "-o", "libgone.so")
    work.run("gcc", "still.c", "-o", "still", "-L.", "-Wl,--no-as-needed", "-lgone")
    said = work.record("./still", status=127).stderr
    assert "exit status 127" in said and "ldd PROGRAM" in said and "statically" not in said


def test_a_program_with_no_frames_is_told_why(work):
    assert "--frame-at" in work.record("true").stderr
    (work.folder / "still.c").write_text("int main(void) { return 0; }")
    done = work.record(work.build(work.folder / "still.c", "-static"))
    assert "statically linked" in done.stderr
    assert "jd_frame()" in done.stderr


def test_a_name_cannot_steer_the_terminal(work, steady):
    done = work.record(steady.rename(work.folder / "a\x1b[2Jb"), 3)
    assert "a\\x1b[2Jb presented" in done.stderr
    assert work.report()["streams"][0]["name"] == "a\x1b[2Jb"


def test_a_report_shows_what_judder_cost(work, steady):
    work.record(steady, 30)
    cost = work.report()["cost"]
    size = (work.folder / "run.judder").stat().st_size
    assert size - 200 < cost["file_bytes"] < size
    assert 0 < cost["program_ns"] < cost["over_ns"] and cost["recorder_cpu_ns"] > 0
    assert cost["recorder_peak_bytes"] > 1 << 20 and cost["records"] > 30
    assert "judder's own cost: " in work.judder("report", "run.judder").stdout


@pytest.mark.parametrize("second_name", ["run.judder", "link.judder"])
def test_a_second_run_to_the_same_file_is_refused(work, second_name):
    (work.folder / "link.judder").symlink_to("run.judder")
    first = [work.executable, "run", "-o", "run.judder", "--", "sh", "-c", "echo; read line"]
    with work.start(*first, stdin=subprocess.PIPE) as run:
        run.stdout.readline()
        second = work.record("touch", "started", output=second_name, status=None)
        run.communicate("\n")
    assert second.returncode and f"another judder is recording to {second_name}" in second.stderr
    assert not (work.folder / "started").exists()
    assert work.report()["complete"]
    work.record("true", output=second_name)


def test_a_static_child_does_not_mean_that_the_agent_never_got_in(work):
    child = work.build("harm/hello.c", "-static")
    summary = work.record("sh", "-c", f"{child}; true").stderr
    assert "hello is statically linked" in summary and "never got into" not in summary
    assert "never got into" in work.record(child).stderr
