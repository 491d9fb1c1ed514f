"""What a recording of programs/windows/stacks.cpp must show, under any Wine."""

import re

LIBRARIES = ["-lopengl32", "-lgdi32", "-static", "-fno-exceptions"]
FLAGS = ["--stall", "500ms"]


def profile(work, *flags):
    """The profile's stacks, outermost first and parted by semicolons."""
    return work.judder("export", "run.judder", "--format", "folded", *flags).stdout


def assert_has(stacks, *functions):
    """Each function is a pattern, and calls the next one directly."""
    assert re.search(rf"(^|;){';'.join(functions)}[; ]", stacks, re.M), f"no {functions} in\n{stacks}"


def assert_whole_stacks(work, crosses_callbacks=True):
    stacks = profile(work)
    callers = ["main", "move_window"] if crosses_callbacks else []
    assert_has(stacks, "main", "use_large_frame", "game::World::think", "count_sheep")
    assert_has(stacks, *callers, r"\w*SetWindowPos", "on_message", "count_sheep")
    assert_has(stacks, *callers, r"\w*SetWindowPos", "on_message", "read_save_file", "ReadFile")
    assert_has(stacks, "run_fiber", "count_sheep")
    assert_has(stacks, "main", "keep_segment_registers")
    assert not re.search("ReadFile;(Nt|Zw|ntdll)|CRTStartup;main", stacks), "Wine's layers are folded"

    # These stacks were read from outside, while the threads were blocked.
    blocked = "\n".join(
        ";".join(reversed(thread["stack"])) + " " for stall in work.report()["stalls"] for thread in stall["threads"]
    )
    assert_has(blocked, "main", "stand_still", "Sleep")
    assert_has(blocked, "await_orders", "WaitForSingleObject")
