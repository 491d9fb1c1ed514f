"""A pygame program that knows nothing of judder has its hitches explained, with Python's names."""

from harness import PROGRAMS, hitch_at, kind_fits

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
    hitches = {name: figures for name, *figures in map(str.split, result.stdout.splitlines()[-len(EXPECTED) :])}
    for name, (kind, thread, function, wait) in EXPECTED.items():
        start_ns, run_delay_ns = map(int, hitches[name])
        cause = hitch_at(stream, start_ns)["cause"]
        assert cause["thread"] == thread and kind_fits(cause, kind, run_delay_ns, 60e6), cause
        assert [step["wait"] for step in cause["via"]] == ([wait] if wait else []), cause
        assert cause["kind"] == "preempted" or function in cause["stack"], cause
