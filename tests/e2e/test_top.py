"""judder top, in a tmux server of the test's own."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import ROOT, wait_until

pytestmark = pytest.mark.sanitized

UNICODE = ["LC_ALL=C.UTF-8"]


class Terminal:
    def __init__(self, work):
        self.work = work

    def tmux(self, *words):
        return self.work.run("tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *words, env={"TMUX": None}).stdout

    def open(self, *words, env=UNICODE, size=(120, 40)):
        """Runs top, and then says how that ended."""
        script = '"$@"; echo "status $? $(stty -a | grep -o "[-]*icanon")"; exec sleep 600'
        command = ["env", "NO_COLOR=", *env, "sh", "-c", script, "sh", self.work.executable, "top", *words]
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], *command)

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def expect(self, pattern):
        try:
            return wait_until(lambda: re.search(pattern, self.screen(), re.MULTILINE), 60)
        except AssertionError:
            pytest.fail(f"no {pattern!r} in:\n{self.screen()}")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", "-x", columns, "-y", rows)


@pytest.fixture
def terminal(work):
    terminal = Terminal(work)
    yield terminal
    terminal.tmux("kill-server")


@contextlib.contextmanager
def recording(work, *words, flags=()):
    program = work.build("showcase.c", packages=["judder"])
    command = [work.executable, "run", "-q", "-o", "run.judder", "--refresh", 100, *flags, "--", program, 0, *words]
    with work.start(*command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as recorder:
        wait_until(lambda: work.judder("report", "run.judder", status=None).stdout.startswith(("showcase", "=cmd")))
        yield recorder, work.report()["streams"][0]["pid"]


def test_a_live_program_is_watched_and_steered_to_its_end(work, terminal):
    def state_of(name):
        return re.search(rf"^{name} +(\w+) +(-?\d+)", work.judder("list", pid).stdout, re.MULTILINE).groups()

    with recording(work) as (recorder, pid):
        terminal.open(pid)
        terminal.expect(rf"● live  showcase  100.0 Hz .* pid {pid}")
        terminal.expect(r"10 ms┤ .*█")
        terminal.expect(r'ms  showcase waited on a \w+ for \\x1b\]0;x\\x07"lo\\der, which')
        assert terminal.tmux("display-message", "-p", "#{pane_title}") != "x\n"
        assert re.search(r"\x1b\[3[13]m[█▲]", terminal.screen("-e"))

        terminal.expect(r"^ wire +off +Bytes  \[31mread")
        terminal.press("Tab", "Down", "Space")
        terminal.expect(r"^›wire +recorded")
        assert state_of("wire")[0] == "recorded"
        terminal.press("Tab", "m")
        terminal.expect(r"\[Marks\].*\n›\d:\d\d  .*frame \d+")
        terminal.press("Left")
        terminal.expect(r"showcase/\d+ \[wire\]frame \d+")
        terminal.press("Right", "Right", "Tab", "p")
        wait_until(lambda: state_of("wire")[0] == "printed")
        work.judder("set", pid, "wire=0")
        terminal.expect(r"^›wire +off")

        terminal.press("Down", "Enter", "7", "q")
        terminal.expect(r"^›stall_ms +7▏")
        terminal.press("Escape")
        terminal.expect(r"^›stall_ms +0 ")
        terminal.press("6", "0", "0", "0", "0", "0", "1", "BSpace", "Enter")
        terminal.expect(r"● stalled for [\s\S]*showcase has presented nothing for")
        assert state_of("stall_ms") == ("tweak", "600000")

        os.kill(pid, signal.SIGKILL)
        recorder.wait(60)
    (stream,) = work.report()["streams"]
    shown = terminal.expect(r"■ ended by signal 9.*\n.* late ([\d.]+)% of ([\d,]+) ")
    assert float(shown[1]) == pytest.approx(stream["late_pct"], abs=0.06)
    assert int(shown[2].replace(",", "")) == stream["totals"]["timed_frames"]
    assert "Traces and tweaks" not in terminal.screen()
    terminal.press("m")
    terminal.expect("No mark was set: no recorder")
    terminal.press("q")
    terminal.expect("^status 0 icanon")


def test_the_display_is_in_the_title(work, terminal):
    work.record(work.build("graphics/vulkan_chain.c"), "timing")
    terminal.open("run.judder")
    terminal.expect(r"■ ended.* on 200\.0 Hz")


def test_a_finished_run_at_every_size_and_in_ascii(work, terminal):
    program = work.build("showcase.c", packages=["judder"])
    work.record(program, 40, "sly", flags=["--refresh", "100"])
    (stream,) = work.report()["streams"]
    terminal.open("run.judder", env=["LC_ALL=C", "NO_COLOR=1", "LINES=24", "COLUMNS=80"])
    terminal.expect(re.escape("""# ended  =cmd|' /C calc'!A0;+1,"?"\\x0a\\x1b[2J """))
    terminal.expect(r"10 ms\| .*#")
    assert terminal.screen().isascii()
    assert not re.search(r"\x1b\[(\d+;)*3[1-7]", terminal.screen("-e"))

    terminal.press("End", "Enter")
    terminal.expect(rf"Frame {stream['hitches'][0]['frame']}, at 0:\d\d: {stream['hitches'][0]['class']}")
    terminal.press("Enter", "Right", "Enter")
    terminal.expect(rf"judder report --frame {stream['causes'][0]['worst_frame']} shows the worst one's")
    terminal.press("Enter", "z", "z")
    terminal.expect("frames ago +each frame +now")
    for size in ((1, 1), (2, 50), (700, 3), (11, 9), (24, 7), (700, 200)):
        terminal.resize(*size)
        terminal.press("Enter", "NPage", "Enter", "Right", "s", "Tab", "Z")
    terminal.resize(40, 12)
    terminal.expect(r"\A # ended .*~\n.* late .*\n(.*\n){9} q quit .*\n\Z")

    # The next run of a service empties the file, and --max-size puts another in its place.
    (work.folder / "first.judder").write_bytes((work.folder / "run.judder").read_bytes())
    work.record(program, 5)
    terminal.expect("# ended  showcase")
    (work.folder / "first.judder").replace(work.folder / "run.judder")
    terminal.expect("# ended  =cmd")
    terminal.press("q")
    terminal.expect("^status 0 icanon")


