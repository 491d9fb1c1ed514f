"""The agent goes on with the system calls that a program's restrictions still allow, and is never killed for one."""

import pytest
from sandboxes import FRAMES, SHORT, assert_is_explained, assert_was_watched, call_numbers, note_kinds, on_x86_64

pytestmark = on_x86_64


def play(work, game, *arguments, env=SHORT):
    status = work.record(game, *arguments, env=env, status=None).returncode
    if status == 77:
        pytest.skip("this kernel has no syscall user dispatch")
    assert status == 0


@pytest.mark.parametrize("arguments", ["proton", "dispatch", "proton system"])
def test_explains_as_with_no_restriction(work, sandbox_game, arguments):
    play(work, sandbox_game, *arguments.split())
    assert_is_explained(work)


def test_with_no_call_allowed_frames_are_counted_and_the_recorder_explains(work, sandbox_game):
    play(work, sandbox_game, "allow=" + call_numbers("nanosleep", "clock_nanosleep", "futex", "exit_group"))
    assert work.frame_counts() == [FRAMES]
    assert note_kinds(work) == {"sandboxed"}
    assert_was_watched(work)


def test_a_thread_whose_usage_cannot_be_read_writes_no_damaged_record(work, sandbox_game):
    play(work, sandbox_game, "deny=" + call_numbers("getrusage"), "fork")
    assert work.frame_counts() == [FRAMES]
    assert "corrupt" not in work.report()["losses"]


def test_says_that_a_child_under_an_unseen_filter_is_not_recorded(work, sandbox_game):
    play(work, sandbox_game, "deny=" + call_numbers("ftruncate"), "system", env={"FRAMES": "2", "UNSEEN": "1"})
    assert work.frame_counts() == []
    assert note_kinds(work) == {"filtered"}
