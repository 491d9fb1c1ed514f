"""The README's two commands pass in a fresh Debian that holds only git, make and a clone of the last commit."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT
from ports import quietly

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap and chroot need root")

# The mounts and the processes belong to namespaces that end with the command.
ENTER = """set -e
mount --rbind /dev "$0/dev"
mount -t tmpfs tmpfs "$0/dev/shm"
mount --rbind /sys "$0/sys"
mount -t proc proc "$0/proc"
chroot "$0" env -i HOME=/root PATH=/usr/sbin:/usr/bin $2 sh -c "cd /judder && $1"
"""


@pytest.fixture(scope="module", params=["bookworm-gcc", "trixie-gcc", "unstable-gcc", "unstable-clang"])
def fresh(request):
    """A function that runs a command in the clone, and returns all that it printed."""
    suite, compiler = request.param.split("-")
    with tempfile.TemporaryDirectory(prefix="judder-test-", dir="/var/tmp") as folder:
        root = Path(folder)
        root.chmod(0o755)
        mirror = os.environ.get("DEBIAN_MIRROR", "").split()
        quietly("debootstrap", "--variant=minbase", "--include=git,make", suite, root, *mirror)
        shutil.copy("/etc/hosts", root / "etc")
        quietly("git", "clone", f"file://{ROOT}", root / "judder")
        assert not (root / "usr/bin/gcc").exists()

        def run(command):
            variables = "CC=clang" if compiler == "clang" else ""
            namespaces = ["unshare", "--mount", "--propagation=private", "--pid", "--fork", "--kill-child"]
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            done = subprocess.run(
                [*namespaces, "sh", "-c", ENTER, root, command, variables], text=True, timeout=3600, **streams
            )
            assert done.returncode == 0, done.stdout[-20000:]
            return done.stdout

        if compiler == "clang":
            run("apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends clang")
        yield run
        assert ("clang version" in run("readelf -p .comment build/bin/judder")) == (compiler == "clang")


def test_make_demo(fresh):
    assert re.search(r"^make demo\b", (ROOT / "README.md").read_text(), re.MULTILINE)
    printed = fresh("make demo")
    assert "Installing missing packages" in printed
    assert "stutter presented 419 frames" in printed
    # On a busy machine the other two hitches are rightly put down to having had no CPU.
    assert "waited to read a socket in fetch_scores" in printed


def test_make_test(fresh):
    assert re.search(r"^make test\b", (ROOT / "README.md").read_text(), re.MULTILINE)
    printed = fresh("make test")
    assert "100% tests passed" in printed
    assert re.search(r"\d+ passed", printed)
