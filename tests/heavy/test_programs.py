"""Counts the presents of real programs, and of small ones on real libraries."""

import csv
import re
import statistics
import subprocess

import pytest
from harness import ROOT

PYGAME = """
import pygame
pygame.display.init()
pygame.display.set_mode((64, 64), {flags})
for _ in range(50):
    pygame.display.{call}
"""

LOVE = """
local frames = 0
function love.draw()
    frames = frames + 1
    if frames == 50 then love.event.quit() end
end
"""


def streams_of(work):
    """Each stream's source and its number of presents."""
    return [(stream["source"], stream["frames"] + 1) for stream in work.report()["streams"]]


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """A film of 50 frames."""
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    source = "testsrc=size=160x120:rate=25:duration=2"
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-f", "lavfi", "-i", source, path], check=True)
    return path


@pytest.fixture(scope="session")
def sdl3():
    """The folder that holds SDL3, which Debian 12 lacks."""
    folder = subprocess.check_output([ROOT / "scripts" / "conda", "sdl3", "sdl3"], text=True).strip()
    return f"{folder}/lib"


@pytest.mark.parametrize(("program", "display"), [("vkcube", "x11"), ("vkcube-wayland", "wayland")])
def test_vkcube(work, request, program, display):
    work.record(program, "--c", 100, "--width", 160, "--height", 120, env=request.getfixturevalue(display))
    assert streams_of(work) == [("Vulkan", 100)]


@pytest.mark.parametrize(
    "change",
    [
        "VK_LAYER_PATH=/usr/share/vulkan/explicit_layer.d",
        "-u XDG_DATA_DIRS VK_LAYER_PATH=/nowhere",
        "VK_IMPLICIT_LAYER_PATH=/nowhere",
        "VK_LOADER_LAYERS_DISABLE=~implicit~",
    ],
)
def test_a_launcher_changes_where_vulkan_finds_layers(work, x11, change):
    work.record("env", *change.split(), "vkcube", "--c", 10, "--width", 160, "--height", 120, env=x11)
    assert streams_of(work) == [("Vulkan", 10)]


@pytest.mark.parametrize(("program", "source"), [("glmark2", "GLX"), ("glmark2-es2", "EGL")])
def test_glmark2(work, x11, program, source):
    work.record(program, "-s", "160x120", "-b", "build:nframes=50", "-b", "texture:nframes=50", env=x11)
    assert streams_of(work) == [(source, 100)]
    # The second scene's shaders are made between two presents.
    totals = work.report()["streams"][0]["totals"]
    assert set(totals["op_bytes"]) | set(totals["op_frames"]) | set(totals["op_freezes"]) == {"shader", "pipeline"}


def test_opengl_on_vulkan_is_counted_once(work, x11):
    zink = {**x11, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}
    assert "zink" in work.record("glmark2", "-s", "160x120", "-b", "build:nframes=50", env=zink).stdout
    assert streams_of(work) == [("GLX", 50)]


def record_until(work, text, times, program, env):
    """Records a program that never ends, until it has printed some text so many times. Returns all it printed."""
    command = [work.executable, "run", "-q", "-o", "run.judder", "--", *program.split()]
    printed = ""
    with work.start(*command, env=env, stderr=subprocess.STDOUT) as judder:
        while printed.count(text) < times:
            line = judder.stdout.readline()
            assert line, printed
            printed += line
        judder.terminate()
        printed += judder.stdout.read()
        judder.wait(timeout=60)
    return printed


def test_glxgears(work, x11):
    printed = record_until(work, "frames in", 1, "glxgears -geometry 64x64", env=x11)
    [(source, presents)] = streams_of(work)
    assert source == "GLX"
    # It says how many frames it drew in 5 s, and is ended well before it has drawn as many again.
    drawn = int(re.search(r"(\d+) frames in", printed)[1])
    assert drawn <= presents < 2 * drawn


@pytest.mark.parametrize(("program", "source"), [("weston-simple-egl", "EGL"), ("weston-simple-shm", "Wayland")])
def test_weston_clients(work, wayland, program, source):
    # libwayland logs each request just before it is sent.
    printed = record_until(work, ".attach(wl_buffer", 30, program, env={**wayland, "WAYLAND_DEBUG": "client"})
    assert streams_of(work) == [(source, pytest.approx(printed.count(".attach(wl_buffer"), abs=1))]


