"""A statically linked program keeps its release's writer, so the recorder must read older and newer segments."""

import os
import re
import shutil
import subprocess

import pytest
from harness import ROOT, wait_until

RELEASE_0_1 = "88738ea5002c350fd20ff80e81a633c0438a5122"
LAX = ["-O0", "-g0", "-w", "-D_GNU_SOURCE"]


def sources_in(tree, *layers):
    return [path for layer in layers for path in (tree / "src" / layer).glob("*.c")]


def build_library_0_1(work):
    archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE_0_1, "src", "include"], capture_output=True)
    if archive.returncode:
        pytest.skip("this copy of the source lacks the history of release 0.1")
    subprocess.run(["tar", "-x", "-C", work.folder], input=archive.stdout, check=True)
    work.run(
        "gcc",
        *LAX,
        "-Isrc",
        "-Iinclude",
        "-r",
        "-o",
        "library.o",
        *sources_in(work.folder, "writer", "client", "trace"),
    )
    return work.folder / "library.o"


def test_a_program_with_the_writer_of_0_1_is_recorded_in_full(work):
    parts = [ROOT / "tests/releases/0.1/client.c", f"-I{work.folder}/include", build_library_0_1(work)]
    dynamic, static = work.build(*parts), work.build(*parts, "-static", name="static")
    attached = {"JUDDER_RECORD": "-q -o attach.judder", "PATH": f"{work.executable.parent}:{os.environ['PATH']}"}
    work.record(dynamic, output="agent.judder")
    work.record(static, output="no_agent.judder")
    work.run(dynamic, env=attached)
    wait_until(lambda: work.report(path="attach.judder")["complete"])
    for path in ("agent.judder", "no_agent.judder", "attach.judder"):
        report = work.report(path=path)
        assert ([stream["frames"] for stream in report["streams"]], report["losses"]) == ([91, 1], {}), path
        assert {zone["name"]: zone["count"] for zone in report["zones"]} == {"update": 91, "level": 1}, path
        assert work.judder("log", path).stdout.count("[net]") == 10, path
        assert "steps=182" in work.judder("stats", path).stdout, path


def append_row(header, row):
    text, count = re.subn(r"\)\n(?=// clang-format on)", f") {row}\n", header.read_text())
    assert count == 1
    header.write_text(text)


def test_a_newer_ring_record_wait_and_drop_are_counted_and_the_rest_is_read(work):
    wire = shutil.copytree(ROOT / "src/wire", work.folder / "wire")
    append_row(wire / "ring.h", "ROW(NEWER, NEWER, 4 << 10, 3)")
    append_row(wire / "segment.h", 'ROW(NEWER, NEWER, "newer things")')
    library = sources_in(ROOT, "inprocess/writer", "inprocess/client", "wire/trace")
    folders = [f"-I{folder}" for folder in (work.folder, ROOT / "src", ROOT / "include")]
    work.record(work.build("newer_writer.c", *LAX, "-static", *folders, *library))
    report = work.report()
    assert report["losses"] == {"unknown": 2 * 10003}
    assert [stream["frames"] for stream in report["streams"]] == [10, 10]
    assert [(zone["name"], zone["count"]) for zone in report["zones"]] == [("step", 20)]
    assert "only a newer judder knows" in work.judder("report", "run.judder").stdout
