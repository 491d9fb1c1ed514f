"""Stacks under the Wine of Debian 13: of a 64-bit game, and of a 32-bit one in each of Wine's two ways to run it."""

import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest
from harness import ROOT
from windows import QUIET, Wine
from windows_stacks import FLAGS, LIBRARIES, assert_has, assert_whole_stacks, profile

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")

PACKAGES = "wine wine64 wine32:i386 libgl1 libgl1:i386 libdw1t64 libjansson4 libncursesw6"

# The tests' folders and the display's socket are in /tmp. With no 32-bit loader, Wine turns to WoW64.
ENTER = """set -e
for folder in dev proc sys tmp; do mount --rbind /$folder "$0/$folder"; done
if [ "${WOW64:-}" ]; then
    mount --bind /dev/null "$0/usr/lib/wine/wine"
    mount --bind "$0/usr/lib/i386-linux-gnu/wine/i386-windows" "$0/usr/lib/x86_64-linux-gnu/wine/i386-windows"
fi
exec chroot "$0" env -C "$PWD" "$@"
"""


@pytest.fixture(scope="module")
def inside():
    """The words that run a command in that Debian."""
    root = subprocess.check_output([ROOT / "scripts" / "debian-root", "trixie", *PACKAGES.split()], text=True).strip()
    return ["unshare", "--mount", "--propagation=private", "sh", "-c", ENTER, root]


@pytest.fixture(scope="module")
def template(inside):
    with tempfile.TemporaryDirectory(prefix="judder-test-", dir="/tmp") as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "WINEPREFIX": folder, **QUIET}
        command = [*inside, "sh", "-c", "wine wineboot --init && wineserver --wait"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
        yield pathlib.Path(folder)


@pytest.mark.parametrize(
    "bits, env", [(64, {}), (32, {"CHANGE_GS": "1"}), (32, {"WOW64": "1"})], ids=["64bit", "32bit", "wow64"]
)
def test_stacks_are_whole(work, inside, template, x11, bits, env):
    wine = Wine(work, template, x11)
    work.run(ROOT / "tests" / "unit" / "pe" / "fixtures" / "build", "libraries")
    shutil.copy(work.folder / "libraries" / f"msvc{bits}.dll", work.folder / "plugin.dll")
    command = wine.command(wine.build("stacks.cpp", *LIBRARIES, bits=bits), "plugin.dll")
    recorder = [work.executable, "run", "-o", "run.judder", *FLAGS, "--"]
    assert "done" in work.run(*inside, *recorder, *command, env={**wine.env, **env}, timeout=300).stdout

    assert_whole_stacks(work, crosses_callbacks="WOW64" not in env)
    named = profile(work, "--symbols", "libraries")
    assert_has(named, "run_plugin", "plugin_work", "hidden_caller", "game::Pool<int>::update", "hidden_leaf")
