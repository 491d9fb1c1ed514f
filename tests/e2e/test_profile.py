"""judder profile and its exports, on programs that burn known amounts of CPU time."""

import gzip
import json
import os
import re
import shutil
import signal

import pytest
from harness import unprivileged, wait_until
from pytest import approx

MS = 1_000_000
# On a loaded machine a thread may miss several of the kernel's ticks in a row, which moves time across a boundary.
SLACK = 70 * MS
WITH_PERF = {"env": {"JUDDER_PERF": None}}


def record(work, *scene, flags=(), **options):
    return work.record(work.build("profiled.c", packages=["judder"]), *scene, flags=flags, **options)


def profile(work, *flags):
    return json.loads(work.judder("profile", "run.judder", "--json", *flags).stdout)


def by_name(table):
    return {row["name"]: row for row in table["functions"]}


def folded(work, *flags):
    lines = work.judder("export", "run.judder", "--format", "folded", *flags).stdout.splitlines()
    return {tuple(frames.split(";")): int(ns) for frames, ns in (line.rsplit(" ", 1) for line in lines)}


@pytest.mark.sanitized
def test_a_program_with_no_frames(work):
    record(work, "shares", flags=["--sample-hz", "2000"])
    whole = profile(work, "--tree", "--by-thread")
    rows = by_name(whole)
    # With no perf, the kernel's tick allows far fewer samples than were asked for, and the times are still right.
    assert whole["requested_sample_hz"] == 2000 and 10 < whole["sample_hz"] < 1100
    assert whole["total_ns"] == approx(700 * MS, abs=SLACK) == sum(row["self_ns"] for row in whole["functions"])
    assert rows["heavy"]["self_ns"] == approx(400 * MS, abs=SLACK)
    assert rows["light"]["self_ns"] == approx(200 * MS, abs=SLACK)
    assert rows["heavy"]["total_ns"] <= rows["recurse"]["total_ns"] <= rows["main"]["total_ns"] < whole["total_ns"]
    assert (os.path.basename(rows["heavy"]["file"]), rows["heavy"]["calls"]) == ("profiled.c", None)
    assert rows["burn"]["inlined"] and rows["burn"]["self_ns"] == 0 and rows["burn"]["inlined_self_ns"] > 400 * MS
    assert rows["dive"]["incomplete_ns"] == rows["dive"]["total_ns"] > 0 == rows["heavy"]["incomplete_ns"]
    assert {"main", "[incomplete]"} <= {node["name"] for node in whole["tree"]}
    main, worker = whole["threads"]
    assert "light" not in by_name(main) and "heavy" not in by_name(worker) and worker["routine"] == "work"

    text = work.judder("profile", "run.judder", "--by-thread", "--tree").stdout
    assert re.search(r"shares .*\n.*  recurse .*\(recursive\)\n.*  heavy .*\n.*  burn .*\(inlined\)", text)
    assert "not the 2,000 asked for" in text and f"in {whole['samples']:,} samples" in text and "\033" not in text
    assert re.search(r"dive .*incomplete", work.judder("profile", "run.judder").stdout)

    stacks = folded(work)
    assert sum(stacks.values()) == whole["total_ns"]
    assert sum(ns for frames, ns in stacks.items() if "heavy" in frames) == rows["heavy"]["total_ns"]
    assert ("work:er?[2J", "work", "light", "burn") in stacks
    work.judder("export", "run.judder", "-o", "run.pb.gz")
    assert b"recurse" in gzip.decompress((work.folder / "run.pb.gz").read_bytes())


@pytest.mark.sanitized
@pytest.mark.parametrize("user", [{}, unprivileged()], ids=["self", "unprivileged"])
def test_perf_at_a_rate_that_may_lose_samples(work, user):
    record(work, "stretches", flags=["--sample-hz", "10000"], **WITH_PERF, **user)
    if "perf_samples" not in work.report()["evidence"]:
        pytest.skip("perf is not allowed here")
    whole = profile(work)
    assert whole["total_ns"] == approx(300 * MS, abs=2 * SLACK)
    assert by_name(whole)["heavy"]["total_ns"] > whole["total_ns"] / 2


