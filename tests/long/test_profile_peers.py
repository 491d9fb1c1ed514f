"""The profile against perf's, and its export in the real pprof."""

import collections
import json
import pathlib
import re
import subprocess

import pytest
from harness import ROOT

# Sorting, indexing, joining and formatting, for about ten seconds.
QUERY = """
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -500000;
CREATE TABLE t AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1500000)
    SELECT i, i * 7919 % 100003 AS k, printf('%x-%d', i * 31, i % 977) AS s FROM n;
CREATE INDEX by_s ON t(s);
CREATE INDEX by_i ON t(i);
SELECT count(*) FROM t a JOIN t b ON b.i = a.k WHERE b.s LIKE '%a%7%';
SELECT sum(c) FROM (SELECT count(*) AS c FROM t GROUP BY k, length(s));
"""


def conda(name, *packages):
    return pathlib.Path(subprocess.check_output([ROOT / "scripts" / "conda", name, *packages], text=True).strip())


def profile(work, *flags):
    return json.loads(work.judder("profile", "run.judder", "--json", *flags).stdout)


@pytest.mark.parametrize("tier", ["signal", "perf"])
def test_the_hottest_functions_have_perfs_shares(work, tier):
    if work.run("perf", "record", "-N", "-o", "probe.data", "-e", "cpu-clock:u", "true", status=None).returncode:
        pytest.skip("perf is not allowed here")
    sqlite = conda("sqlite", "sqlite") / "bin" / "sqlite3"  # built with no frame pointers, and not stripped
    recorder = [work.executable, "run", "-o", "run.judder", "--", sqlite, ":memory:", QUERY + "DROP TABLE t;" + QUERY]
    environment = {"JUDDER_PERF": None if tier == "perf" else "0"}
    work.run(
        "perf",
        "record",
        "-N",
        "-o",
        "perf.data",
        "-e",
        "cpu-clock",
        "-F",
        "997",
        *recorder,
        env=environment,
        timeout=600,
    )
    samples = collections.Counter()
    for name in work.run("perf", "script", "-i", "perf.data", "--comms", "sqlite3", "-F", "ip,sym").stdout.splitlines():
        samples[name.split()[1].split(".")[0]] += 1  # judder counts a function's clones as the function

    whole = profile(work)
    ours = collections.Counter()
    for row in whole["functions"]:
        ours[row["name"]] += 100 * row["self_ns"] / whole["total_ns"]
    theirs = {name: 100 * count / samples.total() for name, count in samples.most_common(10)}
    for name, share in theirs.items():
        print(f"{name:40} {share:5.1f} {ours[name]:5.1f}")
    print(f"{whole['samples']} samples; worst {max(abs(share - ours[name]) for name, share in theirs.items()):.2f}")
    assert len(theirs) == 10 and all(ours[name] > 0 for name in theirs if name.startswith("sqlite3"))
    assert all(abs(share - ours[name]) < 3 for name, share in theirs.items())
    assert whole["incomplete_ns"] < whole["total_ns"] / 50


@pytest.fixture(scope="module")
def pprof():
    """Returns the total, and each function's flat and cumulative value. Go first compiles it, for a minute or two."""
    go = conda("go", "go-nocgo") / "bin" / "go"

    def top(path, *flags):
        command = [go, "tool", "pprof", "-top", "-nodefraction=0", *flags, path]
        done = subprocess.run(command, check=True, capture_output=True, text=True)
        assert not done.stderr
        rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.+?)(?: \(inline\))?$", done.stdout, re.MULTILINE)
        total = int(re.search(r"of (\d+)\w* total", done.stdout)[1])
        return total, {name: (int(flat), int(cumulative)) for flat, cumulative, name in rows}

    return top


def export(work, *flags):
    work.judder("export", "run.judder", "--format", "pprof", "-o", "run.pprof", *flags)
    return work.folder / "run.pprof"


def test_pprof_agrees_on_every_function(work, pprof):
    work.record(work.build("profiled.c", packages=["judder"]), "shares")
    whole = profile(work)
    total, rows = pprof(export(work), "-unit=ns", "-noinlines")
    ours = collections.defaultdict(lambda: [0, 0])  # pprof joins namesakes
    for row in whole["functions"]:
        ours[row["name"]] = [ours[row["name"]][0] + row["self_ns"], max(ours[row["name"]][1], row["total_ns"])]
    assert total == whole["total_ns"] and rows.pop("[incomplete]") == (0, whole["incomplete_ns"])
    assert {"heavy", "recurse", "work"} <= set(rows)
    assert rows == {name: tuple(ours[name]) for name in rows}
    assert pprof(export(work), "-sample_index=samples")[0] == whole["samples"]
    burn = next(row for row in whole["functions"] if row["name"] == "burn")
    assert pprof(export(work), "-unit=ns")[1]["burn"] == (burn["inlined_self_ns"], burn["total_ns"])


def test_pprof_agrees_on_hitches_and_waits(work, pprof):
    work.record(work.build("profiled.c", packages=["judder"]), "frames", flags=["--refresh", "10"])
    hitch_ns = profile(work)["hitch_ns"]
    assert pprof(export(work, "--late"), "-unit=ns")[0] == hitch_ns > 0
    assert pprof(export(work), "-unit=ns", "-tagfocus=frame=hitch", "-relative_percentages")[0] == hitch_ns
    total, rows = pprof(export(work, "--off-cpu"), "-unit=ns")
    assert total == profile(work, "--off-cpu")["total_ns"] and rows["[sleep]"][0] > 0
