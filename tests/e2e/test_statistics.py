"""Statistics inside a program: every kind, with exact values."""

import json
import re
import shutil
import subprocess

import pytest
from harness import PROGRAMS, ROOT

KINDS = (
    "steps=3 never=0 compiling=2.000000 queue=-2 depth=9 "
    "life_median=1023 life_mean=2008.000000 life_max=5000 heap=42 cheap=1"
)
BUILT = {}


def pairs(line):
    return dict(pair.split("=") for pair in line.split())


def after_threads(count=300):
    """What two waves of so many threads must leave."""
    sums = {"steps": 2 * count * 1001, "workers": 2 * count, "queue": 2 * count, "depth": 999 + count - 1}
    histogram = {"life_median": "499", "life_mean": "499.500000", "life_max": "999"}
    return ({key: str(value) for key, value in sums.items()} | histogram).items()


def own_part(line):
    return re.fullmatch(r"wall=\d+\.\d{6} cpu=\d+\.\d{6} peak_rss=\d+ ?(.*)", line.rstrip("\n"))[1]


@pytest.fixture
def program(work, tmp_path_factory):
    if work.prefix not in BUILT:
        BUILT[work.prefix] = shutil.copy(
            work.build("statistics.c", packages=["judder"]), tmp_path_factory.mktemp("built")
        )
    return BUILT[work.prefix]


@pytest.fixture(params=["alone", "no segment", "recorded"])
def play(request, work, program):
    """Runs a scene, and returns its lines."""
    if request.param == "recorded":
        return lambda scene: work.record(program, scene).stdout.splitlines()
    environment = {"JUDDER_ATTACH": "0" if request.param == "no segment" else None}
    return lambda scene: work.run(program, scene, env=environment).stdout.splitlines()


def test_every_kind_in_order_of_declaration(play):
    as_json, line = play("kinds")
    assert own_part(line) == KINDS
    assert list(json.loads(as_json).items())[3:] == [(key, float(value)) for key, value in pairs(KINDS).items()]


def test_threads_that_end_and_outnumber_the_shards(play):
    assert pairs(play("threads")[0]).items() >= after_threads()


def test_a_child_starts_from_nothing_but_its_gauges(play):
    child, parent = ([pairs(line)[key] for key in ("steps", "life_max", "queue")] for line in play("forks"))
    assert (child, parent) == (["100", "2", "3"], ["6", "8", "3"])


def test_plug_ins_come_and_go(work, play):
    work.build("statistics_plug_in.c", "-shared", "-fPIC", packages=["judder"], name="plug_in.so")
    assert play("plug_ins")[0].endswith(" plug_in_loads=3 plug_in_level=7")


def test_large_values_keep_an_exact_mean_and_maximum(work, program):
    got = pairs(work.run(program, "large_values").stdout)
    most = 2**64 - 1
    assert (3 * most + 2047) % 4 == 0
    assert (got["steps"], got["life_max"], got["life_median"]) == (str(most), str(most), str(2**63))
    assert got["life_mean"] == f"{(3 * most + 2047) // 4}.000000"


def test_a_scoped_timer(work, program):
    got = pairs(work.run(program, "timer").stdout)
    assert 0.02 <= float(got["compiling"]) <= float(got["wall"])


def test_signal_handlers_lose_no_count(work, program):
    work.run(program, "signals")


def test_sets(work, program):
    one_set, no_set, everything = work.run(program, "sets").stdout.splitlines()
    assert (one_set, no_set) == ("calls=101", "{}")
    assert everything.endswith(" vm.calls=101 vm2.calls=10")


def test_limits(work, program):
    assert len(pairs(work.run(program, "limits").stdout)) == 3 + 511 + 2 * 64


def test_wall_counts_from_the_start_of_the_process_and_cpu_leaves_children_out(work, program):
    busy_child = "import time\nwhile time.process_time() < 0.3: pass"
    got = pairs(work.run("sh", "-c", f'/usr/bin/python3 -c "{busy_child}"; exec {program}').stdout)
    assert float(got["cpu"]) < 0.25 < float(got["wall"])


def test_a_failed_write_is_reported(work, program):
    work.run("sh", "-c", f"{program} limits >/dev/full", status=256 - 28)


def test_no_data_race(work):
    layers = ("inprocess/writer", "inprocess/client", "wire/trace")
    library = [path for layer in layers for path in (ROOT / "src" / layer).glob("*.c")]
    flags = ["-O0", "-g0", "-w", "-fsanitize=thread", "-DTHREADS=16", f"-I{ROOT}/src", f"-I{ROOT}/include"]
    objects = work.folder / "library.o"
    work.run("gcc", "-r", "-D_GNU_SOURCE", *flags, *library, "-o", objects)
    program = work.build("statistics.c", *flags, objects)
    assert pairs(work.run("setarch", "-R", program, "threads").stdout).items() >= after_threads(16)
    work.run("setarch", "-R", work.build("statistic_sets.c", *flags, objects), "threads")


