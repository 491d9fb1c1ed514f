"""Waits through esync, fsync and ntsync, which no packaged Wine has, on the stand-ins of tests/programs/wine."""

import pytest

# As in game.c.
FIRST_FRAME, FRAMES_APART = 20, 5
SCENES = ["event", "semaphore", "mutex", "any", "all", "copy", "message", "innocent"]
GAME = "A Game With A Long Name.exe"


@pytest.mark.parametrize("way", ["esync", "fsync", "ntsync"])
def test_a_wait_leads_to_the_thread_that_ended_it(work, way):
    here = [f"-L{work.folder}", f"-Wl,-rpath,{work.folder}"]
    work.build("wine/ntsync.c", "-shared", "-fPIC", name="libntsync.so")
    work.build("wine/ntdll.c", "-shared", "-fPIC", name="ntdll.so")
    work.build("wine/wineserver.c", *here, "-lntsync")
    game = work.build("wine/game.c", *here, "-l:ntdll.so", "-Wl,--no-as-needed", "-lntsync", packages=["judder"])
    work.record(game, way)
    report = work.report()
    [stream] = report["streams"]
    assert (stream["name"], report["notes"]) == (GAME, [])

    hitches = {hitch["frame"]: hitch for hitch in stream["hitches"]}
    for index, scene in enumerate(SCENES):
        hitch = hitches[FIRST_FRAME + index * FRAMES_APART]
        slept = max((step for step in hitch["path"] if step["kind"] == "sleep"), key=lambda step: step["ns"])
        # ntsync's releases through another descriptor are only hints, and a waiter that is slow to run outlives them.
        is_hinted = way == "ntsync" and scene in ("copy", "message")
        if is_hinted and hitch["cause"]["kind"] == "unknown":
            continue
        assert slept["thread"] == (GAME if scene == "innocent" else scene), hitch
        if hitch["cause"]["kind"] == "sleep" and scene != "innocent":
            [step] = hitch["cause"]["via"]
            assert (step["thread"], step["wait"], step["inferred"]) == (GAME, "windows object", is_hinted), scene
