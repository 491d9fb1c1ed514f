"""Real programs for minutes each, on an idle machine and a loaded one. `pytest -s` shows the figures."""

import contextlib
import os
import subprocess
import time

import pytest
from harness import hitch_at, kind_fits

SECONDS = int(os.environ.get("REAL_USE_SECONDS", "120"))

LOVE_GAME = """
local dots = {}
function love.update(step)
    for _ = 1, 200 do dots[#dots % 4000 + 1] = {math.random(160), math.random(120)} end
end
function love.draw() love.graphics.points(dots) end
"""

# The display, the command, and a function that it calls once a frame.
PROGRAMS = {
    "doom": ("x11", "chocolate-doom -iwad freedoom1.wad -nosound -nogui -window -geometry 320x240", "SDL_RenderClear"),
    "ffplay": ("x11", "ffplay -an -v error -loop 0 clip.mp4", "SDL_RenderClear"),
    "mpv": ("x11", "mpv --no-config --really-quiet --ao=null --vo=x11 --loop clip.mp4", "XPending"),
    "love": ("x11", "love .", "SDL_PollEvent"),
    "glxgears": ("x11", "glxgears -geometry 160x120", "glClear"),
    "weston": ("wayland", "weston-simple-egl", "glClear"),
}

# The kind of cause, its thread if that is not the presenter, and its function.
PROVOKED = {
    "sleep": ("sleep", None, "take_a_nap"),
    "cpu": ("cpu", None, "plan_routes"),
    "mutex": ("cpu", "loader", "load_level"),
}


@contextlib.contextmanager
def busy_loops(work, count):
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(work.start("sh", "-c", "while :; do :; done"))
        yield


def is_named_rightly(hitch, name, run_delay_ns):
    """A thread that is kept from its CPU for longer than it runs has that for its cause."""
    kind, thread, function = PROVOKED[name]
    cause = hitch["cause"]
    return (
        kind_fits(cause, kind, run_delay_ns, 150e6) and thread in (None, cause["thread"]) and function in cause["stack"]
    )


@pytest.mark.parametrize("load", ["idle", "loaded"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_little_is_unknown_and_provoked_hitches_are_named(work, request, name, load):
    display, command, hook = PROGRAMS[name]
    (work.folder / "main.lua").write_text(LOVE_GAME)
    (work.folder / "conf.lua").write_text("function love.conf(t) t.window.width = 160 t.window.height = 120 end")
    if "clip" in command:
        work.run("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=size=320x240:rate=30:duration=45", "clip.mp4")
    library = work.build("graphics/provoke_often.c", "-shared", "-fPIC", f"-DHOOK={hook}", name="provoke.so")
    environment = {**request.getfixturevalue(display), "LD_PRELOAD": str(library), "ALSOFT_DRIVERS": "null"}
    recording = [work.executable, "run", "-q", "-o", "run.judder", "--", *command.split()]
    with (
        busy_loops(work, 2 * os.cpu_count() if load == "loaded" else 0),
        work.start(*recording, env=environment, stderr=subprocess.DEVNULL) as judder,
    ):
        time.sleep(SECONDS)
        judder.terminate()
        printed = judder.communicate(timeout=60)[0]
    if folder := os.environ.get("REAL_USE_KEEP"):
        work.run("cp", "run.judder", f"{folder}/{name}-{load}.judder")

    stream = work.report()["streams"][0]
    provoked = [words[1:] for words in map(str.split, printed.splitlines()) if words[:1] == ["hitch"]][:-1]
    delays = dict(words[1:] for words in map(str.split, printed.splitlines()) if words[:1] == ["run_delay"])
    hitches = [(hitch_at(stream, int(ns)), kind, int(delays[ns])) for kind, ns in provoked]
    wrong = [
        (kind, hitch and hitch["cause"])
        for hitch, kind, delay_ns in hitches
        if not (hitch and is_named_rightly(hitch, kind, delay_ns))
    ]
    own = [hitch for hitch in stream["hitches"] if all(hitch is not other for other, *_ in hitches)]
    lost_ns = sum(hitch["lost_ns"] for hitch in stream["hitches"])
    unknown_ns = sum(hitch["lost_ns"] for hitch in stream["hitches"] if hitch["cause"]["kind"] == "unknown")
    print(
        f"\n{name}, {load}: {stream['frames']} frames, {stream['pacing']} {stream['refresh_hz']}; "
        f"{len(hitches) - len(wrong)} of {len(hitches)} provoked named; {len(own)} other hitches lost "
        f"{sum(hitch['lost_ns'] for hitch in own) / 1e6:.0f} ms; unknown {unknown_ns / 1e6:.0f} ms, "
        f"{100 * unknown_ns / lost_ns:.1f}% of all"
    )
    assert len(hitches) >= SECONDS // 12 and not wrong
    assert unknown_ns < 0.05 * lost_ns