def test_only_the_stretches_count(work):
    record(work, "stretches")
    whole = profile(work)
    assert whole["stretches"] and "light" not in by_name(whole)
    assert by_name(whole)["heavy"]["total_ns"] == approx(300 * MS, abs=SLACK) and whole["wall_ns"] >= 300 * MS


def test_a_range(work):
    paused_ns, resumed_ns = map(int, record(work, "halves").stdout.split())
    middle = f"{((paused_ns + resumed_ns) / 2 - profile(work)['start_ns']) / MS:.0f}ms"
    before, after = profile(work, "--to", middle), profile(work, "--from", middle)
    assert {"light", "heavy"} & set(by_name(before)) == {"light"} and {"light", "heavy"} & set(by_name(after)) == {
        "heavy"
    }
    assert "no profile of that range" in work.judder("profile", "run.judder", "--from", "1h", status=2).stderr


@pytest.mark.sanitized
def test_waits_are_counted_and_a_call_that_only_works_is_none(work):
    napped_ns = int(record(work, "waits").stdout)
    rows = by_name(profile(work, "--off-cpu"))
    assert 280 * MS < rows["nap"]["self_ns"] <= napped_ns
    assert rows.get("copy_zeros", {"self_ns": 0})["self_ns"] < SLACK
    assert folded(work, "--off-cpu")["profiled", "main", "waits", "nap", "[sleep]"] == rows["nap"]["self_ns"]
    assert re.search(r"nap .*\[sleep\].*By kind: ", work.judder("profile", "run.judder", "--off-cpu").stdout, re.DOTALL)


@pytest.mark.sanitized
@pytest.mark.parametrize("keep", [[], ["--keep", "all"]], ids=["usual", "keep all"])
def test_hitches_against_on_time_frames(work, keep):
    record(work, "frames", flags=["--refresh", "10", *keep])
    late = profile(work, "--late")
    first = late["functions"][0]
    assert late["hitches"] == len(work.report()["streams"][0]["hitches"])
    assert first["name"] == "heavy" and first["on_time"]["total_ns"] == 0
    assert first["hitches"]["total_ns"] == approx(300 * MS, abs=SLACK)
    assert sum(folded(work, "--late").values()) == late["hitch_ns"] < late["total_ns"]
    assert re.search(r"ms +- +\+\d+ ms +\+\d+ ms  heavy ", work.judder("profile", "run.judder", "--late").stdout)


def test_the_profile_outlives_a_killed_recorder(work):
    def heavy_ns():
        done = work.judder("profile", "run.judder", "--json", status=None)
        return done.stdout and by_name(json.loads(done.stdout)).get("heavy", {}).get("total_ns", 0)

    program = work.build("profiled.c", packages=["judder"])
    with work.start(work.executable, "run", "-o", "run.judder", "--", program, "linger") as recorder:
        wait_until(lambda: (heavy_ns() or 0) > 200 * MS - SLACK)
        os.killpg(recorder.pid, signal.SIGKILL)
    assert "has no end" in work.judder("profile", "run.judder").stdout and heavy_ns() > 200 * MS - SLACK


@pytest.mark.parametrize("flags", [[], ["-g0"]], ids=["by line", "by address"])
def test_namesakes_stay_apart(work, flags):
    work.record(work.build("namesakes.cpp", *flags))
    lines = [row["line"] for row in profile(work)["functions"] if row["name"] == "draw"]
    assert lines == [None, None] if flags else sorted(lines) == [6, 12]
    assert len(set(re.findall(r" draw  (\S+)", work.judder("profile", "run.judder").stdout))) == 2


