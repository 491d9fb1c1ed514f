"""What must be said of the scenes of tests/programs/windows/waits.c, under any Wine."""

LIBRARIES = ("-lopengl32", "-lgdi32", "-ld3d9", "-ld3d11")

# Each scene that has a worker, and how the game waits for it.
WAITS = {
    **dict.fromkeys(
        ["event", "semaphore", "mutex", "any", "all", "retry", "copy", "exit", "message"], "windows object"
    ),
    "section": "critical section",
    "srw": "srw lock",
    "condition": "condition",
}


def causes_in(stream, function):
    """The causes of the hitches that have the function on their stacks. On a busy machine one may come second."""
    causes = [cause for hitch in stream["hitches"] for cause in (hitch["cause"], *hitch["other_causes"])]
    return [cause for cause in causes if function in cause["stack"]]


def cause_in(stream, function):
    causes = causes_in(stream, function)
    assert causes, f"{function} is in none of {[cause['text'] for cause in stream['causes']]}"
    return max(causes, key=lambda cause: cause["excess_ns"])


def check_worker(stream, scene, inferred=False):
    """The path must lead from the game's thread to the scene's worker."""
    cause = cause_in(stream, f"stall_{scene}")
    assert (cause["kind"], cause["thread"]) == ("sleep", f"Background Worker {scene}")
    step = cause["via"][-1]
    assert (step["thread"], step["wait"], step["inferred"]) == ("GameThread", WAITS[scene], inferred), cause["via"]


def check_render_thread(stream, presenter, has_server=True):
    """For the scenes `sleep event section`. The path begins on the layer's thread, and the sentence at the game's."""
    cause = cause_in(stream, "stall_itself")
    assert (cause["thread"], cause["via"][0]["thread"]) == ("GameThread", presenter)
    check_worker(stream, "event", inferred=not has_server)
    check_worker(stream, "section")
    texts = [cause["text"] for cause in stream["causes"]]
    assert any(text.startswith("GameThread slept in Sleep < stall_itself") for text in texts), texts