@pytest.mark.parametrize("compiler", ["gcc -std=c11", "clang -std=c11", "g++ -std=c++17", "clang++ -std=c++17"])
@pytest.mark.parametrize("disabled", [False, True])
def test_the_header_is_clean_and_can_be_compiled_out(work, compiler, disabled):
    language = "c++" if "++" in compiler else "c"
    flags = ["-O1", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror", "-x", language]
    library = ["-DJD_DISABLE", f"-I{work.prefix}/include"] if disabled else work.package_flags("judder")
    work.run(*compiler.split(), *flags, PROGRAMS / "statistics_header.c", "-o", "header", *library)
    out = work.run("./header").stdout
    assert out == "" if disabled else own_part(out).startswith("steps=1 queue=1 depth=2 life_median=3 ")


def stats_json(work, *flags):
    return json.loads(work.judder("stats", "run.judder", "--json", *flags).stdout)


def zones_by_name(work):
    return {zone["name"]: zone for zone in stats_json(work)["zones"]}


@pytest.mark.sanitized
def test_the_recorder_prints_the_programs_own_line(work, program):
    done = work.record(program, "kinds", flags=["--stats", "--quiet"])
    assert own_part(done.stderr) == KINDS
    assert work.judder("stats", "run.judder").stdout == done.stderr
    printed, recorded = pairs(done.stdout.splitlines()[1]), pairs(done.stderr)
    assert all(float(printed[key]) <= float(recorded[key]) for key in ("wall", "cpu"))
    (process,) = stats_json(work)["processes"]
    assert process["statistics"] == {key: float(value) for key, value in recorded.items()}
    assert (process["name"], process["descriptions"]["steps"]) == ("statistics", "Steps taken")


@pytest.mark.sanitized
def test_counts_survive_a_kill(work, program):
    work.record(program, "crash", status=-9)
    got = pairs(work.judder("stats", "run.judder").stdout)
    assert got.items() >= after_threads()
    assert all(float(got[key]) > 0 for key in ("wall", "cpu", "peak_rss"))


@pytest.mark.sanitized
def test_a_program_that_writes_over_its_statistics(work, program):
    done = work.record(program, "scribble", flags=["--stats"])
    assert "\x1b" not in done.stdout + done.stderr
    assert work.judder("stats", "run.judder").stdout.startswith("wall=")


def test_attaching_finds_what_was_counted_before(work, program):
    with work.start(program, "until_told", stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        done = work.judder("attach", process.pid, "--duration", "200ms", "-o", "run.judder", "--stats", "--quiet")
        process.communicate("\n")
    got = pairs(done.stderr.splitlines()[-1])
    assert got["steps"] == "7"


def test_each_process_has_a_line(work, program):
    work.record("sh", "-c", f"{program} forks; true")
    lines = [pairs(line) for line in work.judder("stats", "run.judder").stdout.splitlines()]
    assert sorted(line["steps"] for line in lines) == ["100", "6"]
    assert len({line["pid"] for line in lines}) == 2


def test_an_unmodified_program(work):
    script = "import time\nheld = b'x' * (64 << 20)\nwhile time.process_time() < 0.3: pass"
    line = work.record("/usr/bin/python3", "-c", script, flags=["--stats", "--quiet"]).stderr
    got = {key: float(value) for key, value in pairs(line).items()}
    assert own_part(line) == "" and 0.3 <= got["cpu"] <= got["wall"] and 64 << 20 < got["peak_rss"] < 200 << 20
    work.record("sh", "-c", f'/usr/bin/python3 -c "{script}"; true')
    assert float(pairs(work.judder("stats", "run.judder").stdout)["cpu"]) < 0.25


@pytest.mark.sanitized
def test_counters_that_stand_out_in_late_frames(work, program):
    work.record(program, "frames")
    (stream,) = work.report()["streams"]
    (counter,) = stream["unusual_counters"]
    assert [counter[key] for key in ("name", "frames", "hitches", "usual", "late")] == ["steps", 4, 4, 100, 900]
    text = work.judder("report", "run.judder").stdout
    assert "steps by 900 in 4 of 4, against 100 in a frame on time; most in #49" in text
    assert "part" in text and "\x1b" not in text + work.judder("stats", "run.judder", "--zones").stdout


def test_a_range_has_the_sums_of_its_frames(work, program):
    work.record(program, "frames")
    report = work.report()
    first, second = (hitch["end_ns"] - report["start_ns"] for hitch in report["streams"][0]["hitches"][:2])
    flags = ["--from", f"{(first + 1e6) / 1e9:.6f}", "--to", f"{(second + 1e6) / 1e9:.6f}"]
    got = stats_json(work, *flags)["processes"][0]["statistics"]
    assert got["steps"] == 49 * 100 + 900 and "life_max" not in got


@pytest.mark.sanitized
def test_totals_outlast_the_segments_that_are_dropped(work, program):
    done = work.record(program, "many_frames", flags=["--max-size", "256K", "--keep", "all"])
    assert len(work.report()["streams"][0]["hitches"]) < 60
    assert own_part(work.judder("stats", "run.judder").stdout) == own_part(done.stdout)
    zones = zones_by_name(work)
    frame, part = zones["frame"], zones["part\x1b[2J"]
    assert (frame["count"], part["count"]) == (3001, 9003)
    assert frame["total_ns"] == frame["self_ns"] + part["total_ns"] and part["self_ns"] == part["total_ns"]


def test_zones_that_recurse_or_never_end(work, program):
    work.record(program, "nested_zones")
    zones = zones_by_name(work)
    inner, outer = zones["recurse"], zones["left open"]
    assert (inner["count"], outer["count"], zones["abandoned"]["count"]) == (100, 1, 1)
    assert zones["abandoned"]["total_ns"] < outer["self_ns"]
    assert 10e6 <= inner["total_ns"] == inner["self_ns"] == inner["worst_ns"] == outer["total_ns"] - outer["self_ns"]


def test_a_log_has_no_statistics(work):
    (work.folder / "log.csv").write_text("Application,MsBetweenPresents\n" + "game,16.6\n" * 10)
    assert "log.csv" in work.judder("stats", "log.csv", status=2).stderr


def test_the_search_example(work):
    got = pairs(work.run(work.build(ROOT / "examples" / "search.c", packages=["judder"]), "10").stdout)
    assert (got["solutions"], got["steps"], got["forks"], got["queue_length"]) == ("724", "348150", "34814", "0")
    assert int(got["collections"]) > 0 and "probes" not in got
