"""The stats file and the report's gate, on real recordings. A busy machine makes frames late, so none counts them."""

import json
import os
import subprocess

import pytest
from harness import wait_until


@pytest.fixture
def program(work):
    return work.build("obedient.c", packages=["judder"])


def record(work, program, orders, *flags):
    (work.folder / "orders").write_text(orders)
    with open(work.folder / "orders") as stdin:
        return work.record(program, flags=flags, stdin=stdin)


def intervals(totals):
    return totals["moving_frames"] + totals["freezes"] + totals["gaps"]


def test_the_last_counts_are_the_reports(work, program):
    victim = work.folder / "victim"
    victim.write_text("untouched")
    path = work.folder / "stats.json"
    path.symlink_to(victim)
    mask = os.umask(0o077)
    try:
        record(work, program, "60 5000\n1 300000\n20 5000\n", "--stats-file", path, "--refresh", "200")
    finally:
        os.umask(mask)

    assert victim.read_text() == "untouched"
    assert path.lstat().st_mode == 0o100644
    assert [file.name for file in work.folder.glob("stats*")] == ["stats.json"]
    stats, totals = json.loads(path.read_text()), work.report()["streams"][0]["totals"]
    assert (stats["version"], stats["ended"], stats["measured_refresh_hz"]) == (1, True, 200)
    assert totals.items() <= stats["totals"].items()
    assert intervals(totals) == 80 and totals["freezes"] >= 1
    for histogram in stats["histograms"].values():
        assert sum(histogram.values()) == stats["totals"]["scroll_frames"] == totals["moving_frames"]


def test_the_rate_has_two_decimals(work, program):
    record(work, program, "5 5000\n", "--stats-file", "stats.json", "--refresh", "59.94006")
    assert json.loads((work.folder / "stats.json").read_text())["measured_refresh_hz"] == 59.94
    assert work.report()["streams"][0]["refresh_hz"] == 59.94006


def test_it_is_written_while_the_program_hangs_and_sums_processes(work, program):
    path = work.folder / "stats.json"
    flags = ["-q", "-o", "run.judder", "--stats-file", path, "--stats-every", "100ms"]
    script = f"echo 41 2000 | {program}; exec {program}"
    seen = [0]

    def is_hanging():
        if not path.exists():
            return False
        stats = json.loads(path.read_text())
        seen.append(intervals(stats["totals"]))
        return seen[-1] == 70 and stats["hang_seconds"] >= 1 and not stats["ended"]

    with work.start(work.executable, "run", *flags, "--", "sh", "-c", script, stdin=subprocess.PIPE) as process:
        process.stdin.write("31 2000\n")
        process.stdin.flush()
        wait_until(is_hanging)
        soak = work.judder("soak", path, "--duration", "300ms", status=2)
        assert "there were no frames" in soak.stdout and "had presented nothing for" in soak.stdout
        process.communicate(timeout=60)
    assert seen == sorted(seen)


@pytest.mark.parametrize("name", ["missing/stats.json", "folder", "pipe"])
def test_a_bad_path_is_told_before_the_program_starts(work, name):
    (work.folder / "folder").mkdir()
    os.mkfifo(work.folder / "pipe")
    result = work.record("touch", "started", flags=["--stats-file", name], status=2)
    assert name in result.stderr and result.stderr.count("\n") == 1
    assert sorted(file.name for file in work.folder.iterdir()) == ["folder", "pipe"]


def test_report_is_a_gate_only_when_given_a_limit(work, program):
    record(work, program, "120 3000\n1 300000\n")
    judge = ["report", "run.judder", "--refresh", "1000"]
    text = work.judder(*judge).stdout
    assert "1% low" in text and "an hour" in text and "Failed" not in text
    assert "Failed" in work.judder(*judge, "--max-late-pct", "5", status=1).stdout
    assert "Passed" in work.judder(*judge, "--max-late-pct", "100").stdout
    gate = json.loads(work.judder(*judge, "--max-late-pct", "100", "--max-freezes", "0", "--json", status=1).stdout)[
        "gate"
    ]
    assert (gate["verdict"], gate["reason"]) == ("fail", "freezes")

    nothing = work.judder(*judge, "--max-late-pct", "5", "--from", "1h", status=2).stdout
    assert "There are no frames" in nothing and "No verdict" in nothing
    assert "--to" in work.judder(*judge, "--from", "2", "--to", "1", status=2).stderr
    assert "ran ahead of its display" in work.judder("report", "run.judder", "--refresh", "0.1").stdout
