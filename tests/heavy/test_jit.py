"""A real JIT compiler's code, named from its perf map."""

import json
import pathlib

SCRIPT = """
function crunch() { let sum = 0; for (let i = 0; i < 1e6; i++) sum = (sum * 31 + i) | 0; return sum; }
let total = 0;
while (process.cpuUsage().user < 800000) total ^= crunch();
console.log(process.pid, total);
"""


def test_node(work):
    pid = work.record("node", "--perf-basic-prof", "-e", SCRIPT).stdout.split()[0]
    pathlib.Path(f"/tmp/perf-{pid}.map").unlink()
    whole = json.loads(work.judder("profile", "--json").stdout)
    assert sum(row["self_ns"] for row in whole["functions"] if "crunch" in row["name"]) > whole["total_ns"] / 5
