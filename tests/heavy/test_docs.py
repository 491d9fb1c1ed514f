"""Runs the manual's commands and compiles its code. docs/architecture.md says what each kind of block promises."""

import concurrent.futures
import contextlib
import gzip
import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from frame_logs import write_log
from harness import PROGRAMS, ROOT, Workspace
from manual import PAGES, page_of

BUILD = ROOT / os.environ.get("JUDDER_BUILD", "build")

# Commands that are left out, and why. test_reference.py still checks the options that they give judder.
NOT_RUN = {
    r"^(sudo )?make\b": "test_install.py and tests/long/test_fresh_debian.py run these",
    r"^cmake .*arm64": "tests/long/test_cross_recorder.py builds so",
    r"^npm |-m pytest ": "these check judder itself",
    r"\bjudder top\b": "it needs a terminal, which test_top.py gives it",
    r"^judder mark\b": "it would mark the recordings of other tests; test_marks.py runs it",
    r"^go tool pprof": "tests/long/test_profile_peers.py installs Go to run it",
    r"\./synth\b|^pw-metadata": "it needs a sound server, which test_sound_servers.py starts",
    r"\baplay\b": "it needs a sound card",
    r"\bservo\b": "test_deadlines.py records such a loop",
}

# What would take minutes, or reach outside the page's own folder.
REPLACED = {r"--duration 10m": "--duration 1s", r"--metrics \S*9464": "--metrics 0", r"/var/lib/\S*/": ""}

# A function that the page's recordings must blame for some hitch.
BLAMED = {
    "game.md": "unpack_room",
    "engine.md": "sort_sprites",
    "display.md": "fetch_weather",
    "emulator.md": "unpack_mesh",
}

# On a busy machine a gate may rightly fail, or reach no verdict.
JUDDER = """
case " $* " in
" compare "* | " soak "* | *" --max-late-pct "*)
    {executable} "$@" >verdict 2>&1 || [ $? = 1 ] || grep -i 'no verdict: ' verdict || ! cat verdict ;;
*) exec {executable} "$@" ;;
esac"""


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def desk(prefix, tmp_path_factory):
    """A folder with what the pages suppose that their reader has. Each page is run in a copy."""
    work = Workspace(prefix, tmp_path_factory.mktemp("desk"))
    for folder in ("tools", "old", "new", "build", "debug"):
        (work.folder / folder).mkdir()
    write_script(work.folder / "tools/judder", JUDDER.format(executable=work.executable))
    write_script(work.folder / "tools/flamegraph.pl", "cat")
    (work.folder / "tools/python3").symlink_to("/usr/bin/python3")
    (work.folder / "build/bin").symlink_to(BUILD / "bin")
    (work.folder / "examples").symlink_to(ROOT / "examples")
    for source in ("game.c", "loop.h"):
        shutil.copy(PROGRAMS / source, work.folder)
    game = work.build("game.c", "-DUNMODIFIED", packages=["sdl2"])
    for name in ("old/game", "new/game", "debug/game", "display"):
        shutil.copy(game, work.folder / name)
    work.record(game, output="game.judder")
    for name in ("old", "new"):
        shutil.copy(work.folder / "game.judder", work.folder / f"{name}.judder")
    (work.folder / "game.py").write_text("import judder\njudder.frame()\n")
    write_log(work, "old.csv", late=range(0, 6000, 500))
    write_log(work, "new.csv", late=range(0, 6000, 100))
    (work.folder / "PresentMon.csv").write_text("Application,MsBetweenPresents\n" + "game.exe,16.667\n" * 200)
    (work.folder / "MangoHud.csv.gz").write_bytes(gzip.compress(b"fps,frametime\n" + b"60,16.667\n" * 200))
    return work