@pytest.mark.sanitized
@pytest.mark.parametrize("flags", [[], ["-finstrument-functions"]], ids=["plain", "counted"])
def test_inlined_lambdas_stay_apart_and_have_their_calls(work, flags):
    work.record(work.build("lambdas.cpp", *flags, packages=["judder"]))
    rows = [row for row in profile(work)["functions"] if "lambda" in row["name"] or "burn" in row["name"]]
    calls = {8: 2, 15: 1, 16: 1}
    assert sorted((row["line"], row["calls"]) for row in rows) == [(at, calls[at] if flags else None) for at in calls]
    assert all(row["total_ns"] for row in rows)


@pytest.mark.sanitized
def test_jit_code_is_named_from_its_map(work):
    os.unlink(record(work, "jit").stdout.strip())
    rows = by_name(profile(work))
    assert rows["JS:*count down"]["self_ns"] == approx(200 * MS, abs=SLACK)

    # A map that the recorder could not see names the code afterwards.
    (work.folder / "maps").mkdir()
    record(work, "jit", "maps")
    assert profile(work)["functions"][0]["name"] == "[JIT code]"
    assert profile(work, "--symbols", "maps")["functions"][0]["name"] == "JS:*count down"


@pytest.mark.sanitized
def test_stripped_code_is_named_afterwards(work):
    program = work.build("profiled.c", "-Wl,--build-id", packages=["judder"])
    (work.folder / "symbols" / "any").mkdir(parents=True)
    work.run("objcopy", "--only-keep-debug", program, "symbols/any/name")
    (work.folder / "symbols" / "junk").write_bytes((work.folder / "symbols/any/name").read_bytes()[:1000])
    work.run("strip", program)
    shutil.copy(program, work.folder / "symbols")
    work.record(program, "frames", flags=["--refresh", "10"])
    program.unlink()

    before, after = profile(work), profile(work, "--symbols", "symbols")
    assert re.fullmatch(r"profiled\+0x\w+", before["functions"][0]["name"])
    assert after["functions"][0]["name"] == "heavy" and after["functions"][0]["module"] == str(program)
    assert after["functions"][0]["self_ns"] == before["functions"][0]["self_ns"] and by_name(after)["burn"]["inlined"]
    steps = work.report("--symbols", "symbols", "--frame", 8)["streams"][0]["frame"]["steps"]
    assert any("heavy" in step["stack"] for step in steps)

    (work.folder / "other").mkdir()
    work.build("profiled.c", "-O1", packages=["judder"], name="other/profiled")
    wrong = work.judder("profile", "run.judder", "--symbols", "other")
    assert "heavy" not in wrong.stdout and "has no symbols with the build id" in wrong.stderr
    assert "cannot read the folder absent" in work.judder("profile", "--symbols", "absent", status=2).stderr


def test_a_log_has_no_profile(work):
    (work.folder / "log.csv").write_text("time_s\n0\n0.1\n0.2\n")
    for command in (["profile"], ["export", "--format", "folded"]):
        assert "log.csv is a frame log" in work.judder(*command, "log.csv", status=2).stderr


def test_names_that_come_afterwards_change_no_cause(work):
    program = work.build("inlined_work.c", "-Wl,--build-id", packages=["judder"])
    (work.folder / "symbols").mkdir()
    shutil.copy(program, work.folder / "symbols")
    work.run("strip", program)
    work.record(program, flags=["--refresh", "50"])
    (before,), (after,) = work.report()["streams"], work.report("--symbols", "symbols")["streams"]

    def without_names(stream):
        causes = [[hitch["cause"][key] for key in ("kind", "thread", "excess_ns")] for hitch in stream["hitches"]]
        return causes, [(group["frames"], group["lost_ns"]) for group in stream["causes"]]

    assert without_names(before) == without_names(after)
    stacks = [hitch["cause"]["stack"] for hitch in after["hitches"]]
    assert ["update", "main"] in stacks and ["save", "update", "main"] in stacks
    work.judder("export", "run.judder", "--symbols", "symbols", "--format", "perfetto", "-o", "trace")
    assert b"save < update < main" in (work.folder / "trace").read_bytes()
