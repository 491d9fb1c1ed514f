"""Pauses of the Boehm collector, in programs that do nothing to tell of them."""

import pytest
from harness import PROGRAMS, Workspace

PACKAGES = ["judder", "bdw-gc"]


@pytest.fixture(scope="module")
def collected(prefix, tmp_path_factory):
    return Workspace(prefix, tmp_path_factory.mktemp("boehm")).build("runtimes/collected.c", packages=PACKAGES)


def record(work, *command, **options):
    """Returns what the program said, and the count of collections, which it prints last."""
    *said, count = work.record(*command, flags=["--refresh", "50"], **options).stdout.splitlines()
    return said, int(count)


def pauses(work):
    return sum(work.report()["pauses"]["collections"])


@pytest.mark.parametrize("late", [False, True])
def test_every_collection_is_seen_and_the_programs_callbacks_work(work, collected, late):
    command = [collected]
    if late:
        library = work.build("runtimes/collected.c", "-shared", "-fPIC", packages=PACKAGES, name="libcollected.so")
        command = [work.build("runtimes/late.c"), library]
    assert record(work, *command, "callbacks") == (["at first none", "own 1, saw 2 and 1"], 4)
    assert pauses(work) == 4


def test_a_collection_that_is_given_up_leaves_no_pause_open(work, collected):
    said, count = record(work, collected, "abandoned")
    assert said == ["gave up 3"]
    assert count <= pauses(work) <= count + 3
    # Any pause that was left open would hold the 200 ms of frames that follow it.
    assert work.report()["pauses"]["max_ms"] < 180


def test_incremental_collections_are_seen(work, collected):
    _, count = record(work, collected, "incremental")
    assert pauses(work) >= count > 10


@pytest.mark.sanitized
@pytest.mark.parametrize(("scene", "perf"), [("own_thread", "0"), ("stopped_asleep", "0"), ("stopped_at_work", None)])
def test_a_late_frame_is_blamed_on_the_collection(work, collected, scene, perf):
    record(work, collected, scene, env={"JUDDER_PERF": perf})
    cause = max(work.report()["streams"][0]["hitches"], key=lambda hitch: hitch["lost_ns"])["cause"]
    assert (cause["kind"], cause["thread"]) == ("pause", "collected" if scene == "own_thread" else "collector")
    assert "collect_slowly" in cause["stack"]


def test_guile_gets_the_right_answer_and_each_collection_is_seen(work):
    said, count = record(work, "guile-3.0", "--no-auto-compile", PROGRAMS / "runtimes" / "churn.scm")
    assert said == [str(1800 * sum(range(1000)))]
    assert pauses(work) == count > 3