def command_for(block):
    """The shell's lines that carry out a block, or check it."""
    text = block.text
    for pattern, replacement in REPLACED.items():
        text = re.sub(pattern, replacement, text)
    if block.language == "sh":
        lines = text.replace("\\\n", "").splitlines()
        return "\n".join(line for line in lines if not any(re.search(pattern, line) for pattern in NOT_RUN))
    if block.language in ("text", "ini"):
        return ""
    if block.language == "json":
        json.loads(block.text)
        return ""

    def feed(command, text):
        return f"{command} <<'END_OF_BLOCK'\n{text}END_OF_BLOCK\n"

    saved = feed(f"cat >{block.file_name}", block.text) if block.file_name else ""
    if block.language == "c":
        compiler = (
            "cc -std=gnu11 -Wall -Wextra -Werror -fsyntax-only -Iexamples $(pkg-config --cflags judder lua5.4) -xc -"
        )
        fragment = f'#include "{PROGRAMS}/snippets.h"\nvoid fragment(void) {{\n{block.text}}}\n'
        return saved + feed(compiler, block.text if "#include" in block.text else fragment)
    if block.language == "python":
        return saved or feed("python3 -", (PROGRAMS / "python/snippets.py").read_text() + text)
    if block.language == "cmake":
        project = f"cmake_minimum_required(VERSION 3.18)\nproject(game C)\nadd_executable(game game.c)\n{text}"
        return feed("cat >CMakeLists.txt", project) + f"cmake -B configured -DFETCHCONTENT_SOURCE_DIR_JUDDER={ROOT}"
    raise ValueError(f'no test checks a block of "{block.language}"')


def run_page(page, desk, folder):
    """Returns what went wrong, or None."""
    if re.search(r"\n\n {4}", page.prose):
        return "an indented block is not checked: fence it, and name its language"
    for block in page.blocks:
        if block.file_name and not any(block.file_name in other.text for other in page.blocks_of("sh")):
            return f"no command uses {block.file_name}"
    try:
        script = "\n".join(map(command_for, page.blocks))
    except ValueError as error:
        return str(error)
    if not script.strip():
        return None
    shutil.copytree(desk.folder, folder, symlinks=True)
    (folder / "started").touch()
    work = Workspace(desk.prefix, folder)
    environment = {
        "PATH": f"{folder}/tools:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{work.library_folder}/pkgconfig",
        "LD_LIBRARY_PATH": str(work.library_folder),
        "PYTHONPATH": f"{work.library_folder}/judder/python",
    }
    with (folder / "printed").open("w") as printed:
        streams = {"stdout": printed, "stderr": subprocess.STDOUT}
        with work.start("bash", "-exo", "pipefail", "-c", f"{script}\nwait", env=environment, **streams) as shell:
            status = shell.wait(timeout=300)
            with contextlib.suppress(ProcessLookupError):  # what a failed page left in the background
                os.killpg(shell.pid, signal.SIGKILL)
    if status:
        return f"exit status {status} after:\n{(folder / 'printed').read_text(errors='replace')[-1500:]}"
    if function := BLAMED.get(page.path.name):
        made = [path for path in folder.glob("*.judder") if path.stat().st_mtime > (folder / "started").stat().st_mtime]
        if not any(function in work.judder("report", "--all", path).stdout for path in made):
            return f"no cause names {function}"
    return None


def test_every_page(desk, tmp_path):
    # The programs mostly sleep until their next frame, so several pages can run at once.
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        faults = pool.map(lambda index: run_page(PAGES[index], desk, tmp_path / str(index)), range(len(PAGES)))
    failed = [f"{page.path.relative_to(ROOT)}: {fault}" for page, fault in zip(PAGES, faults, strict=True) if fault]
    assert not failed, "\n\n".join(failed)


def test_each_exception_is_still_needed():
    commands = "\n".join(block.text for page in PAGES for block in page.blocks_of("sh"))
    for pattern in (*NOT_RUN, *REPLACED):
        assert re.search(pattern, commands, re.MULTILINE), pattern
    assert set(BLAMED) <= {page.path.name for page in PAGES}


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("```sh\njudder report --frames 3\ntrue\n```", "unknown option --frames"),
        ("```sh\njudder report gone.judder | cat\n```", "gone.judder"),
        ("```sh\njudder compare old.csv gone.csv\n```", "gone.csv"),
        ("```sh\njudder soak gone.json\n```", "gone.json"),
        ('```c\njd_op("spawn");\n```', "too few arguments"),
        ("```python\nimport judder\njudder.frames()\n```", "no attribute 'frames'"),
        ("```python\n# unused.py\n```", "no command uses"),
        ("```json\n{,}\n```", "Expecting"),
        ("```\njudder report\n```", "no test checks"),
        ("Run:\n\n    judder report\n", "indented"),
    ],
)
def test_a_wrong_page_fails(desk, work, text, fault):
    assert fault in (run_page(page_of(work, text), desk, work.folder / "copy") or "")
