"""Which calls count as presents, against a mock driver."""

import pathlib
import sys

import pytest
from harness import hitch_at

PRESENTS = 20  # as in scenes.c
BINDINGS = {"lazy": ["-Wl,-z,lazy"], "now": ["-Wl,-z,now"], "no-plt": ["-fno-plt"], "no-pie": ["-fno-pie", "-no-pie"]}


def build_scenes(work, *flags, name=None):
    work.build("graphics/mock.c", "-shared", "-fPIC", name="libmock.so")
    return work.build("graphics/scenes.c", *flags, f"-L{work.folder}", "-lmock", "-Wl,-rpath,$ORIGIN", name=name)


def streams_of(work):
    report = work.report()
    assert report["losses"] == {}
    return [(stream["source"], stream["frames"] + 1) for stream in report["streams"]]


def named_hitches(stream, printed):
    return {name: hitch_at(stream, int(ns)) for name, ns in map(str.split, printed.splitlines())}


@pytest.mark.parametrize("binding", BINDINGS)
def test_every_route_to_a_present(work, binding):
    scenes = build_scenes(work, *BINDINGS[binding])
    routes = {"linked": "GLX", "by_table": "EGL", "by_dlsym": "EGL", "by_glx_lookup": "GLX", "by_egl_lookup": "EGL"}
    for scene, source in routes.items():
        work.record(scenes, scene)
        assert streams_of(work) == [(source, PRESENTS)], scene


@pytest.mark.parametrize("flags", [[], ["-fno-plt"], ["-fno-plt", "-nostartfiles"]], ids=" ".join)
def test_driver_loaded_late_and_privately(work, flags):
    plugin = build_scenes(work, "-shared", "-fPIC", *flags, name="scenes.so")
    work.record(work.build("graphics/host.c"), 1, plugin, "linked")
    assert streams_of(work) == [("GLX", PRESENTS)]


def test_driver_loaded_many_times(work):
    plugin = build_scenes(work, "-shared", "-fPIC", name="scenes.so")
    work.record(work.build("graphics/host.c"), 40, plugin, "by_egl_lookup")
    assert streams_of(work) == [("EGL", 40 * PRESENTS)]


def test_hooks_where_code_may_not_be_made_writable(work):
    deny = work.build("deny_write_execute.c")
    if work.run(deny, "true", status=None).returncode:
        pytest.skip("PR_SET_MDWE needs Linux 6.3")
    scenes = build_scenes(work)
    work.build("graphics/mock.c", "-shared", "-fPIC", "-Wl,-z,noseparate-code", name="libmock.so")
    work.record(deny, scenes, "by_dlsym")
    assert streams_of(work) == [("EGL", PRESENTS)]


def test_a_driver_beyond_the_table_of_libraries(work):
    plugin = build_scenes(work, "-shared", "-fPIC", name="scenes.so")
    filler = work.build("plugin.c", "-shared", "-fPIC").read_bytes()
    names = [f"./{number}.so" for number in range(1100)]
    for name in names:
        (work.folder / name).write_bytes(filler)
    script = "import ctypes, sys; [ctypes.CDLL(name) for name in sys.argv[2:]]; ctypes.CDLL(sys.argv[1]).main(2, WORDS)"
    script = script.replace("WORDS", "(ctypes.c_char_p * 2)(b'', b'linked')")
    result = work.record(sys.executable, "-c", script, plugin, *names)
    assert "beyond the 1,024 that judder lists" in result.stderr and work.frame_counts() == [PRESENTS - 1]
    losses = work.report()["losses"]
    assert list(losses) == ["modules"] and 1100 - 1024 < losses["modules"] < 1100 - 1024 + 40


