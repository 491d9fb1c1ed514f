"""Displays of the tests' own, so that no window opens on the user's."""

import contextlib
import os
import subprocess

import pytest
from harness import wait_until


@contextlib.contextmanager
def xvfb(*options):
    """The environment for a program on an X server with no screen, which draws in software."""
    read_end, write_end = os.pipe()
    command = ["Xvfb", "-displayfd", str(write_end), "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen([*command, *options], pass_fds=[write_end], stderr=subprocess.DEVNULL) as server:
        try:
            os.close(write_end)
            with open(read_end) as pipe:
                number = pipe.readline().strip()
            assert number, "Xvfb did not start"
            yield {
                "DISPLAY": f":{number}",
                "WAYLAND_DISPLAY": None,
                "SDL_VIDEODRIVER": "x11",
                "LIBGL_ALWAYS_SOFTWARE": "1",
                "PATH": os.environ["PATH"] + ":/usr/games",
            }
        finally:
            server.terminate()


@contextlib.contextmanager
def weston(folder):
    """The environment for a program on a compositor with no screen, and that compositor."""
    environment = {"XDG_RUNTIME_DIR": str(folder), "WAYLAND_DISPLAY": "test"}
    command = [
        "weston",
        "--backend=headless-backend.so",
        "--use-pixman",
        "--idle-time=0",
        "--no-config",
        "--socket=test",
    ]
    with subprocess.Popen(command, env={**os.environ, **environment}, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until((folder / "test").exists)
            yield {**environment, "DISPLAY": None, "SDL_VIDEODRIVER": "wayland", "LIBGL_ALWAYS_SOFTWARE": "1"}, server
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def x11():
    with xvfb() as environment:
        yield environment


@pytest.fixture(scope="session")
def wayland(tmp_path_factory):
    with weston(tmp_path_factory.mktemp("wayland")) as (environment, _):
        yield environment
