"""Node, with no flag: its functions, its collections and its workers."""

import json
import os
import pathlib

import pytest
from harness import PROGRAMS, hitch_at
from pythons import conda_program

# NODE_VERSIONS='18 24' also tries those, from conda-forge.
VERSIONS = ["system", *os.environ.get("NODE_VERSIONS", "").split()]


@pytest.fixture(params=VERSIONS)
def node(request):
    version = request.param
    return "node" if version == "system" else conda_program(f"node{version}", "node", f"nodejs={version}")


def profile(work, *flags):
    return json.loads(work.judder("profile", "--json", *flags).stdout)


def test_a_planted_function_and_collection_are_named(work, node):
    addon = work.build("runtimes/frame_addon.c", "-shared", "-fPIC", packages=["judder"])
    done = work.record(node, "--expose-gc", PROGRAMS / "runtimes" / "game.cjs", addon, flags=["--refresh", "50"])
    times = dict(line.split() for line in done.stdout.splitlines())
    report = work.report()
    method, collection = (
        hitch_at(report["streams"][0], int(times[name]))["cause"] for name in ("method", "collection")
    )
    if method["kind"] != "preempted":
        assert method["kind"] == "cpu" and method["stack"][:3] == ["rebuildNavigation", "loadLevel", "play"]
    assert collection["kind"] == "pause" and "tidyUp" in collection["stack"]
    young, old = report["pauses"]["collections"][:2]
    assert young and old and "jit_code" not in report["losses"]

    rows = {row["name"]: row for row in profile(work)["functions"]}
    assert (pathlib.Path(rows["rebuildNavigation"]["file"]).name, rows["rebuildNavigation"]["line"]) == ("game.cjs", 12)
    # It is called once, and so is only ever interpreted.
    assert rows["loadLevel"]["total_ns"] >= rows["rebuildNavigation"]["self_ns"] * 0.9 > 0
    threads = profile(work, "--by-thread")["threads"]
    (worker,) = [thread for thread in threads if "mixAudio" in [row["name"] for row in thread["functions"]]]
    assert worker["name"] == "WorkerThread"


def test_stacks_pass_through_built_in_functions_by_name(work, node):
    work.record(node, "-e", "Array.from({ length: 3e5 }, Math.random).sort(function byValue(a, b) { return a - b; })")
    rows = {row["name"]: row for row in profile(work)["functions"]}
    assert rows["[ArrayPrototypeSort]"]["total_ns"] > rows["byValue"]["total_ns"] > 0
    assert rows.get("[JIT code]", {"total_ns": 0})["total_ns"] < rows["[ArrayPrototypeSort]"]["total_ns"] / 3


LOOK_AROUND = """
const { env, execArgv } = process;
const child = require("child_process").execFileSync(process.execPath, ["-p", "process.env.NODE_OPTIONS"]).toString();
console.log(env.NODE_OPTIONS, child, execArgv.length, require("v8").cachedDataVersionTag());
"""


def test_the_program_and_its_children_see_no_change_and_leave_no_file(work, node):
    settings = {"NODE_OPTIONS": "--max-old-space-size=300"}
    alone = work.run(node, "-e", LOOK_AROUND, env=settings)
    recorded = work.record(node, "-e", LOOK_AROUND, env=settings, flags=["--quiet"])
    assert (recorded.stdout, recorded.stderr) == (alone.stdout, "")
    assert [path.name for path in work.folder.iterdir()] == ["run.judder"]


CRUNCH = """
function crunch() { let sum = 0; for (let i = 0; i < 1e6; i++) sum = (sum * 31 + i) | 0; return sum; }
while (process.cpuUsage().user < 600000) crunch();
console.log(process.pid);
"""


def test_the_users_own_perf_map_and_profile_are_still_written(work, node):
    pid = work.record(node, "--perf-basic-prof", "--cpu-prof", "-e", CRUNCH).stdout.strip()
    perf_map = pathlib.Path(f"/tmp/perf-{pid}.map")
    names = perf_map.read_text()
    perf_map.unlink()
    assert "crunch" in names and "crunch" in next(work.folder.glob("*.cpuprofile")).read_text()
    whole = profile(work)
    assert sum(row["total_ns"] for row in whole["functions"] if row["name"] == "crunch") > whole["total_ns"] / 5


SPACES = """
const { Worker } = require("worker_threads");
const busy = "const end = process.cpuUsage().user + 3e5; while (process.cpuUsage().user < end);";
require("vm").runInThisContext(`(() => { ${busy} })()`, "my plugin.js");
new Worker(`(function mix() { ${busy} })()`, { eval: true });
"""


def test_a_space_in_a_scripts_name_stays_out_of_the_functions(work, node):
    work.record(node, "-e", SPACES)
    places = {(row["name"], row.get("file")) for row in profile(work)["functions"]}
    assert {("(anonymous)", "my plugin.js"), ("mix", "[worker eval]")} <= places


def test_no_isolate_is_looked_for_before_v8_has_started(work, node):
    """Until then, the V8 of Node 18 gives the value of pthread key 0 as the current isolate."""
    library = work.build("runtimes/first_key.c", "-shared", "-fPIC")
    command = f'LD_PRELOAD="$LD_PRELOAD {library}" exec "$@"'
    work.record("sh", "-c", command, "sh", node, "-e", CRUNCH)
    assert "crunch" in {row["name"] for row in profile(work)["functions"]}
