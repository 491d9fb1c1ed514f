"""The collector goes on watching while the recorder waits for a program's files."""

from harness import wait_until


def test_frames_are_watched_while_opening_a_module_hangs(work):
    hangs = work.build("hangs.c", packages=["judder"])
    work.record(hangs, "unseen", output="quick.judder")

    # The shell has the slow library loaded, and starts the program only once the recorder hangs on that library.
    library = work.build("slow_disk.c", "-shared", "-fPIC")
    script = f"until [ -e hanging ]; do sleep 0.01; done; {hangs} unseen; : >ended"
    environment = {"LD_PRELOAD": str(library), "SLOW_FILE": str(library)}
    with work.start(work.executable, "run", "-o", "run.judder", "--", "sh", "-c", script, env=environment) as run:
        wait_until((work.folder / "ended").exists)
        (work.folder / "release").touch()
        assert run.wait() == 0

    assert work.frame_counts() == work.frame_counts("quick.judder")
    # No wrapper sees this wait, so its stack can only have been copied from outside while it lasted.
    hitch = max(work.report()["streams"][0]["hitches"], key=lambda hitch: hitch["lost_ns"])
    assert hitch["cause"]["stack"][0] == "unseen"
