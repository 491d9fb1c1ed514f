"""Stacks under the Wine of Debian 13: of a 64-bit game, and of a 32-bit one in each of Wine's two ways to run it."""

import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest
from harness import ROOT
from windows import QUIET, Wine, inside
from windows_stacks import FLAGS, LIBRARIES, assert_has, assert_whole_stacks, profile

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")

PACKAGES = "wine wine64 wine32:i386 libgl1 libgl1:i386 libdw1t64 libjansson4 libncursesw6"

# With no 32-bit loader, and the 32-bit libraries beside its own, the 64-bit Wine turns to WoW64.
AS_WOW64 = """set -e
mount --bind /dev/null /usr/lib/wine/wine
mount --bind /usr/lib/i386-linux-gnu/wine/i386-windows /usr/lib/x86_64-linux-gnu/wine/i386-windows
exec "$@"
"""


@pytest.fixture(scope="module")
def root():
    return subprocess.check_output([ROOT / "scripts" / "debian-root", "trixie", *PACKAGES.split()], text=True).strip()


@pytest.fixture(scope="module")
def template(root):
    with tempfile.TemporaryDirectory(prefix="judder-test-", dir="/tmp") as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "WINEPREFIX": folder, **QUIET}
        command = inside(root, "sh", "-c", "wine wineboot --init && wineserver --wait")
        subprocess.run(command, cwd=folder, env=environment, check=True)
        yield pathlib.Path(folder)


@pytest.mark.parametrize("way", ["64bit", "32bit", "wow64"])
def test_stacks_are_whole(work, root, template, x11, way):
    bits = 64 if way == "64bit" else 32
    wine = Wine(work, template, x11)
    work.run(ROOT / "tests" / "unit" / "pe" / "fixtures" / "build", "libraries")
    shutil.copy(work.folder / "libraries" / f"msvc{bits}.dll", work.folder / "plugin.dll")
    command = wine.command(wine.build("stacks.cpp", *LIBRARIES, bits=bits), "plugin.dll")
    recorder = [work.executable, "run", "-o", "run.judder", *FLAGS, "--"]
    command = inside(root, *(["sh", "-c", AS_WOW64, "sh"] if way == "wow64" else []), *recorder, *command)
    assert (
        "done" in work.run(*command, env={**wine.env, "CHANGE_GS": "1" if way == "32bit" else None}, timeout=300).stdout
    )

    assert_whole_stacks(work, crosses_callbacks=way != "wow64")
    named = profile(work, "--symbols", "libraries")
    assert_has(named, "run_plugin", "plugin_work", "hidden_caller", "game::Pool<int>::update", "hidden_leaf")
