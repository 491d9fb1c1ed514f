"""Findings about whole runs of real programs. tests/unit/analysis/test_findings.c has the rules' edges."""

import json
import re


def test_a_loop_that_skips_presents_is_told_of_the_flag(work):
    done = work.record(work.build("ticks.c", packages=["judder"]))
    [finding] = work.report()["findings"]
    assert finding["kind"] == "on_demand"
    assert "--on-demand" in finding["text"]
    assert finding["text"] in done.stderr and "Best fix" not in done.stderr


def test_skipped_presents_are_no_hitches_on_demand_and_real_hitches_stay(work):
    work.record(work.build("ticks.c", packages=["judder"]), flags=["--on-demand"])
    report = work.report()
    stream = report["streams"][0]
    freezes = [json.dumps(hitch["cause"]["stack"]) for hitch in stream["hitches"] if hitch["lost_ns"] > 350e6]
    assert [re.search("rebuild_map|poll_for_job|sleep_to_next_tick", stack)[0] for stack in freezes][:3] == [
        "rebuild_map",
        "poll_for_job",
        "sleep_to_next_tick",
    ]
    assert stream["totals"]["static_frames"] >= 20
    assert not any(finding["kind"] == "on_demand" for finding in report["findings"])


def test_a_log_that_falls_to_half_its_rate_says_so(work):
    times = [frame / 60 for frame in range(600)] + [10 + frame / 30 for frame in range(300)]
    (work.folder / "fall.csv").write_text("time_s\n" + "".join(f"{time:.6f}\n" for time in times))
    headline, finding = work.judder("report", "fall.csv").stdout.splitlines()[:2]
    assert "at 60.0 Hz, then 30.0 Hz (inferred)" in headline
    assert finding.startswith("program fell from 60 to 30 fps, for ")
