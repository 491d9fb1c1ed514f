"""The walk of a Lua whose memory makes no sense ends soon, and stays within its own buffers."""

import luas
import pytest
from harness import ROOT

SCRIPT = """
local Actor = {}
function Actor:think(...) probe(1000) end
local function inner() Actor:think(1, 2) end
coroutine.wrap(function() coroutine.wrap(function() inner() end)() end)()
"""


@pytest.mark.parametrize(("lua", "release"), [("lua5.1", 50105), ("lua5.4", 50404), ("luajit", "JD_LUAJIT")])
def test_a_walk_of_damaged_memory(work, lua, release):
    sources = sorted((ROOT / "src" / "runtimes" / "lua").glob("*.c"))
    flags = [f"-I{ROOT / 'src'}", f"-DRELEASE={release}", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    program = work.build(luas.SCRIPTS / "damaged.c", *sources, *flags, packages=[lua])
    calls, most_reads = map(int, work.run(program, SCRIPT).stdout.split())
    assert calls == 8
    assert most_reads < 200_000
