"""Advice and fixes for a real program. tests/unit/analysis/test_fixes.c and test_patterns.c have the exact figures."""


def test_a_cause_that_comes_with_input(work):
    done = work.record(work.build("input.c", packages=["sdl2"]), flags=["--refresh", "50"])
    report = work.report()
    stream = report["streams"][0]
    tagged = [hitch for hitch in stream["hitches"] if "input" in hitch["ops"]]
    assert len(tagged) == sum(stream["totals"][key].get("input", 0) for key in ("op_frames", "op_freezes")) == 8

    row = next(row for row in stream["causes"] if row["name"] == "a sleep in handle_key")
    assert row["advice"].startswith("Developer: do not sleep")
    assert row["if_fixed"]["saved_ns"] > 60e6 * row["frames"]
    assert tagged[0]["start_ns"] <= row["first_ns"] < row["last_ns"] <= tagged[-1]["end_ns"]
    assert "Best fix" in done.stderr and "That would leave" in done.stderr

    # On a machine so busy that the start-up never ends, no hitch is known to be in play.
    if len(stream["hitches"]) < 12 and not stream["totals"]["freezes"]:
        [finding] = [each for each in report["findings"] if each.get("op") == "input"]
        assert finding["kind"] == "onset" and "handle_key only in frames with input" in finding["text"]
        assert "input event" in finding["advice"]


def test_a_log_has_patterns_too(work):
    times = [0.0]
    for frame in range(1, 3600):
        times.append(times[-1] + (3 if frame >= 1800 and frame % 118 == 0 else 1) / 60)
    (work.folder / "frames.csv").write_text("time_s\n" + "".join(f"{time:.6f}\n" for time in times))
    text = work.judder("report", "frames.csv").stdout
    assert "is held up every 2.00 s (118 frames).\n" in text and "is held up only after 31.4 s.\n" in text
