"""The library and the agent on other processors, under this machine's recorder. tests/long has the recorder's turn."""

import json
import platform
import re
import tempfile
from pathlib import Path

import pytest
from e2e import test_causes, test_presents, test_statistics, test_traces
from e2e.test_statistics import program  # noqa: F401
from harness import PROGRAMS, ROOT, hitch_at
from ports import AGENT, PORTS, TIME64, Port, PortWorkspace, quietly, with_own_recorder

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the cross compilers are for x86-64")


def on(*names):
    return pytest.mark.parametrize("work", names, indirect=True)


EACH_PROCESSOR = on("i386", "aarch64-64k", "arm")


@pytest.fixture(scope="module")
def trees():
    with tempfile.TemporaryDirectory(prefix="judder-test-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def work(request, work, trees):
    port = PORTS[request.param]
    tree = trees / port.triple
    if not tree.exists():
        with_own_recorder(port, work.prefix, tree)
    return PortWorkspace(port, tree, work.folder)


@EACH_PROCESSOR
def test_presents_are_counted(work):
    scenes = test_presents.build_scenes(work)
    for scene, source in {"by_dlsym": "EGL", "by_glx_lookup": "GLX", "commits": "Wayland"}.items():
        work.record(scenes, scene)
        assert test_presents.streams_of(work) == [(source, test_presents.PRESENTS)], scene
    # The forwarders must keep every register that may hold an argument.
    expected = work.run(scenes, "controller").stdout
    assert work.record(scenes, "controller", flags=["--frame-at", "control_step"]).stdout == expected
    assert work.frame_counts() == [test_presents.PRESENTS - 1]


@on("i386", "aarch64-16k", "arm")
def test_waits_lead_to_the_worker_and_the_stats_file_has_them(work):
    names = ["mutex", "condition", "semaphore", "pipe"]
    flags = ["--refresh", "50", "--stats-file", "stats.json"]
    printed = work.record(work.build("hitches.c", packages=["sdl2"]), *names, flags=flags).stdout
    (stream,) = work.report()["streams"]
    for name, hitch in test_presents.named_hitches(stream, printed).items():
        cause = hitch["cause"]
        assert (name, cause["kind"], cause["thread"]) == (name, "sleep", "worker")
        assert [step["wait"] for step in cause["via"]] == [test_causes.THROUGH_A_WORKER[name]]
        # Only a recorder of its own kind unwinds an aarch64 program.
        assert "slow_job" in cause["stack"] or work.port.debian == "arm64"
    assert stream["frames"] == 40 + 6 * len(names) - 1
    assert stream["totals"].items() <= json.loads((work.folder / "stats.json").read_text())["totals"].items()


@on("i386")
def test_work_and_unwrapped_calls_are_named(work):
    hitches = test_causes.provoke(work, ["cpu", "scans", "stream_lock"])
    test_causes.assert_worked(hitches["cpu"], "cpu")
    scans = hitches["scans"]["cause"]
    assert (scans["kind"], scans["subject"], scans["stack"][-1]) == ("io", "a pipe", "main")
    assert hitches["stream_lock"]["cause"]["thread"] == "worker"


@on("i386")
def test_vulkan_layer(work):
    test_presents.test_vulkan_layer(work)


@on("i386-time64", "arm-time64")
def test_calls_with_a_64_bit_time(work):
    printed = work.record(work.build("ports/timed.c", packages=["sdl2"]), flags=["--refresh", "50"]).stdout
    (stream,) = work.report()["streams"]
    kinds = {name: hitch_at(stream, int(ns))["cause"]["kind"] for name, ns in map(str.split, printed.splitlines())}
    sleeps = dict.fromkeys(["nanosleep", "clock_nanosleep", "select"], "sleep")
    assert kinds == sleeps | {"pthread_cond_clockwait": "timeout", "sem_clockwait": "timeout", "ppoll": "io"}


@EACH_PROCESSOR
def test_the_library_counts_and_traces(work, program):  # noqa: F811
    line = work.record(program, "kinds").stdout.splitlines()[1]
    assert test_statistics.own_part(line) == test_statistics.KINDS
    assert test_statistics.KINDS in work.judder("stats", "run.judder").stdout
    test_statistics.test_large_values_keep_an_exact_mean_and_maximum(work, program)

    traces = work.build("traces_header.c", packages=["judder"])
    printed = work.record(traces, flags=["-t", "words"]).stdout.splitlines()
    assert printed[:-1] == test_traces.logged(work, "--name", "words")
    assert printed[:-1] == [f"[words]{line}" for line in test_traces.EVERY_FORM]
    assert test_traces.logged(work, "--name", "net") == [test_traces.WITH_ERRNO]


@EACH_PROCESSOR
def test_they_need_only_the_c_library(work):
    for library in (agent_of(work), work.library_folder / "libjudder.so"):
        needed = re.findall(r"NEEDED.*\[(.*)\]", quietly("readelf", "--dynamic", library))
        assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


def exports(library):
    """The versions of each function, with their addresses."""
    found = {}
    for line in quietly("readelf", "--dyn-syms", "--wide", library).splitlines():
        if match := re.search(r": ([0-9a-f]+) +\S+ I?FUNC +\w+ +DEFAULT +\d+ (\w+)(@@?)?(\S*)", line):
            found.setdefault(match[2], {})[match[4]] = (match[1], match[3] == "@@")
    return found


def agent_of(work):
    return work.prefix / "lib/judder" / ("native" if work.port.emulator else "i386") / AGENT


@EACH_PROCESSOR
def test_a_wrapper_stands_for_the_current_forms_of_its_function_and_no_other(work):
    libc = exports(f"{work.root}/lib/libc.so.6")
    for name, own in exports(agent_of(work)).items():
        versions = libc.get(name, {})
        current = {address for address, is_default in versions.values() if is_default}
        covered = {version for version in versions if version in own or "" in own}
        assert covered == {version for version, (address, _) in versions.items() if address in current}, name


@on("i386", "arm")
def test_a_wrapped_function_is_wrapped_under_its_64_bit_names_too(work):
    wrapped = exports(agent_of(work))
    names = [name for name in wrapped.keys() & exports(f"{work.root}/lib/libc.so.6").keys() if name[0] != "_"]
    sources = "".join(file.read_text() for file in (ROOT / "src/inprocess/agent").rglob("*.c"))
    headers = set(re.findall(r"#include <(?!vulkan|linux/|judder|cpuid).*>", sources))
    (work.folder / "names.c").write_text("\n".join(sorted(headers)) + f"\nvoid *all[] = {{{', '.join(names)}}};\n")
    work.run(work.compiler, "-D_GNU_SOURCE", *TIME64, "-c", "names.c")
    used = set(work.run("nm", "--undefined-only", "--just-symbols", "names.o").stdout.split())
    assert "__nanosleep64" in used
    assert used - wrapped.keys() == set()


@pytest.mark.parametrize("port", [Port("x86_64-linux-gnu"), PORTS["i386"], PORTS["aarch64"], PORTS["arm"]])
def test_a_hook_sees_the_arguments_on_the_stack_too(tmp_path, port):
    sources = [PROGRAMS / "ports" / name for name in ("forwarder.c", "forwarder.S")]
    quietly(f"{port.triple}-gcc", "-static", f"-I{ROOT}/src", *sources, "-o", tmp_path / "forwarder")
    printed = quietly(*filter(None, [port.emulator, tmp_path / "forwarder"]))
    assert printed == "1 2 3 4 5 6 7 8 9 10 11 12 13\n" * 2


def test_shared_memory_has_one_layout(tmp_path):
    headers = sorted(
        set((ROOT / "src/wire").glob("*.h")) - {ROOT / "src/wire/stat_fields.h"}
    )  # that one is for printing
    names = re.findall(r"^struct (\w+) \{", "".join(header.read_text() for header in headers), re.MULTILINE)
    names.remove("jd_windows_stack")  # each side makes its own, which is never shared
    source = tmp_path / "sizes.c"
    source.write_text("".join(f"char size_of_{name}[sizeof(struct {name})];\n" for name in names))
    flags = ["-D_GNU_SOURCE", f"-I{ROOT}/src", f"-I{ROOT}/include", *(f"-include{header}" for header in headers)]

    def sizes(compiler):
        quietly(compiler, *flags, "-c", source, "-o", tmp_path / "sizes.o")
        symbols = quietly("nm", "--print-size", tmp_path / "sizes.o").splitlines()
        return {words[3]: int(words[1], 16) for words in map(str.split, symbols) if words[-1].startswith("size_of_")}

    own = sizes("gcc")
    assert "size_of_jd_header" in own
    for triple in {port.triple for port in PORTS.values()}:
        assert sizes(f"{triple}-gcc") == own, triple


@on("arm")
def test_the_first_raspberry_pis_need_no_atomics_library(work):
    work.run(
        work.compiler,
        "-marm",
        "-march=armv6+fp",
        "-O2",
        f"-I{ROOT}/include",
        "-D_GNU_SOURCE",
        "-c",
        ROOT / "tests/programs/statistics.c",
    )
    assert "__atomic" not in work.run("nm", "statistics.o").stdout
