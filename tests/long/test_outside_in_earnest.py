"""Outside culprits where it takes many hitches to tell. These need an otherwise idle machine."""

import os
import pathlib
import tempfile

import pytest
from outside import last_cpu, play

# It writes for a moment every 2.5 s, and the game is late whenever it does.
BACKUP = """
while sleep 2.5; do
    touch busy
    timeout 0.4 dd if=/dev/zero of="$0" bs=4M count=200 oflag=direct,dsync status=none
    rm busy
done
"""
GAME = """
import os, time, judder
for frame in range(1500):
    time.sleep(0.06 if os.path.exists("busy") else 0)
    time.sleep(0.02 - time.monotonic() % 0.02)
    judder.frame()
"""


def test_a_busy_disk_is_found_with_its_user(work):
    with tempfile.TemporaryDirectory(dir=pathlib.Path.home()) as folder:
        if not os.major(os.stat(folder).st_dev):
            pytest.skip("the home folder is on no block device")
        (module,) = work.prefix.rglob("judder/__init__.py")
        with work.start("sh", "-c", BACKUP, f"{folder}/backup"):
            environment = {"PYTHONPATH": str(module.parent.parent)}
            work.record("/usr/bin/python3", "-c", GAME, flags=["--refresh", "50"], env=environment)
    (finding,) = [each for each in work.report()["findings"] if each.get("condition") == "busy disk"]
    assert "most of the I/O came from the process dd" in finding["text"]


@pytest.mark.parametrize("run", range(10))
def test_a_steady_load_is_not_blamed_for_the_programs_own_hitches(work, run):
    """Every other run leaves the load and the game to the scheduler."""
    place = ["taskset", "-c", last_cpu()] if run % 2 else []
    with work.start(*place, "sh", "-c", "while :; do :; done"):
        causes = play(work, *["work"] * 6, env={"CALM_FRAMES": "30", "PINNED": "1" if run % 2 else None})
    assert [(cause["kind"], cause["outsider"]) for _, cause in causes] == [("cpu", None)] * 6
    assert [each for each in work.report()["findings"] if each["kind"] == "machine"] == []
