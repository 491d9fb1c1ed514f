"""--gpu on Mesa's software drivers: the times are true, and the program notices nothing."""

import csv
import io
import json

import pytest

GPU = ["--gpu", "--refresh", "50", "--keep", "all"]
VALIDATED = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LOADER_DEBUG": "layer"}
LAVAPIPE = {"VK_LOADER_DRIVERS_SELECT": "lvp_*"}


def gpu_times_ms(work):
    rows = csv.DictReader(io.StringIO(work.judder("export", "--format", "csv", "-o", "-", "run.judder").stdout))
    return {int(row["frame"]): float(row["gpu_ms"]) for row in rows if row["gpu_ms"]}


def assert_valid(done):
    assert "VK_LAYER_KHRONOS_validation" in done.stderr
    assert "Validation" not in done.stdout


def test_opengl_state_stays_and_the_costly_draw_is_named(work, x11):
    program = work.build("graphics/gl_load.c", "-lGL", packages=["sdl2"])
    alone = work.run(program, 24, env=x11).stdout
    assert "errors 500 0 0, query 1 with 4096 samples, buffer 1 with 0" in alone
    assert work.record(program, 24, flags=GPU, env={**x11, "LP_NUM_THREADS": "2"}).stdout == alone
    times = gpu_times_ms(work)
    assert set(times) >= set(range(2, 22))
    hitch = work.report("--frame", 15)["streams"][0]["frame"]
    assert hitch["gpu_ns"] == pytest.approx(times[15] * 1e6, abs=1)
    assert 5e6 < hitch["gpu_ns"] <= hitch["end_ns"] - hitch["start_ns"]
    assert any(step["kind"] == "gpu" and "draw_smoke" in step["stack"] for step in hitch["steps"])


def test_vulkan_times_hold_the_programs_own_and_the_submit_is_named(work):
    program = work.build("graphics/vulkan_load.c", "-lvulkan", packages=["judder"])
    done = work.record(program, 24, flags=GPU, env={**VALIDATED, **LAVAPIPE})
    assert_valid(done)
    own_ms = [int(line) / 1e6 for line in done.stdout.split()]
    times = gpu_times_ms(work)
    assert set(times) == set(range(1, 24))
    assert all(time > own_ms[frame] * 0.99 - 0.2 for frame, time in times.items())
    frame = work.report("--frame", 15)["streams"][0]["frame"]
    assert times[15] * 1e6 <= frame["end_ns"] - frame["start_ns"]
    assert any(step["kind"] == "gpu" and "submit_particles" in step["stack"] for step in frame["steps"])

    gate = json.loads(work.judder("report", "run.judder", "--json", "--max-gpu-ms", 0.5, status=1).stdout)["gate"]
    assert gate["reason"] == "gpu"


def test_vkcube_is_valid(work, x11):
    cube = ["vkcube", "--c", 130, "--width", 64, "--height", 64]
    assert_valid(work.record(*cube, flags=GPU, env={**x11, **VALIDATED}))
    assert set(gpu_times_ms(work)) == set(range(1, 130))
    compared = json.loads(work.judder("compare", "--json", "run.judder", "run.judder", status=None).stdout)
    [pair] = compared["streams"]
    median = work.report()["streams"][0]["timing_ms"]["gpu"]["p50"]
    assert pair["not_compared"] or pair["gpu"]["p50_ms"]["new"]["value"] == pytest.approx(median)


def pictures_of(work, x11, *command):
    """A hash of each picture that the program puts on its window."""
    spy = work.build("graphics/hash_images.c", "-shared", "-fPIC", "-ldl", name="libspy.so")
    printed = work.run(*command, env={**x11, "LD_PRELOAD": str(spy)}).stdout
    return [line for line in printed.splitlines() if line.startswith("image")]


def test_vkcube_draws_the_same_pictures(work, x11):
    cube = ["vkcube", "--c", 20, "--width", 64, "--height", 64, "--present_mode", 0]
    alone = pictures_of(work, x11, *cube)
    assert len(set(alone)) == 20
    assert pictures_of(work, x11, work.executable, "run", "-q", "-o", "run.judder", "--gpu", "--", *cube) == alone


@pytest.mark.parametrize("program", ["glmark2", "glmark2-es2"])
def test_glmark2_has_no_errors_and_the_right_pictures(work, x11, program):
    """It compares a pixel of each scene with the right one. MESA_DEBUG prints each GL error."""
    debug = {**x11, "MESA_DEBUG": "1"}
    done = work.record(program, "-s", "64x64", "-b", "build:nframes=30", flags=GPU, env=debug)
    assert "Mesa" not in done.stderr
    assert len(gpu_times_ms(work)) >= 25
    done = work.record(program, "--validate", "-b", "build", "-b", "texture", flags=GPU, env=debug)
    assert done.stdout.count("Validation: Success") == 2 and "Mesa" not in done.stderr
