"""judder export: the command itself, and the frame log."""

import contextlib
import csv
import re
import signal
import subprocess

import pytest

pytestmark = pytest.mark.sanitized

ONE_LATE = "time_s\n" + "".join(f"{index / 50:.3f}\n" for index in range(100) if index != 60)
SAME = ["name", "frames", "pacing", "refresh_given", "average_fps", "totals", "ops", "timing_ms", "lows"]


def summary(report):
    return [
        {
            **{key: stream[key] for key in SAME},
            "refresh_hz": stream["refresh_hz"] and round(stream["refresh_hz"], 6),
            "hitches": [
                (hitch["class"], hitch["start_ns"], hitch["end_ns"], hitch["ops"]) for hitch in stream["hitches"]
            ],
        }
        for stream in report["streams"]
    ]


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_log(work, text=ONE_LATE):
    (work.folder / "log.csv").write_text(text)


def test_a_frame_log_reads_back_the_same_and_stays_text(work):
    work.record(work.build("odd_frames.c", packages=["judder"]))
    work.judder("export", "run.judder", "--format", "csv", "-o", "frames")
    recorded = work.report()
    main, video = recorded["streams"]
    assert main["totals"]["static_frames"] >= 5
    assert main["totals"]["freezes"] + main["totals"]["handover_freezes"] >= 1
    assert len(main["ops"]) == 12
    assert video["totals"]["dropped_frames"] == 11
    assert summary(work.report(path="frames")) == summary(recorded)
    assert work.report(path="frames")["log"]["skipped_rows"] == 0

    text = (work.folder / "frames").read_text()
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
    for separator in ",;":
        for row in csv.reader(text.splitlines(), delimiter=separator):
            assert not [cell for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]
    rows = [row for row in rows_of(work.folder / "frames") if row["stream"] == main["name"]]
    late = [int(row["frame"]) for row in rows if row["verdict"] in ("late", "freeze", "handover")]
    assert late == [hitch["frame"] for hitch in main["hitches"]]
    assert work.judder("export", "frames", "-f", "csv").stdout.count("\n") == text.count("\n")

    for flags in (["--refresh", "250"], ["--from", "150ms", "--to", "600ms", "--refresh", "500"]):
        work.judder("export", "run.judder", "-o", "part.csv", *flags)
        wanted = {stream["name"]: stream["totals"] for stream in work.report(*flags)["streams"] if stream["frames"]}
        found = {stream["name"]: stream for stream in work.report(path="part.csv")["streams"]}
        for name, totals in wanted.items():
            assert found[name]["totals"]["worst_interval_ms"] == totals["worst_interval_ms"]
            assert found[name]["refresh_given"]


def test_lost_presents_idle_frames_and_namesakes_survive(work):
    rows = [f"{index / 50:.3f},w,{index % 2},{int(index == 40)},{3 * (index == 21)}" for index in range(100)]
    write_log(work, "\n".join(["time_s,stream,stream_id,awaited_input,lost_frames", *rows, ""]))
    before = work.report(path="log.csv")
    counts = [(stream["totals"]["lost_frames"], stream["totals"]["static_frames"]) for stream in before["streams"]]
    assert counts == [(3, 0), (0, 1)]
    work.judder("export", "log.csv", "-o", "again.csv")
    assert summary(work.report(path="again.csv")) == summary(before)


def test_a_range_has_its_frames_alone(work):
    write_log(work)
    work.judder("export", "log.csv", "-o", "part.csv", "--from", "1", "--to", "1.5")
    rows = rows_of(work.folder / "part.csv")
    assert [rows[0]["time_s"], rows[0]["verdict"], rows[-1]["time_s"]] == ["1.000000000", "", "1.500000000"]
    assert [(row["frame"], row["interval_ms"]) for row in rows if row["verdict"] == "late"] == [("60", "40.000000")]
    assert summary(work.report(path="part.csv")) == summary(work.report("--from", "1", "--to", "1.5", path="log.csv"))


def test_a_sampled_log_stays_sampled(work):
    write_log(work, "fps,frametime,elapsed\n" + "".join(f"50,20,{index * 10**8}\n" for index in range(1, 60)))
    work.judder("export", "log.csv", "-o", "again.csv")
    assert work.report(path="again.csv")["streams"][0]["pacing"] == "sampled"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["log.csv"], "give --format"),
        (["log.csv", "-f", "xml"], 'no format "xml"'),
        (["log.csv", "-o", "log.csv"], "log.csv is the file to be read"),
        (["log.csv", "-f", "csv", "-o", "run.judder"], "run.judder is the name of a recording"),
        (["log.csv", "-o", "no/out.csv"], "cannot write no/out.csv: No such file"),
        (["log.csv", "-f", "csv", "-o", "/dev/full"], "cannot write /dev/full: No space"),
        (["absent", "-o", "old.csv"], "absent"),
        (["old.csv", "-f", "csv"], "neither a recording nor a frame log"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_files_alone(work, words, message):
    write_log(work)
    (work.folder / "old.csv").write_text("precious")
    before = {path.name: path.read_bytes() for path in work.folder.iterdir()}
    result = work.judder("export", *words, status=2)
    assert message in result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, "")
    assert {path.name: path.read_bytes() for path in work.folder.iterdir()} == before


def test_it_will_not_append_to_its_input(work):
    write_log(work)
    before = (work.folder / "log.csv").read_bytes()
    with (work.folder / "log.csv").open("a") as log:
        assert "the file to be read" in work.judder("export", "log.csv", "-f", "csv", stdout=log, status=2).stderr
    assert (work.folder / "log.csv").read_bytes() == before


def test_the_longest_name_will_do(work):
    write_log(work)
    work.judder("export", "log.csv", "-o", "x" * 251 + ".csv")
    assert work.frame_counts("x" * 251 + ".csv") == work.frame_counts("log.csv")


@pytest.mark.parametrize("words", [["export", "-", "-o", "out.csv"], ["report", "-", "--html", "out.html"]])
def test_a_signal_leaves_no_part_of_a_file(work, words):
    with work.start(work.executable, *words, stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so it is reading by now.
        process.stdin.write("time_s\n" + "".join(f"{frame / 60}\n" for frame in range(100_000)))
        assert len(list(work.folder.iterdir())) == 1
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()
    assert not list(work.folder.iterdir())


def test_it_says_what_is_missing(work):
    (work.folder / "log.csv").write_text("time_s\n" + "".join(f"{frame / 60}\n" for frame in range(200)) + "oops\n")
    assert "lacks 1 row" in work.judder("export", "log.csv", "-f", "csv").stderr
    work.record("true")
    assert not work.judder("export", "run.judder", "-f", "csv").stderr
    (work.folder / "cut.judder").write_bytes((work.folder / "run.judder").read_bytes()[:-5])
    assert "stops short" in work.judder("export", "cut.judder", "-o", "out.pftrace").stderr
