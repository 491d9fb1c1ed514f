"""Fixtures for tests of the whole product. They use an installed tree, as a user would."""

import os
import pathlib
import shutil
import signal
import subprocess
import tempfile

import pytest
from harness import ROOT, Workspace

pytest_plugins = ["displays", "pages", "sandboxes", "scenes", "second_try", "sound_servers", "windows"]
pytest.register_assert_rewrite("luas", "sounds")

# A shell's background job, or nohup, hands these down ignored, and the programs under test would inherit that.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


def open_folder():
    """A folder that an unprivileged user may use too, which pytest's own are not."""
    path = pathlib.Path(tempfile.mkdtemp(prefix="judder-test-"))
    path.chmod(0o777)
    return path


@pytest.fixture(scope="session")
def prefix():
    folder = open_folder()
    build = ROOT / os.environ.get("JUDDER_BUILD", "build")
    subprocess.run(["cmake", "--install", build, "--prefix", folder], check=True, capture_output=True)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def work(prefix):
    folder = open_folder()
    yield Workspace(prefix, folder)
    shutil.rmtree(folder)
