"""The Vulkan layer on conda-forge's lavapipe, loader, headers and validation layer, far newer than Debian 12's."""

import pathlib
import subprocess

import present_timing
import pytest
from harness import ROOT

PACKAGES = "mesa-lavapipe=26.2", "vulkan-validation-layers=1.4.341", "vulkan-tools", "libvulkan-headers"
BOTH_WAYS = pytest.mark.parametrize("flags", [[], ["--gpu"]], ids=["default", "gpu"])


@pytest.fixture(scope="session")
def sdk():
    return pathlib.Path(subprocess.check_output([ROOT / "scripts" / "conda", "vulkan", *PACKAGES], text=True).strip())


@pytest.fixture
def headers(work, sdk):
    """The flag for the Vulkan headers, with none of the environment's other headers."""
    for name in "vulkan", "vk_video":
        (work.folder / name).symlink_to(sdk / "include" / name)
    return f"-I{work.folder}"


def record_validated(work, sdk, *command, flags, env):
    """This loader keeps the order of VK_INSTANCE_LAYERS, and only a layer below judder's sees what judder adds."""
    stack = {
        "VK_DRIVER_FILES": str(next((sdk / "share/vulkan/icd.d").glob("lvp_*.json"))),
        "VK_LAYER_PATH": str(sdk / "share/vulkan/explicit_layer.d"),
        "VK_INSTANCE_LAYERS": "VK_LAYER_JUDDER_frames:VK_LAYER_KHRONOS_validation",
        "VK_LAYER_VALIDATE_SYNC": "1",
        "VK_LOADER_DEBUG": "layer",
    }
    done = work.record(*command, flags=flags, env={**env, **stack})
    layers = done.stderr.split("vkCreateDevice layer callstack")[1].split("<Device>")[0]
    assert layers.index("VK_LAYER_JUDDER_frames") < layers.index(str(sdk / "lib/libVkLayer_khronos_validation.so"))
    assert "Validation" not in done.stdout
    [stream] = work.report()["streams"]
    assert (stream["timing_ms"]["gpu"] is not None) == ("--gpu" in flags)
    return stream


@BOTH_WAYS
def test_vkcube_is_valid(work, x11, sdk, flags):
    cube = [sdk / "bin/vkcube", "--wsi", "xcb", "--c", 130, "--width", 64, "--height", 64]
    stream = record_validated(work, sdk, *cube, flags=flags, env=x11)
    assert (stream["source"], stream["frames"]) == ("Vulkan", 130 - 1)


@BOTH_WAYS
def test_a_headless_surface_and_a_shader_object(work, sdk, headers, flags):
    loader = [sdk / "lib/libvulkan.so.1", f"-Wl,--disable-new-dtags,-rpath,{sdk / 'lib'}"]
    program = work.build("graphics/vulkan_headless.c", headers, *loader)
    stream = record_validated(work, sdk, program, flags=[*flags, "--refresh", "100"], env={"DISPLAY": None})
    assert (stream["source"], stream["frames"], stream["display"]) == ("Vulkan", 40 - 1, None)
    assert list(work.report("--frame", 30)["streams"][0]["frame"]["ops"]) == ["shader"]


def test_the_layers_own_declarations_agree_with_the_headers(work, headers):
    program = present_timing.build(work, headers)
    for domain in present_timing.DOMAINS:
        present_timing.check_times(work, program, domain)
    work.record(program, "gaps")
    assert len(present_timing.pictures_of(work)) == 20 - 2


def test_the_layer_compiles_with_the_headers(work, headers):
    sources = sorted((ROOT / "src/inprocess/agent/graphics").glob("vulkan*.c"))
    options = ["-std=gnu11", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    done = work.run(work.compiler, *options, headers, f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", *sources)
    assert not done.stderr
