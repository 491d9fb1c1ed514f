"""Each way to install gives a judder that explains a hitch, with the sources and the build gone."""

import configparser
import os
import pty
import re
import select
import shlex
import shutil
import subprocess

import pytest
from e2e.test_help import commands_of, flags_of
from harness import PROGRAMS, ROOT, Workspace, hitch_at, wait_until
from ports import JOBS, quietly

BUILD = ROOT / os.environ.get("JUDDER_BUILD", "build")
COUNTS = "import judder; judder.Counter('steps', set='vm').add(2); judder.print_stats(set='vm'); print(judder.__file__)"


def make(folder, *words, **variables):
    """As a user would run it, and not as part of the make that runs the tests."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    return quietly("make", "-C", folder, f"JOBS={JOBS}", *words, env=environment | variables)


def assert_explains_a_hitch(work, prefix):
    work = Workspace(prefix, work.folder)
    printed = work.record(work.build("hitches.c", packages=["sdl2"]), "mutex", flags=["--refresh", "50"]).stdout
    cause = hitch_at(work.report()["streams"][0], int(printed.split()[1]))["cause"]
    assert (cause["kind"], cause["thread"], cause["via"][0]["wait"]) == ("sleep", "worker", "mutex")
    assert "slow_job" in cause["stack"]


def assert_explains_a_zone(work, program):
    work.record(program)
    worst = max(work.report()["streams"][0]["hitches"], key=lambda hitch: hitch["end_ns"] - hitch["start_ns"])
    assert (worst["cause"]["kind"], worst["cause"]["stack"][0]) == ("sleep", "find_paths")
    assert "in zone" in work.judder("report", "run.judder").stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources as they are now, committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in quietly("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for words in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Test"]):
        quietly(*git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def make_quickly():
    """Builds with no optimisation and no 32-bit agent, and shares objects between the tests through ccache."""
    cache = BUILD / "install-ccache"

    def run(folder, *words, **variables):
        options = "CMAKE_OPTIONS=-DCMAKE_BUILD_TYPE=None -DJUDDER_I386=OFF -DCMAKE_C_COMPILER_LAUNCHER=ccache"
        return make(folder, options, *words, CCACHE_DIR=str(cache), CCACHE_BASEDIR=str(folder), **variables)

    return run


def test_from_a_git_url_into_a_prefix_and_out_again(work, repository, make_quickly):
    clone, prefix = work.folder / "clone", work.folder / "my tools"
    quietly("git", "clone", f"file://{repository}", clone)
    others = {"bin/other", "lib/libother.so", "share/man/man1/other.1"}
    for name in others:
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch()
    make_quickly(clone, "install", "PREFIX=~/my tools", HOME=str(work.folder))
    installed = files_in(prefix) - others

    stage = work.folder / "stage"
    make_quickly(clone, "install", "PREFIX=/opt/judder", f"DESTDIR={stage}")
    assert files_in(stage) == {f"opt/judder/{name}" for name in installed}

    hidden = clone.rename(work.folder / "hidden")
    assert_explains_a_hitch(work, prefix)
    hidden.rename(clone)

    make_quickly(clone, "uninstall", f"PREFIX={prefix}")
    assert files_in(prefix) == others
    assert not list(prefix.rglob("*judder*"))
    assert len(files_in(stage)) == len(installed)
    make_quickly(clone, "uninstall", "PREFIX=/opt/judder", f"DESTDIR={stage}")
    assert not files_in(stage)


def test_from_a_release_tarball(work, repository, make_quickly):
    make(repository, "dist", f"BUILD={work.folder}")
    name = work.judder("--version").stdout.strip().replace(" ", "-")
    work.run("tar", "xf", f"{name}.tar.gz")
    make_quickly(work.folder / name, "install", f"PREFIX={work.folder}/prefix")
    shutil.rmtree(work.folder / name)
    assert_explains_a_hitch(work, work.folder / "prefix")


def test_from_a_debian_package(work):
    package = make(ROOT, "--no-print-directory", "--old-file=all", "deb", f"BUILD={BUILD}").split("Made ")[1].strip()
    assert re.search(r"libc6 \(>= .*libdw1", quietly("dpkg-deb", "--field", package, "Depends"))
    for line in quietly("dpkg-deb", "--contents", package).splitlines():
        assert re.match(r"(l\S+|[-d]rw.r-.r-.) root/root .* \./(usr/.*)?$", line)
    quietly("dpkg-deb", "--extract", package, work.folder / "root")
    prefix = work.folder / "root" / "usr"
    assert {"share/man/man1/judder-run.1.gz", "share/zsh/vendor-completions/_judder"} <= files_in(prefix)
    assert_explains_a_hitch(work, prefix)
    unpacked = Workspace(prefix, work.folder)
    assert_explains_a_zone(unpacked, unpacked.build("zones.c", packages=["judder"]))

    # Debian's Python finds the package by its usual path, and the package leaves nothing behind.
    script = f"import sys; sys.path[:0] = ['{prefix.parent}' + folder for folder in sys.path if folder]\n{COUNTS}"
    assert work.run("/usr/bin/python3", "-I", "-c", script).stdout.startswith(f"steps=2\n{prefix}/")
    assert list(prefix.rglob("*.pyc"))
    quietly("dpkg-deb", "--control", package, work.folder / "control")
    work.run("control/prerm", "remove", env={"DPKG_ROOT": str(prefix.parent)})
    assert not list(prefix.rglob("__pycache__"))


def test_pip_installs_the_python_package_from_a_git_url(work, repository):
    quietly("/usr/bin/python3", "-m", "venv", "--system-site-packages", "--without-pip", work.folder / "venv")
    python = work.folder / "venv/bin/python3"
    quietly(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", f"git+file://{repository}")
    assert work.run(python, "-I", "-c", COUNTS).stdout.startswith(f"steps=2\n{work.folder}/venv/")
    version = work.run(python, "-I", "-c", "import importlib.metadata as m; print('judder', m.version('judder'))")
    assert version.stdout == work.judder("--version").stdout


def build_client(work, finding, *options):
    (work.folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(game C)
        {finding}
        foreach(kind judder static)
            add_executable(with_${{kind}} {PROGRAMS}/zones.c)
            target_link_libraries(with_${{kind}} PRIVATE judder::${{kind}})
        endforeach()""")
    quietly("cmake", "-S", work.folder, "-B", work.folder / "build", *options)
    quietly("cmake", "--build", work.folder / "build", "-j", JOBS)
    return work.folder / "build"