@pytest.mark.parametrize(
    ("flags", "call"),
    [("0", "flip()"), ("0", "update([(0, 0, 8, 8)])"), ("pygame.SCALED", "flip()"), ("pygame.OPENGL", "flip()")],
)
def test_pygame(work, x11, flags, call):
    work.record("/usr/bin/python3", "-c", PYGAME.format(flags=flags, call=call), env=x11)
    assert streams_of(work) == [("SDL", 51)]  # set_mode presents too


def test_love(work, x11):
    (work.folder / "main.lua").write_text(LOVE)
    (work.folder / "conf.lua").write_text("function love.conf(t) t.window.width = 160 t.modules.audio = false end")
    work.record("love", work.folder, env=x11)
    assert streams_of(work) == [("SDL", 50)]


@pytest.mark.parametrize(
    ("player", "source"),
    [
        ("ffplay -autoexit -an -noframedrop", "SDL"),
        ("mpv --no-config --ao=null --framedrop=no --vo=gpu --gpu-sw --gpu-dumb-mode=yes", "EGL"),
        ("mpv --no-config --ao=null --framedrop=no --vo=x11", "X11"),
    ],
)
def test_video_players(work, x11, clip, player, source):
    work.record(*player.split(), clip, env=x11)
    # A player draws a picture again when its window is exposed, and may end before it shows the last.
    assert streams_of(work) == [(source, pytest.approx(51, abs=3))]


def test_sdl3(work, x11, sdl3):
    program = work.build("graphics/sdl3.c", f"-L{sdl3}", "-lSDL3", f"-Wl,-rpath,{sdl3}")
    work.record(program, env=x11)
    assert streams_of(work) == [("SDL", 30), ("SDL", 10)]


@pytest.mark.parametrize("source", ["GLX", "EGL"])
def test_two_windows_of_which_one_is_made_anew(work, x11, source):
    work.record(work.build("graphics/windows.c", "-lGL", "-lEGL", "-lX11"), source.lower(), env=x11)
    assert streams_of(work) == [(source, 30), (source, 15)]


def test_an_image_on_a_pixmap_is_no_frame(work, x11):
    work.record(work.build("graphics/images.c", "-lX11"), env=x11)
    assert streams_of(work) == [("X11", 30)]


def test_the_pieces_of_a_picture_are_one_frame(work, x11):
    slow_pictures = int(work.record(work.build("graphics/pieces.c", "-lX11"), env=x11).stdout)
    ((source, presents),) = streams_of(work)
    assert source == "X11" and 40 <= presents <= 40 + 4 * slow_pictures


def test_frame_at_an_audio_write(work):
    work.record(work.build("graphics/audio.c", "-lasound"), flags=["--frame-at", "snd_pcm_writei"])
    assert work.frame_counts() == [50 - 1]


def test_frame_times_agree_with_mangohud(work, x11):
    program = work.build("graphics/windows.c", "-lGL", "-lEGL", "-lX11")
    settings = f"output_folder={work.folder},autostart_log=1,log_duration=2,log_interval=0"
    work.record("mangohud", program, "uneven", env={**x11, "MANGOHUD_CONFIG": settings})
    assert streams_of(work) == [("GLX", 80)]

    [log] = [path for path in work.folder.glob("*.csv") if not path.stem.endswith("summary")]
    theirs_ms = [int(row["frametime"]) / 1e3 for row in csv.DictReader(log.read_text().splitlines()[2:])]
    frames = [work.report("--frame", number)["streams"][0]["frame"] for number in range(1, 80)]
    ours_ms = [(frame["end_ns"] - frame["start_ns"]) / 1e6 for frame in frames]
    assert len(theirs_ms) >= 10

    # The log covers a part of the run, and does not say which. MangoHud stamps a frame before the swap and judder
    # after it, so they differ by as much as swaps do. Frames that are not the same differ by over 30 ms.
    difference_ms = min(
        statistics.median(abs(ours - theirs) for ours, theirs in zip(ours_ms[first:], theirs_ms, strict=False))
        for first in range(len(ours_ms) - len(theirs_ms) + 2)
    )
    print(f"{len(theirs_ms)} frames differ by a median of {difference_ms:.3f} ms")
    assert difference_ms < 8
