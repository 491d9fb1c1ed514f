"""Displayed times and GPU times in the logs of PresentMon's family. One story is written in each dialect."""

import json
from dataclasses import dataclass

import pytest

pytestmark = pytest.mark.sanitized

PERIOD = 20
IN_PRESENT = 2


@dataclass
class Frame:
    call: float  # of Present, in ms
    shown: float | None
    gpu: float = 9
    gpu_end: float = 5  # after the call


def story():
    """The GPU's long frame 50 makes the present after next late. Then the compositor holds 120 up, and drops five."""
    frames = [Frame(1000 + PERIOD * index + 40 * (index >= 52), None) for index in range(200)]
    for index, frame in enumerate(frames):
        frame.shown = None if 120 <= index < 125 else frame.call + 10 + 40 * (index in (50, 51))
    frames[50].gpu, frames[50].gpu_end = 50, 46
    return frames


def cells_of(frames):
    """Every column of any dialect, for each frame but the first and the last."""
    for index, frame in enumerate(frames[1:-1], 1):
        interval = frame.call - frames[index - 1].call
        busy = interval - IN_PRESENT
        before = next(other.shown for other in reversed(frames[:index]) if other.shown)
        after = next(other.shown for other in frames[index + 1 :] if other.shown)
        yield {
            **{"Application": "game.exe", "GPU": "x", "CPU": "y", "Resolution": "1x1", "Dropped": int(not frame.shown)},
            **dict.fromkeys(["MsBetweenPresents", "FrameTime"], interval),
            **dict.fromkeys(["MsInPresentAPI", "CPUWait"], IN_PRESENT),
            **dict.fromkeys(["MsUntilRenderComplete", "MsRenderPresentLatency"], frame.gpu_end),
            **dict.fromkeys(["msGPUActive", "GPUBusy", "MsGPUBusy", "GPUTime", "GpuActive"], frame.gpu),
            "GPULatency": busy + frame.gpu_end - frame.gpu,
            "MsUntilDisplayed": frame.shown and frame.shown - frame.call,
            "DisplayLatency": frame.shown and frame.shown - frame.call + busy,
            "MsBetweenDisplayChange": frame.shown and frame.shown - before,
            "DisplayedTime": frame.shown and after - frame.shown,
        }


COMMON = "Application MsBetweenPresents MsInPresentAPI MsUntilDisplayed MsBetweenDisplayChange"
DIALECTS = {
    "PresentMon 1": f"{COMMON} Dropped MsUntilRenderComplete msGPUActive",
    "PresentMon 2.0": "Application FrameTime CPUWait GPULatency GPUTime GPUBusy DisplayLatency DisplayedTime",
    "PresentMon 2.4": f"{COMMON} MsRenderPresentLatency MsGPUBusy",
    "FrameView": f"{COMMON} GPU CPU Resolution Dropped MsRenderPresentLatency",
    "CapFrameX": f"{COMMON} Dropped MsUntilRenderComplete GpuActive",
    "trimmed": "Application MsBetweenPresents MsBetweenDisplayChange",
}


def write(work, dialect, rows):
    names = DIALECTS[dialect].split()
    if dialect == "CapFrameX":
        data = {name: [bool(row[name]) if name == "Dropped" else row[name] or 0 for row in rows] for name in names}
        text = json.dumps({"Runs": [{"CaptureData": data}]})
    else:
        absent = 0 if "Dropped" in names else "NA"
        lines = [names, *([absent if row[name] is None else row[name] for name in names] for row in rows)]
        text = "".join(",".join(map(str, line)) + "\n" for line in lines)
    (work.folder / "log").write_text(text)
    return work.report(path="log")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_tells_the_same_story(work, dialect):
    report = write(work, dialect, list(cells_of(story())))
    (stream,) = report["streams"]
    display = stream["display"]
    assert (stream["frames"], display["shown"], display["discarded"], display["refresh_hz"]) == (198, 193, 5, None)
    assert (display["worst_ms"], display["held"]) == (120, 2)
    latency = display["timing_ms"]["latency"]
    assert latency is None if dialect == "trimmed" else (round(latency["p50"]), latency["max"]) == (10, 50)
    (finding,) = report["findings"]
    assert finding["kind"] == "screen" and "stood still 2 times, at worst for 120 ms" in finding["text"]
    assert ("the GPU had not finished the picture in 1 of them" in finding["text"]) == (dialect != "trimmed")

    (hitch,) = stream["hitches"]
    has_gpu = dialect not in ("FrameView", "trimmed")
    assert hitch["cause"] is None
    assert hitch["gpu_reason"] == ({"gpu_ns": 50_000_000, "gpu_usual_ns": 9_000_000} if has_gpu else None)
    assert (stream["timing_ms"]["gpu"] or {}).get("max") == (50 if has_gpu else None)
    assert ("the GPU took 50 ms, against 9.0 ms usually" in work.judder("report", "log").stdout) == has_gpu


def test_a_hitch_with_the_usual_gpu_time_is_not_the_gpus(work):
    frames = story()
    frames[50].gpu = 12
    (hitch,) = write(work, "PresentMon 1", list(cells_of(frames)))["streams"][0]["hitches"]
    assert hitch["gpu_reason"] is None
    assert "GPU explains none of the 1 hitch" in work.judder("report", "log").stdout


def test_nothing_is_claimed_across_missing_rows_or_with_no_picture_shown(work):
    rows = list(cells_of(story()))
    display = write(work, "PresentMon 1", [row for row in rows if not row["Dropped"]][60:])["streams"][0]["display"]
    assert (display["worst_ms"], display["held"], display["discarded"]) == (PERIOD, 0, 0)
    untracked = [{**row, "Dropped": 1} for row in rows]
    assert write(work, "PresentMon 1", untracked)["streams"][0]["display"] is None
