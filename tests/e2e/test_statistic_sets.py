"""Resetting and removing sets of statistics, and callbacks that give seconds."""

import subprocess

import pytest
from e2e.test_statistics import own_part, stats_json
from harness import Workspace, wait_until

NO_SET = "steps=0 collecting=0.000000"


def line_of(name, amount, objects=None):
    return (
        f"{name}.calls={amount} {name}.parsing=0.{amount:06} {name}.objects={objects or amount} {name}.depth={amount} "
        f"{name}.life_median={amount} {name}.life_mean={amount}.000000 {name}.life_max={amount}"
    )


@pytest.fixture(scope="module")
def program(prefix, tmp_path_factory):
    return Workspace(prefix, tmp_path_factory.mktemp("built")).build("statistic_sets.c", packages=["judder"])


@pytest.fixture(params=["alone", "no segment", pytest.param("recorded", marks=pytest.mark.sanitized)])
def play(request, work, program):
    """Runs a scene, and returns its lines. A recording must end with the same statistics."""

    def run(scene):
        if request.param != "recorded":
            environment = {"JUDDER_ATTACH": "0" if request.param == "no segment" else None}
            return work.run(program, scene, env=environment).stdout.splitlines()
        lines = work.record(program, scene).stdout.splitlines()
        recorded = work.judder("stats", "run.judder").stdout.splitlines()
        assert own_part(lines[-1]) in [own_part(line[line.index("wall=") :]) for line in recorded]
        assert not work.report()["losses"].get("corrupt")
        return lines

    return run


def test_a_reset_leaves_gauges_and_other_sets_alone(play):
    (line,) = play("resets")
    assert own_part(line) == f"steps=4 collecting=0.000000 {line_of('vm1', 2, objects=1002)} {line_of('vm10', 7)}"


def test_a_callback_gives_seconds_since_the_last_reset(play):
    *seconds, line = play("callbacks")
    assert (seconds, own_part(line)) == (["1.5", "1.25", "0.5", "0.25"], "steps=0 collecting=0.250000")


def test_a_thousand_interpreters_come_and_go(play):
    assert own_part(play("removals")[0]) == f"{NO_SET} {line_of('vm1001', 1)}"


def test_threads_remove_sets_while_another_prints(play):
    assert own_part(play("threads")[0]) == NO_SET


@pytest.mark.sanitized
def test_what_rose_in_a_frame_is_never_put_down_to_a_later_statistic(work, program):
    work.record(program, "frames")
    (stream,) = work.report()["streams"]
    assert [(counter["name"], counter["late"]) for counter in stream["unusual_counters"]] == [("vm3.calls", 500)]
    (process,) = stats_json(work)["processes"]
    assert process["statistics"]["vm2.calls"] == 39
    assert {key.partition(".")[0] for key in process["descriptions"]} == {"steps", "collecting", "vm2"}
    in_range = stats_json(work, "--from", "0.001")["processes"][0]["statistics"]
    assert (in_range["vm2.calls"], in_range["vm3.calls"]) == (39, 1390) and "vm3.parsing" not in in_range


def test_metrics_outlast_a_reset_but_not_a_removal(work, program):
    page = work.folder / "page.prom"

    def calls():
        lines = page.read_text().splitlines() if page.exists() else []
        return [(line.split('name="')[1][:3], line.split()[-1]) for line in lines if '.calls"' in line]

    flags = ["-q", "-o", "run.judder", "--metrics-file", page, "--metrics-every", "100ms"]
    with work.start(work.executable, "run", *flags, "--", program, "until_told", stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: calls() == [("vm1", "100"), ("vm2", "1")])
        recorder.communicate("\n\n")
    assert calls() == [("vm1", "105")]
