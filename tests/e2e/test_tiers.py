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
