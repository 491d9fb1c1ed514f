"""A game is recorded in a real bubblewrap sandbox, which gets no more from judder than that takes."""

import pytest
from harness import unprivileged
from sandboxes import SHORT, assert_is_explained, in_bubblewrap, need_bubblewrap, note_kinds


@pytest.fixture(autouse=True)
def has_bubblewrap():
    need_bubblewrap(**unprivileged())


def test_own_ids_paths_and_environment(work, sandbox_game):
    sandbox = in_bubblewrap(sandbox_game, "--unshare-all", "--clearenv", "--setenv", "FRAMES", SHORT["FRAMES"])
    assert work.record(*sandbox, "/app/game", flags=["--quiet"], **unprivileged()).stderr == ""
    assert_is_explained(work)


def test_gains_only_the_agent_and_a_folder_of_the_run(work, sandbox_game):
    def mounts(run):
        lines = run(*in_bubblewrap(sandbox_game), "cat", "/proc/self/mountinfo", **unprivileged()).stdout.splitlines()
        return {line.split()[4]: line.split()[5][:2] for line in lines}

    bare, recorded = mounts(work.run), mounts(work.record)
    folder, agent, settings = added = sorted(recorded.keys() - bare.keys())
    assert [recorded[path] for path in added] == ["rw", "ro", "ro"]
    assert folder.startswith("/dev/shm/judder-run-") and folder.endswith("-sandbox")
    assert (agent, settings) == (folder + "-agent", folder + "/settings")
    assert {path: recorded[path] for path in bare} == bare


def test_a_long_variable_does_not_keep_the_agent_out(work, sandbox_game):
    """NixOS lists a folder for each package."""
    folders = ":".join(f"/nix/store/{number:032}/share" for number in range(400))
    command = [*in_bubblewrap(sandbox_game), "printenv", "XDG_DATA_DIRS"]
    result = work.record(*command, flags=["--quiet"], env={"XDG_DATA_DIRS": folders}, **unprivileged())
    assert result.stderr == ""
    assert result.stdout.startswith(folders + ":/dev/shm/") and result.stdout.endswith("-sandbox-agent\n")


def test_access_can_be_refused(work, sandbox_game):
    command = [
        *in_bubblewrap(sandbox_game),
        "sh",
        "-c",
        "ls -A /dev/shm; env | grep -i '^ld_preload\\|^judder_session'; true",
    ]
    result = work.record(*command, flags=["--no-sandbox-access"], **unprivileged())
    assert result.stdout == ""
    assert "sh was not recorded: it ran in a sandbox" in result.stderr
    assert note_kinds(work) == {"sandbox_refused"}