def test_a_file_that_is_no_recording_gives_the_terminal_back(work, terminal):
    (work.folder / "notes").write_text("time_s\n1\n")
    terminal.open("notes")
    terminal.expect("^judder: notes is not a judder recording\nstatus 2 icanon")


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("absent", "cannot read absent"),
        (".", "not a regular file"),
        (os.getpid(), "not being recorded; quit it and start it again"),
        (999999999, "there is no process"),
        ("file", "ssh -t"),
    ],
    ids=["absent", "folder", "unrecorded", "gone", "no terminal"],
)
def test_a_refusal_is_one_line(work, word, message):
    (work.folder / "file").touch()
    result = work.judder("top", word, status=2)
    assert message in result.stderr
    assert (result.stderr.count("\n"), result.stdout) == (1, "")


def test_stripped_code_is_named_from_a_folder(work, terminal):
    program = work.build("inlined_work.c", "-Wl,--build-id", packages=["judder"])
    (work.folder / "symbols").mkdir()
    shutil.copy(program, work.folder / "symbols")
    work.run("strip", program)
    work.record(program, flags=["--refresh", "50"])
    terminal.open("run.judder", "--symbols", "symbols")
    terminal.expect(r"slept in save \(inlined_work.c:\d+\) < update")


def test_a_missing_folder_of_symbols_is_refused(work, terminal):
    terminal.open(next((ROOT / "tests/releases/0.1").glob("*.judder")), "--symbols", "absent")
    terminal.expect("^judder: cannot read the folder absent.*\nstatus 2 icanon")
