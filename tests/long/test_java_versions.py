"""Each JDK with long-term support, and each way in which HotSpot runs code and collects."""

import pathlib
import subprocess

import managed
import pytest
from harness import ROOT


@pytest.fixture(scope="session")
def classes(tmp_path_factory):
    return managed.compile_java(tmp_path_factory.mktemp("classes"), "Game", "Shapes")


@pytest.fixture(scope="session", params=[8, 11, 21, 25])
def jdk(request):
    command = [ROOT / "scripts" / "conda", f"jdk{request.param}", f"openjdk={request.param}"]
    return pathlib.Path(subprocess.check_output(command, text=True).strip())


def test_hitches(work, x11, jdk, classes):
    work.record(jdk / "bin" / "java", "-cp", classes, "Game", env=x11)
    managed.check_game(work)


@pytest.mark.parametrize("option", ["-Xmixed", "-Xint", "-XX:TieredStopAtLevel=1"])
def test_stacks(work, jdk, classes, option):
    managed.check_java_stacks(work, jdk / "bin" / "java", classes, option)


def test_embedded(work, jdk, classes):
    managed.check_embedded_java(work, jdk, classes)


@pytest.mark.parametrize("option", ["-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseG1GC"])
def test_collectors(work, x11, classes, option):
    work.record("java", option, "-cp", classes, "Game", env=x11)
    managed.check_game(work)


@pytest.mark.parametrize("option", ["-XX:+UseSerialGC", "-XX:+UseG1GC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"])
def test_pauses_agree_with_the_vms_own_log(work, option):
    managed.compile_java(work.folder, "Busy")
    work.record("java", option, "-Xlog:safepoint:file=safepoints.log", "-Xmx256m", "Busy", 3)
    lines = (work.folder / "safepoints.log").read_text().splitlines()
    logged = [int(line.split("Total: ")[1].split()[0]) / 1e9 for line in lines if "Total: " in line]
    pauses = work.report()["pauses"]
    assert sum(pauses["collections"]) == pytest.approx(len(logged), abs=2)
    assert sum(pauses["seconds"]) == pytest.approx(sum(logged), rel=0.05, abs=0.005)


def test_collections_are_seen_with_no_counters(work, x11, classes):
    work.record("java", "-XX:-UsePerfData", "-cp", classes, "Game", env=x11)
    texts = [cause["text"] for cause in work.report()["streams"][0]["causes"]]
    assert any("Streamer" in text and "paused by gc" in text for text in texts), texts
