"""A pygame program that knows nothing of judder has its hitches explained, with Python's names."""

from harness import PROGRAMS, hitch_at

# The kind, the thread, the function, and the presenter's wait.
EXPECTED = {
    "free_level": ("pause", "python3", "free_level", None),
    "rename_player": ("cpu", "validator", "check_name", "interpreter lock"),
    "save_game": ("sleep", "python3", "save_game", None),
    "next_level": ("cpu", "loader", "build_level", "semaphore"),
}


def test_hitches_are_explained(work):
    result = work.record("/usr/bin/python3", PROGRAMS / "python" / "game.py", *EXPECTED, flags=["--refresh", "60"])
    (stream,) = work.report()["streams"]
    hitches = dict(line.split() for line in result.stdout.splitlines()[-len(EXPECTED) :])
    for name, (kind, thread, function, wait) in EXPECTED.items():
        cause = hitch_at(stream, int(hitches[name]))["cause"]
        # On a busy machine, the thread that has the work may lack a CPU for longer than it works.
        assert cause["thread"] == thread and cause["kind"] in (kind, "preempted"), cause
        assert [step["wait"] for step in cause["via"]] == ([wait] if wait else []), cause
        assert cause["kind"] == "preempted" or function in cause["stack"], cause
