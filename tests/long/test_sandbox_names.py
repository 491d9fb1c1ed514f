"""A sandbox's mounts come after its first process and go with its last, and no run may lose names to either."""

import pytest
from sandboxes import in_bubblewrap, need_bubblewrap, sampled_functions


@pytest.mark.parametrize("options", [[], ["--unshare-pid", "--clearenv"]], ids=str)
def test_names_are_never_lost(work, sandbox_game, options):
    need_bubblewrap()
    for _ in range(25):
        work.record(*in_bubblewrap(sandbox_game, *options), "--setenv", "FRAMES", 20, "/app/game")
        assert {"unpack_room", "load_rooms"} <= sampled_functions(work)