@pytest.mark.parametrize(
    ("scene", "streams"),
    [
        ("nested", [("SDL", PRESENTS)]),
        ("two_windows", [("EGL", PRESENTS), ("EGL", PRESENTS // 2)]),
        ("remade_glx", [("GLX", PRESENTS)]),
        ("remade_egl", [("EGL", PRESENTS)]),
        ("failing_egl", [("EGL", PRESENTS)]),
        ("commits", [("Wayland", PRESENTS)]),
        ("decorated", [("EGL", PRESENTS)]),
    ],
)
def test_streams(work, scene, streams):
    work.record(build_scenes(work), scene)
    assert streams_of(work) == streams


def test_time_blocked_in_the_driver_is_not_work(work):
    printed = work.record(build_scenes(work), "blocked").stdout
    [stream] = work.report()["streams"]
    kinds = {name: hitch["cause"]["kind"] for name, hitch in named_hitches(stream, printed).items()}
    assert kinds == dict.fromkeys(["swap", "simulated-vsync", "finish", "fence"], "present")


def test_compiling_tags_its_frame(work):
    printed = work.record(build_scenes(work), "compiling").stdout
    [stream] = work.report()["streams"]
    ops = {name: list(hitch["ops"]) for name, hitch in named_hitches(stream, printed).items()}
    assert ops == {"shader": ["shader"], "pipeline": ["pipeline"]}


def test_vulkan_layer(work):
    printed = work.record(work.build("graphics/vulkan_chain.c")).stdout
    assert streams_of(work) == [("Vulkan", 153), ("Vulkan", 12)]
    hitches = named_hitches(work.report()["streams"][0], printed)
    for name, op in {"pipeline": "pipeline", "binary": "pipeline", "shader": "shader"}.items():
        assert list(hitches.pop(name)["ops"]) == [op]
    kinds = {name: hitch["cause"]["kind"] for name, hitch in hitches.items()}
    assert kinds == dict.fromkeys(["present", "acquire", "fence", "present_wait"], "present")


@pytest.mark.parametrize("binding", BINDINGS)
def test_frame_at_keeps_arguments_and_replaces_presents(work, binding):
    scenes = build_scenes(work, *BINDINGS[binding])
    expected = work.run(scenes, "controller").stdout
    # judder hooks the last two for other reasons as well.
    for symbol in ["control_step", "glFinish", "nanosleep"]:
        assert work.record(scenes, "controller", flags=["--frame-at", symbol]).stdout == expected
        assert work.frame_counts() == [PRESENTS - 1], symbol


@pytest.mark.parametrize(("feature", "lanes"), [("avx", 32), ("avx512f", 64)])
def test_frame_at_keeps_wide_vector_arguments(work, feature, lanes):
    if feature not in pathlib.Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this processor has no {feature}")
    library = work.build("wide_arguments.c", f"-m{feature}", "-DLIBRARY", "-shared", "-fPIC", name="libwide.so")
    program = work.build("wide_arguments.c", f"-m{feature}", library)
    # glibc's AVX-512 string functions leave the argument registers alone, and its AVX2 ones do not.
    done = work.record(
        program, flags=["--frame-at", "sum_vectors"], env={"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512VL"}
    )
    assert done.stdout == f"{lanes} of {lanes} lanes\n"
    assert "never called" not in done.stderr


def test_frame_at_an_extension(work):
    work.record(build_scenes(work), "by_egl_lookup", flags=["--frame-at", "eglSwapBuffersWithDamageKHR"])
    assert work.frame_counts() == [PRESENTS - 1]


@pytest.mark.parametrize("symbol", ["malloc", "memcpy", "strlen", "clock_gettime", "syscall", "dlsym", "stdout"])
def test_frame_at_a_foundation_of_libc_does_no_harm(work, symbol):
    scenes = build_scenes(work)
    assert (
        work.record(scenes, "controller", flags=["--frame-at", symbol]).stdout == work.run(scenes, "controller").stdout
    )


def test_frame_at_a_symbol_that_never_shows_up(work):
    summary = work.record(build_scenes(work), "controller", flags=["--frame-at", "control_stop"]).stderr
    for text in summary, work.judder("report", "run.judder", status=None).stdout:
        assert "control_stop" in text
        assert "nm -D" in text
