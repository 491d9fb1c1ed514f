"""Code gets its names however it was started and packaged, and a report says how to get those that it lacks."""

import lzma
import re

import pytest


@pytest.fixture
def game(work):
    return work.build("reloading.c", "-Wl,--build-id", packages=["judder"])


def held_up_in(work, *flags):
    """The program's innermost frame in the worst cause, as a function and a line."""
    cause = work.report(*flags)["streams"][0]["causes"][0]["cause"]
    frames = zip(cause["stack"], cause["locations"], strict=True)
    return next((function, place["line"]) for function, place in frames if "libc.so" not in place["module"])


@pytest.mark.parametrize("options", [[], ["--argv0", "other"]])
def test_a_program_started_through_the_loader(work, game, options):
    loader = re.search(r"interpreter: (.*)\]", work.run("readelf", "-l", game).stdout)[1]
    work.record(loader, *options, "./reloading")
    function, line = held_up_in(work)
    assert function == "load_level" and line


@pytest.mark.parametrize("is_whole", [True, False])
def test_mini_debug_information(work, game, is_whole):
    work.run("objcopy", "--only-keep-debug", game, "mini")
    work.run("strip", "--strip-debug", "mini")
    compressed = lzma.compress((work.folder / "mini").read_bytes())
    (work.folder / "mini.xz").write_bytes(compressed if is_whole else compressed[:-100])
    work.run("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", game)
    assert "crashed" not in work.record(game).stderr
    assert re.fullmatch("load_level" if is_whole else r"reloading\+0x\w+", held_up_in(work)[0])
