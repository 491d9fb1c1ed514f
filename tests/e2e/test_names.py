"""Code gets its names however it was started and packaged, and a report says how to get those that it lacks."""

import http.server
import lzma
import re
import shutil
import threading

import pytest


@pytest.fixture
def game(work):
    return work.build("reloading.c", "-Wl,--build-id", packages=["judder"])


def held_up_in(work, *flags):
    """The program's innermost frame in the worst cause, as a function and a line."""
    cause = max(work.report(*flags)["streams"][0]["causes"], key=lambda row: row["lost_ns"])["cause"]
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


def build_id_of(work, path):
    return re.search(r"Build ID: (\w+)", work.run("readelf", "-n", path, status=None).stdout)[1]


@pytest.fixture
def server(work):
    """A debuginfod server on loopback. It serves `files` by build id, and lists the ids it was asked for in `asked`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            build_id = self.path.split("/")[2]
            server.asked.append(build_id)
            self.send_response(200 if build_id in server.files else 404)
            self.end_headers()
            if build_id in server.files:
                self.wfile.write((work.folder / server.files[build_id]).read_bytes())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
        url = f"http://127.0.0.1:{server.server_port}"
        server.env = {"DEBUGINFOD_URLS": url, "DEBUGINFOD_CACHE_PATH": str(work.folder / "cache"), "no_proxy": "*"}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.sanitized
def test_debuginfod_is_asked_only_with_its_flag(work, game, server):
    work.run("objcopy", "--only-keep-debug", game, "debug")
    shutil.copy(work.folder / "debug", work.folder / "twin")
    work.run("dwz", "-m", "shared", "-M", "/nowhere/shared", "debug", "twin")
    work.run("strip", game)
    server.files = {build_id_of(work, name): name for name in ("debug", "shared")}
    work.record(game, env=server.env)
    for flags in ([], ["--frame", 20]):
        bare = work.judder("report", "run.judder", *flags, env=server.env).stdout
        assert "reloading+0x" in bare and bare.count("reloading is stripped; for names, add --symbols DIR") == 1
    assert not server.asked

    named = work.judder("report", "run.judder", "--debuginfod", env=server.env).stdout
    assert "load_level (reloading.c:" in named and "is stripped" not in named


def test_debuginfod_that_cannot_help(work, game, server):
    work.run("strip", game)
    work.record(game)
    refused = work.judder("report", "run.judder", "--debuginfod", env={"DEBUGINFOD_URLS": None}, status=2)
    assert "needs the address" in refused.stderr
    server.files = {build_id_of(work, game): work.build("reloading.c", "-O1", packages=["judder"], name="other")}
    wrong = work.judder("report", "run.judder", "--debuginfod", env=server.env)
    assert "reloading+0x" in wrong.stdout and f"not the debug file of {game}" in wrong.stderr


def test_a_report_says_how_to_get_lines_that_did_not_fit(work):
    game = work.build("reloading.c", "-Wl,--build-id", packages=["judder"])
    work.run("objcopy", "--dump-section", ".debug_str=strings", game)
    (work.folder / "strings").write_bytes((work.folder / "strings").read_bytes() + bytes(2 << 20))
    work.run("objcopy", "--update-section", ".debug_str=strings", game)
    advice = "reloading has too much debug information; for lines, add --symbols DIR"
    work.record(game, flags=["--debug-memory", "1M"])
    assert held_up_in(work) == ("load_level", None) and work.judder("report", "run.judder").stdout.count(advice) == 1
    named = work.judder("report", "run.judder", "--symbols", ".").stdout
    assert "load_level (reloading.c:" in named and advice not in named


def test_copies_of_a_plugin_are_one_cause(work, game):
    plugin = work.build("plugin.c", "-shared", "-fPIC", "-Wl,--build-id")
    work.record(game, *[shutil.copy(plugin, work.folder / f"copy{number}.so") for number in range(4)])
    causes = work.report()["streams"][0]["causes"]
    assert [cause["frames"] for cause in causes if "plugin_work" in cause["cause"]["stack"]] == [4]
