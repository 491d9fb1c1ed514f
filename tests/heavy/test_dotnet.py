""".NET, with no setting: its methods, its collections and its threads."""

import json
import pathlib
import signal

import pytest
from dotnet import compile_csharp
from harness import PROGRAMS, hitch_at

THREAD = "Streaming of the level's assets"


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return compile_csharp(PROGRAMS / "runtimes" / "Game.cs", tmp_path_factory.mktemp("dotnet"))


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    return compile_csharp(PROGRAMS / "runtimes" / "Churn.cs", tmp_path_factory.mktemp("dotnet"))


def functions(work):
    return {row["name"]: row for row in json.loads(work.judder("profile", "--json").stdout)["functions"]}


@pytest.mark.parametrize("is_server", ["0", "1"], ids=["workstation", "server"])
def test_a_planted_method_and_collection_are_named(work, game, is_server):
    settings = {"LD_LIBRARY_PATH": str(work.library_folder), "DOTNET_gcServer": is_server}
    done = work.record(*game, flags=["--refresh", "50"], env=settings)
    times = dict(line.split() for line in done.stdout.splitlines())
    report = work.report()
    method = hitch_at(report["streams"][0], int(times["method"]))["cause"]
    if method["kind"] != "preempted":
        assert method["stack"][:3] == ["Demo.Map.RebuildNavigation", "Demo.Game.LoadLevel", "Demo.Game.Main"]
    later = [hitch for hitch in report["streams"][0]["hitches"] if hitch["end_ns"] > int(times["collection"])]
    collection = max(later, key=lambda hitch: hitch["lost_ns"])["cause"]
    assert (collection["kind"], collection["thread"]) == ("pause", THREAD)
    assert "Demo.Game.TidyUp" in collection["stack"]
    assert report["pauses"]["collections"][2] and "jit_code" not in report["losses"]
    rows = functions(work)
    assert rows["Demo.Game.LoadLevel"]["total_ns"] >= rows["Demo.Map.RebuildNavigation"]["self_ns"] * 0.9 > 0


def files_of(pid, folder="/tmp"):
    return sorted(path.name for kind in ("map", "dump") for path in pathlib.Path(folder).glob(f"*-{pid}.{kind}"))


def test_the_program_and_its_child_see_no_setting_and_leave_no_file(work, churn):
    done = work.record(*churn, 0, flags=["--quiet"])
    assert done.stdout.count("DOTNET_CLI_TELEMETRY_OPTOUT=1") == 2 and not done.stderr
    assert "PerfMap" not in done.stdout and "PROFILERS" not in done.stdout
    assert not files_of(done.stdout.split()[-1])


def test_a_crash_leaves_names_and_no_file(work, game):
    """With no libjudder that can be loaded, the game's first frame throws."""
    (work.folder / "libjudder.so.0").touch()  # it hides any that is installed
    with_pid = ["sh", "-c", 'echo $$; exec "$@"', "sh"]
    settings = {"TMPDIR": str(work.folder), "LD_LIBRARY_PATH": str(work.folder)}
    done = work.record(*with_pid, *game, env=settings, status=None)
    assert "DllNotFoundException" in done.stderr and done.returncode in (-signal.SIGABRT, 128 + signal.SIGABRT)
    assert not files_of(done.stdout.split()[0])
    assert "Demo.Game.Main" in functions(work)


@pytest.mark.parametrize(("setting", "files"), [("2", ["jit-{}.dump"]), ("3", ["perf-{}.map"])])
def test_the_users_own_perf_files_are_still_written(work, churn, setting, files):
    settings = {"DOTNET_PerfMapEnabled": setting, "DOTNET_PerfMapJitDumpPath": str(work.folder)}
    settings["DOTNET_PerfMapStubGranularity"] = "2"  # or else .NET 10 gives up on its jitdump file, also with no judder
    pid = work.record(*churn, 0, env=settings).stdout.split()[-1]
    assert files_of(pid, work.folder) == [name.format(pid) for name in files]
    assert b"Churn::Main" in (work.folder / files[0].format(pid)).read_bytes()
    assert "Churn.Main" in functions(work)
