#!/usr/bin/env python3
"""Tests judder's predictions: records each scene, and then again without each of its causes. See docs/fixes.md."""

import argparse
import json
import os
import pathlib
import subprocess
import sys
import tempfile
from typing import Any

SCENES = {
    "serial": ["find_paths", "read_disc", "save_game"],
    "capped": ["find_paths", "read_disc"],
    "uncapped": ["save_game", "read_disc"],
    "masked": ["bake_light", "read_disc"],
    "unawaited": ["build_mesh", "read_disc"],
    "fork_join": ["build_mesh", "look_up_score", "save_game"],
    "locked": ["compact_table", "read_disc"],
    "pipelined": ["build_mesh", "read_disc"],
    "served": ["look_up_score", "find_paths"],
}


def record(build: pathlib.Path, *words: str) -> Any:
    """The JSON of the scene's stream."""
    judder = build / "bin" / "judder"
    with tempfile.TemporaryDirectory(prefix="judder-fixes-") as folder:
        path = pathlib.Path(folder) / "run.judder"
        program = build / "bin" / "bench_fixes"
        environment = {**os.environ, "JUDDER_PERF": "0"}
        subprocess.run(
            [str(judder), "run", "-q", "-o", str(path), "--", str(program), *words], check=True, env=environment
        )
        printed = subprocess.run([str(judder), "report", "--json", str(path)], check=True, capture_output=True).stdout
    return json.loads(printed)["streams"][0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", help=f"any of {', '.join(SCENES)}; by default, all")
    parser.add_argument("--build", type=pathlib.Path, default=pathlib.Path(__file__).resolve().parents[2] / "build")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - set(SCENES):
        parser.error(f"there is no scene {unknown.pop()}")

    print("| Scene | Late | Without | Its row's frames | Predicted late | Really late |\n|---|---|---|---|---|---|")
    trials = hits = plain_hits = 0
    for scene in arguments.scenes or SCENES:
        stream = record(arguments.build, scene)
        late = stream["totals"]["late_frames"]
        for cause in SCENES[scene]:
            rows = [row for row in stream["causes"] if cause in row["text"] and row["if_fixed"]]
            frames = sum(row["frames"] for row in rows)
            predicted = late - sum(late - row["if_fixed"]["late_frames_left"] for row in rows)
            real = record(arguments.build, scene, cause)["totals"]["late_frames"]
            tolerance = max(2, real / 10)
            is_hit = abs(predicted - real) <= tolerance
            trials += 1
            hits += is_hit
            plain_hits += abs(late - frames - real) <= tolerance
            verdict = "" if is_hit else " MISSED"
            print(f"| `{scene}` | {late} | `{cause}` | {frames} | {predicted} | {real}{verdict} |", flush=True)
    print(f"\n{hits} of {trials} predictions are within 10% or two frames.")
    print(f"Subtracting each row's frames would get {plain_hits} of them.")
    return hits < trials


if __name__ == "__main__":
    sys.exit(main())