def test_through_fetch_content_which_looks_for_no_dependency(work, repository):
    finding = f"""
        include(FetchContent)
        FetchContent_Declare(judder GIT_REPOSITORY file://{repository} GIT_TAG main)
        FetchContent_MakeAvailable(judder)"""
    # Every search for a library, a header or a package is sent to an empty folder.
    nowhere = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("LIBRARY", "INCLUDE", "PACKAGE")]
    options = [f"-DCMAKE_FIND_ROOT_PATH={work.folder}/nothing", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"]
    build = build_client(work, finding, *nowhere, *options)
    made = {path.name.split(".so")[0] for path in (build / "_deps/judder-build").rglob("lib*") if path.is_file()}
    assert made == {"libjudder", "libjudder.a"}
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    for program in ("with_judder", "with_static"):
        assert_explains_a_zone(work, build / program)


def test_through_find_package(work):
    build = build_client(work, "find_package(judder REQUIRED)", f"-DCMAKE_PREFIX_PATH={work.prefix}")
    assert_explains_a_zone(work, build / "with_judder")


def test_every_command_has_a_manual_page_with_its_flags_and_example(work):
    def page(name):
        done = work.run("man", "--warnings", name, env={"MANPATH": f"{work.prefix}/share/man", "MANWIDTH": "200"})
        assert not done.stderr
        return done.stdout

    overview = page("judder")
    for command in commands_of(work):
        assert f"judder-{command}(1)" in overview
        text = page(f"judder-{command}")
        assert all(flag in text for flag in flags_of(work, command))
        assert re.search(r"^Example: (.*)", work.judder(command, "--help").stdout, re.MULTILINE)[1] in text


def test_zsh_completes(work):
    (work.folder / "evening.judder").touch()
    (work.folder / ".zshrc").write_text(f"""
        fpath=({work.prefix}/share/zsh/site-functions $fpath)
        autoload compinit && compinit -u -D
        tell() {{ print -r -- $BUFFER >>completed; BUFFER= }}
        zle -N tell
        bindkey '^T' tell
        PS1=ready""")
    expected = {
        "rep": "report",
        "report eve": "report evening.judder",
        "run --keep=": "run --keep=all",
        "run -o eve": "run -o evening.judder",
        "run -- sleep eve": "run -- sleep evening.judder",
        "run -- basenam": "run -- basename",
    } | {f"{command} --hel": f"{command} --help" for command in commands_of(work)}
    ours, theirs = pty.openpty()
    screen = bytearray()
    completed = work.folder / "completed"

    def once_drawn(condition):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 4096))
        return condition()

    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "env": {"TERM": "xterm", "ZDOTDIR": None}}
    with work.start("zsh", "--no-globalrcs", "-i", **terminal):
        wait_until(lambda: once_drawn(lambda: b"ready" in screen))
        completed.touch()
        for count, typed in enumerate(expected, 1):
            os.write(ours, f"judder {typed}\t\x14".encode())
            wait_until(lambda count=count: once_drawn(lambda: completed.read_text().count("\n") == count))
    os.close(ours)
    os.close(theirs)
    assert [line.strip() for line in completed.read_text().splitlines()] == [f"judder {x}" for x in expected.values()]


def test_the_systemd_example_is_valid_and_its_commands_work(work):
    display = work.build("zones.c", packages=["judder"])
    text = (work.prefix / "share/doc/judder/examples/display.service").read_text()
    text = text.replace("=judder ", f"={work.executable} ").replace("/usr/local/bin/display", str(display))
    (work.folder / "display.service").write_text(text)
    assert "display.service" not in work.run("systemd-analyze", "verify", "--man=no", "./display.service").stderr

    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string(re.sub(r"\$\{\w+_DIRECTORY\}", str(work.folder), text.replace("\\\n", "")))
    (work.folder / "run.judder").write_text("the run before")
    work.run(*shlex.split(unit["Service"]["ExecStartPre"].lstrip("-")))
    work.run(*shlex.split(unit["Service"]["ExecStart"]), stdout=subprocess.DEVNULL)
    wait_until(lambda: work.report()["complete"])
    assert (work.folder / "previous.judder").read_text() == "the run before"
    assert (work.folder / "stats.json").exists()
    assert "find_paths" in work.judder("report", "run.judder").stdout
