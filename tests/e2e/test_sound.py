"""Sound with no server, through SDL's dummy driver. tests/heavy/test_sound_servers.py has the real servers."""

import json

from sounds import build_player, check_planted


def test_a_held_lock_gives_dropouts(work):
    stream, _ = check_planted(work, {}, "sdl2", "lock", "", "SDL audio")
    assert (stream["sound"]["quantum"], stream["sound"]["rate_hz"], stream["sound"]["xruns"]) == (512, 48000, None)


def test_no_sound_leaves_it_out(work):
    printed = work.record(build_player(work, "sdl2"), flags=["--no-sound"]).stdout
    assert json.loads(printed)["cycles"] >= 80
    assert [stream for stream in work.report()["streams"] if stream["kind"] == "sound"] == []
