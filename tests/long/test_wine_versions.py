"""The waits of a Windows program under the Wine of Debian 13, with wined3d and with DXVK on lavapipe."""

import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest
from harness import ROOT
from windows import QUIET, Wine, inside
from windows_waits import LIBRARIES, WAITS, cause_in, check_render_thread, check_worker

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")

WINE = "wine wine64 dxvk-wine64 mesa-vulkan-drivers libgl1-mesa-dri libgl1 libegl1 libvulkan1"
JUDDERS_LIBRARIES = "libdw1t64 libjansson4 libncursesw6"


@pytest.fixture(scope="module")
def root():
    command = [ROOT / "scripts" / "debian-root", "trixie", *WINE.split(), *JUDDERS_LIBRARIES.split()]
    return pathlib.Path(subprocess.check_output(command, text=True).strip())


@pytest.fixture(scope="module")
def template(root):
    with tempfile.TemporaryDirectory(prefix="judder-test-", dir="/tmp") as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "WINEPREFIX": folder, **QUIET}
        command = inside(root, "sh", "-c", "wine --version && wine wineboot --init && wineserver --wait")
        assert subprocess.check_output(command, cwd=folder, env=environment, text=True).startswith("wine-10.")
        yield pathlib.Path(folder)


@pytest.fixture
def play(work, root, template, x11):
    """A function that records the scenes, and returns the stream."""
    wine = Wine(work, template, x11)

    def record(*arguments, env=None):
        command = wine.command(wine.build("waits.c", *LIBRARIES), *arguments)
        recorder = [work.executable, "run", "-o", "run.judder", "--"]
        work.run(*inside(root, *recorder, *command), env={**wine.env, **(env or {})}, timeout=300)
        report = work.report()
        stream = report["streams"][0]
        assert (stream["name"], report["notes"]) == ("waits.exe", [])
        return stream

    return record


def test_each_wait_leads_to_the_thread_that_ended_it(play):
    stream = play("gl", *WAITS, "timeout", "timer", "mutex_late", "section_late")
    for scene in WAITS:
        check_worker(stream, scene)
    assert cause_in(stream, "stall_event")["routine"] == "work_event"
    assert cause_in(stream, "wait_timeout")["kind"] == "timeout"
    assert cause_in(stream, "wait_timer")["subject"] == "a timer or a device"
    for scene in ("mutex_late", "section_late"):
        assert cause_in(stream, f"wait_{scene}")["thread"] == "GameThread"


@pytest.mark.parametrize("api", ["d3d9", "d3d11"])
def test_the_path_goes_on_from_wined3d(play, api):
    check_render_thread(play(api, "sleep", "event", "section"), "wined3d_cs")


@pytest.mark.parametrize("api", ["d3d9", "d3d11"])
def test_the_path_goes_on_from_dxvk(play, work, root, api):
    for library in ("d3d9", "d3d11", "dxgi"):
        shutil.copy(root / f"usr/lib/dxvk/wine64/{library}.dll.so", work.folder / f"{library}.dll")
    dxvk = {
        "WINEDLLOVERRIDES": QUIET["WINEDLLOVERRIDES"] + ";d3d9,d3d11,dxgi=n",
        "VK_DRIVER_FILES": "/usr/share/vulkan/icd.d/lvp_icd.json",
    }
    stream = play(api, "sleep", "event", "section", env=dxvk)
    assert stream["source"] == "Vulkan"
    check_render_thread(stream, "dxvk-submit")
