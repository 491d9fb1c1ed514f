"""Records tests/programs/outside.c beside the processes that hold it up."""

import os

from harness import hitch_at, unprivileged


def play(work, *scenes, env=None, before=()):
    """Returns each scene's name with its cause, in order."""
    program = work.folder / "outside"
    if not program.exists():
        work.build("outside.c", packages=["judder"])
    recording = [work.executable, "run", "-q", "--stall", "0", "--refresh", "50", "-o", "run.judder", "--"]
    user = {} if before else unprivileged()
    done = work.run(program, "stage", *recording, *before, program, "play", *scenes, env=env, **user)
    (stream,) = work.report()["streams"]
    printed = [line.split() for line in done.stderr.splitlines() if not line.startswith("judder")]
    return [(name, hitch_at(stream, int(ns))["cause"]) for name, ns in printed]


def last_cpu():
    return max(os.sched_getaffinity(0))
