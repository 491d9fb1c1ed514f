"""What perf adds, where this machine allows it."""

import os
import re

import pytest
from harness import hitch_at, unprivileged

WITH_PERF = {"env": {"JUDDER_PERF": None}}


def allowed(work, **options):
    findings = work.judder("doctor", **options).stdout
    return set(re.findall(r"^yes +(\w+(?: \w+)?)  ", findings, re.MULTILINE))


def provoke(work, *names, prefix=(), **options):
    program = work.build("hitches.c", packages=["sdl2"])
    done = work.record(*prefix, program, *names, flags=["--refresh", "50"], **options)
    report = work.report()
    times = map(str.split, done.stdout.splitlines())
    return report["evidence"], {name: hitch_at(report["streams"][0], int(ns)) for name, ns in times}


def test_with_no_perf_the_other_process_is_still_explained(work):
    evidence, hitches = provoke(work, "reads", "waits_for_child")
    assert evidence == ["agent"]
    peer = hitches["reads"]["cause"]["peer"]
    assert (peer["kind"], "answer_slowly" in peer["stack"]) == ("sleep", True)
    assert hitches["waits_for_child"]["cause"]["peer"]["process"] == "sleep"


@pytest.mark.sanitized
def test_an_ordinary_user_gets_switches_and_samples(work):
    if "context switches" not in allowed(work, **unprivileged()):
        pytest.skip("perf is not allowed here")
    evidence, hitches = provoke(work, "cpu", "scans", **WITH_PERF, **unprivileged())
    assert {"switches", "perf_samples"} <= set(evidence)
    assert hitches["scans"]["cause"]["kind"] == "io"
    steps = work.report("--frame", hitches["cpu"]["frame"])["streams"][0]["frame"]["steps"]
    assert sum(step["end_ns"] - step["start_ns"] for step in steps if "cpu" in step["stack"]) > 100e6


@pytest.mark.sanitized
def test_root_gets_wakers_and_kernel_stacks(work):
    if "wakers" not in allowed(work):
        pytest.skip("this takes root, outside a container")
    evidence, hitches = provoke(work, "stream_lock", "reads", **WITH_PERF)
    assert {"wakeups", "kernel_stacks"} <= set(evidence)
    cause = hitches["stream_lock"]["cause"]
    assert (cause["thread"], cause["via"][0]["inferred"]) == ("worker", False)
    assert any("pipe_read" in function for function in hitches["reads"]["cause"]["kernel_stack"])


def test_root_is_told_what_held_the_cpu(work):
    if "wakers" not in allowed(work):
        pytest.skip("this takes root, outside a container")
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    with work.start(*one_cpu, "nice", "-n", "-10", "sha256sum", "/dev/zero"):
        _, hitches = provoke(work, "cpu", prefix=[*one_cpu, "nice", "-n", "-1"], **WITH_PERF)
    cause = hitches["cpu"]["cause"]
    assert (cause["kind"], cause["subject"]) == ("preempted", "sha256sum")


def test_doctor_gives_a_command_for_what_is_missing(work):
    findings = work.judder("doctor", **unprivileged()).stdout
    assert re.search(r"^yes +recording ", findings, re.MULTILINE)
    assert re.search(r"^no +wakers .*\n +For both.*: sudo ", findings, re.MULTILINE)


@pytest.mark.parametrize("user", [{}, unprivileged()], ids=["as_is", "unprivileged"])
def test_a_detached_recorder_reads_perf(work, user):
    if "context switches" not in allowed(work, **user):
        pytest.skip("perf is not allowed here")
    program = work.build("hitches.c", packages=["sdl2"])
    # The recorder holds standard error until it has finished.
    done = work.record(program, "cpu", flags=["--detach", "--refresh", "50"], **WITH_PERF, **user)
    report = work.report()
    assert report["complete"] and "perf_samples" in report["evidence"]
    frame = hitch_at(report["streams"][0], int(done.stdout.split()[1]))["frame"]
    assert any("cpu" in step["stack"] for step in work.report("--frame", frame)["streams"][0]["frame"]["steps"])


def test_doctor_says_that_perf_is_switched_off(work):
    if "context switches" not in allowed(work):
        pytest.skip("perf is not allowed here")
    assert "unset JUDDER_PERF" in work.judder("doctor", env={"JUDDER_PERF": "0"}).stdout
    assert "JUDDER_PERF" not in work.judder("doctor", **WITH_PERF).stdout


def test_perf_samples_a_program_that_may_not_be_watched(work):
    if "context switches" not in allowed(work, **unprivileged()):
        pytest.skip("perf is not allowed here")
    work.record(work.build("hangs.c", packages=["judder"]), "private", **WITH_PERF, **unprivileged())
    frame = max(work.report()["streams"][0]["hitches"], key=lambda hitch: hitch["lost_ns"])["frame"]
    steps = work.report("--frame", frame)["streams"][0]["frame"]["steps"]
    assert any("work_in_private" in step["stack"] for step in steps)
