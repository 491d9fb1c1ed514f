"""Windows code under Wine is unwound and named, whatever is left of its symbols."""

import re
import shutil
import struct

import pytest
from harness import ROOT
from windows_stacks import FLAGS, LIBRARIES, assert_has, assert_whole_stacks, profile


@pytest.fixture
def libraries(work):
    work.run(ROOT / "tests" / "unit" / "pe" / "fixtures" / "build", "libraries")
    return work.folder / "libraries"


def damage_symbols(source, target):
    """Fills all that follows the loaded sections with junk, which Wine never looks at."""
    data = bytearray(source.read_bytes())
    (header,) = struct.unpack_from("<I", data, 0x3C)
    count, optional_bytes = struct.unpack_from("<H12xH", data, header + 6)
    sections = [
        struct.unpack_from("<8s12xI", data, header + 24 + optional_bytes + 40 * index) for index in range(count)
    ]
    start = min(offset for name, offset in sections if name.startswith(b"/"))
    data[start:] = bytes(index * 89 % 251 for index in range(len(data) - start))
    target.write_bytes(data)


def test_stacks_cross_wine_and_libraries_come_and_go(work, wine, libraries):
    game = wine.build("stacks.cpp", *LIBRARIES)
    damage_symbols(libraries / "gnu64.dll", work.folder / "damaged.dll")
    shutil.copy(libraries / "msvc64.dll", work.folder)
    assert "done" in wine.record(game, "damaged.dll", "msvc64.dll", flags=FLAGS).stdout
    assert_whole_stacks(work)

    stacks = profile(work)
    for name in ("damaged", "msvc64"):
        unnamed = rf"{name}\.dll\+0x\w+"
        assert_has(stacks, "main", "run_plugin", "plugin_work", unnamed, "game::Pool<int>::update", unnamed)

    (work.folder / "symbols").mkdir()
    shutil.copy(libraries / "msvc64.pdb", work.folder / "symbols" / "any name")
    named = profile(work, "--symbols", "symbols")
    assert_has(named, "plugin_work", "hidden_caller", "game::Pool<int>::update", "hidden_leaf", "stir")
    assert "msvc64.dll+" not in named
    lacking = work.judder("report", "run.judder", "--symbols", "symbols", env={"PATH": "/nowhere"})
    assert lacking.stderr.count("any name needs llvm-symbolizer") == 1


def test_a_stripped_game_is_named_later(work, wine):
    (work.folder / "symbols").mkdir()
    original = wine.build("stacks.cpp", *LIBRARIES, name="symbols/original.exe")
    work.run("x86_64-w64-mingw32-strip", original, "-o", "game.exe")
    wine.record("game.exe", flags=FLAGS)
    unnamed = r"game\.exe\+0x\w+"
    assert_has(profile(work), unnamed, unnamed, r"\w*SetWindowPos", unnamed, unnamed, "ReadFile")
    advice = "game.exe is stripped; for names, add --symbols DIR with its PDB or an unstripped copy"
    assert advice in work.judder("report", "run.judder").stdout

    assert_has(profile(work, "--symbols", "symbols"), "main", "use_large_frame", "game::World::think", "count_sheep")
    named = work.judder("report", "run.judder", "--symbols", "symbols").stdout
    assert re.search(r"\(stacks\.cpp:\d+\)", named) and advice not in named

    data = bytearray(original.read_bytes())
    data[0x1000] ^= 1  # in the code, so that this is another build
    original.write_bytes(data)
    assert "use_large_frame" not in profile(work, "--symbols", "symbols")
