"""Video, by its due times."""

import json

import pytest

pytestmark = pytest.mark.sanitized


def write_film(work, behind_s=lambda number: 0.002, dropped=()):
    """500 frames at 25 Hz."""
    rows = [
        f"{10 + number / 25:.6f},{10 + number / 25 - behind_s(number):.6f},{int(number - 1 in dropped)}\n"
        for number in range(501)
        if number not in dropped
    ]
    (work.folder / "film.csv").write_text("time_s,due_s,dropped_frames\n" + "".join(rows))
    return "film.csv"


def gate(work, *flags, status):
    return json.loads(work.judder("report", "film.csv", "--json", *flags, status=status).stdout)["gate"]


def test_an_even_stream_that_is_far_behind(work):
    said = work.judder("report", write_film(work, lambda number: 1.6), "--max-late-pct", 1).stdout
    assert "none late, 500 past due (100.0%) by up to 1.60 s" in said
    assert "leaves out 500 frames past due, which only --max-past-due-pct can fail on" in said
    assert gate(work, "--max-past-due-pct", 1, status=1)["reason"] == "past_due"
    gate(work, "--max-dropped-pct", 0, status=0)


def test_a_frame_has_one_period_of_grace(work):
    write_film(work, lambda number: 0.045 if number % 100 == 50 else 0.035)
    (stream,) = work.report(path="film.csv")["streams"]
    assert (stream["totals"]["past_due_frames"], stream["past_due_pct"], stream["worst_lateness_ms"]) == (5, 1, 45)
    gate(work, "--max-past-due-pct", 1, status=0)
    gate(work, "--max-past-due-pct", 0.9, status=1)


def test_drops_have_a_gate_of_their_own(work):
    write_film(work, dropped=range(25, 500, 50))
    assert "10 dropped (2.00%)" in work.judder("report", "film.csv").stdout
    gate(work, "--max-late-pct", 5, "--max-dropped-pct", 2, status=0)
    assert gate(work, "--max-late-pct", 5, "--max-dropped-pct", 1.9, status=1)["reason"] == "dropped"


def test_with_no_due_times_there_is_no_verdict(work):
    (work.folder / "film.csv").write_text("time_s\n" + "".join(f"{number / 25}\n" for number in range(200)))
    assert gate(work, "--max-past-due-pct", 1, status=2)["reason"] == "no_due_times"
