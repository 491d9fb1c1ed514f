"""Names are found whatever a sandbox's mounts are, and whenever they come and go."""

import pytest
from harness import unprivileged
from sandboxes import SHORT, SYSTEM, assert_is_explained, in_bubblewrap, need_bubblewrap, sampled_functions


@pytest.fixture(autouse=True)
def has_bubblewrap():
    need_bubblewrap(**unprivileged())


@pytest.mark.parametrize(
    "layout",
    [
        "--ro-bind / /",
        "--ro-bind / / --dev /dev --remount-ro /dev --proc /proc --unshare-pid --as-pid-1",
        "--dev-bind / / --tmpfs //dev/./shm/ --unshare-user --uid 7",
        " ".join(SYSTEM) + " --ro-bind GAME GAME --setenv LD_LIBRARY_PATH GAME --remount-ro / --",
    ],
)
def test_layouts(work, sandbox_game, layout):
    options = layout.replace("GAME", str(sandbox_game.parent)).split()
    result = work.record("bwrap", *options, sandbox_game, flags=["--quiet"], env=SHORT, **unprivileged())
    assert result.stderr == ""
    assert_is_explained(work)


def test_a_sandbox_in_a_sandbox_with_perf(work, sandbox_game):
    inner = [
        "bwrap",
        *SYSTEM,
        "--dev",
        "/dev",
        "--proc",
        "/proc",
        "--ro-bind",
        "/app",
        "/inner",
        "--unshare-pid",
        "/inner/game",
    ]
    work.record(
        *in_bubblewrap(sandbox_game, "--unshare-pid", "--tmpfs", "/tmp"), *inner, env={"JUDDER_PERF": None, **SHORT}
    )
    assert_is_explained(work)


@pytest.mark.parametrize("options", [[], ["--unshare-pid", "--clearenv"]], ids=str)
def test_names_are_never_lost(work, sandbox_game, options):
    for _ in range(25):
        work.record(*in_bubblewrap(sandbox_game, *options), "--setenv", "FRAMES", 20, "/app/game")
        assert {"unpack_room", "load_rooms"} <= sampled_functions(work)
