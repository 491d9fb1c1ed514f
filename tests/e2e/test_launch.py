"""judder run as a prefix to any command: signals, terminals, environments, users and programs that it cannot enter."""

import fcntl
import os
import pathlib
import pty
import resource
import select
import shutil
import signal
import termios
from subprocess import PIPE

import pytest
from harness import NOBODY, Workspace, unprivileged, wait_until
from scenes import CHILD, WHOLE, compare, notes

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def start(work, *command, flags=(), **options):
    return work.start(work.executable, "run", "-q", "-o", "run.judder", *flags, "--", *command, stdin=PIPE, **options)


def status_field(pid, name):
    lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{name}:"))


def is_stopped(pid):
    return status_field(pid, "State") == "T"


def last_signals(judder):
    """Ends print_signals. judder takes the highest signal last, so nothing can follow it."""
    judder.send_signal(signal.SIGRTMAX)
    numbers = [int(line) for line in judder.stdout]
    assert judder.wait(timeout=60) == 0 and numbers.pop() == signal.SIGRTMAX
    return numbers


@pytest.mark.parametrize("scene", ["print_signals", "print_signals_in_own_group"])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["alone", "group"])
def test_each_signal_arrives_once(work, build, scene, send):
    with start(work, build("puppet.c"), scene) as judder:
        judder.stdout.readline()
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGTERM, signal.SIGWINCH):
            send(judder.pid, number)
            assert int(judder.stdout.readline()) == number
        # Real-time signals queue, so a copy cannot hide by merging with the original.
        for _ in range(5):
            send(judder.pid, signal.SIGRTMIN)
        assert last_signals(judder) == [signal.SIGRTMIN] * 5


def test_signals_arrive_once_after_judder_alone_was_continued(work, build):
    with start(work, build("puppet.c"), "print_signals") as judder:
        program = int(judder.stdout.readline())
        os.killpg(judder.pid, signal.SIGSTOP)
        wait_until(lambda: is_stopped(judder.pid) and is_stopped(program))
        judder.send_signal(signal.SIGCONT)
        assert int(judder.stdout.readline()) == signal.SIGCONT
        os.killpg(judder.pid, signal.SIGRTMIN)
        assert last_signals(judder) == [signal.SIGRTMIN]


def test_keeps_its_own_cpu_limit_to_itself(work, build):
    with start(work, build("puppet.c"), "print_signals") as judder:
        judder.stdout.readline()
        hard = resource.prlimit(judder.pid, resource.RLIMIT_CPU)[1]
        resource.prlimit(judder.pid, resource.RLIMIT_CPU, (0, hard))

        def was_signalled():
            """Keeps judder busy. The kernel raises the limit as it sends the signal."""
            for _ in range(50):
                os.killpg(judder.pid, signal.SIGRTMIN)
                assert int(judder.stdout.readline()) == signal.SIGRTMIN
            return resource.prlimit(judder.pid, resource.RLIMIT_CPU)[0]

        wait_until(was_signalled)
        assert last_signals(judder) == []


class Terminal:
    def __init__(self, fd):
        self.fd = fd
        self.unread = b""

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        """Returns what came before the text."""
        while text.encode() not in self.unread:
            assert select.select([self.fd], [], [], 30)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.fd, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()


def test_job_control(work, build):
    master, slave = pty.openpty()
    terminal = Terminal(master)
    options = {"stdin": slave, "stdout": slave, "stderr": slave, "env": {"PS1": "prompt> ", "LC_ALL": "C"}}
    options["preexec_fn"] = lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    with work.start("bash", "--norc", "--noediting", "-ib", **options):
        terminal.expect("prompt> ")
        terminal.type(f"{work.executable} run -q -o run.judder -- {build('puppet.c')} echo_lines\n")
        terminal.expect("\n")
        program = int(terminal.expect("\n"))
        terminal.type("\x1a")
        terminal.expect("Stopped")
        assert is_stopped(program)
        terminal.type("bg\n")
        terminal.expect("Stopped")  # again, for reading in the background
        terminal.type("fg\n")
        wait_until(lambda: not is_stopped(program))
        terminal.type("again\n")
        terminal.expect("read again")
        terminal.type("\x03")
        terminal.expect("prompt> ")
        terminal.type("echo status $?\n")
        terminal.expect("status 130")
    os.close(master)
    os.close(slave)
    assert work.frame_counts() == [CHILD]


def test_only_adds_to_the_environment(work, build):
    plugin = str(build("puppet.c").parent / "libplugin.so")

    def variables(done):
        return dict(entry.split("=", 1) for entry in done.stdout.split("\0") if entry)

    bare = variables(work.run("env", "-0", env={"LD_PRELOAD": plugin}))
    recorded = variables(work.record("env", "-0", env={"LD_PRELOAD": plugin}))
    assert recorded["LD_PRELOAD"].startswith(plugin + ":")
    assert all(recorded[name].startswith(value) for name, value in bare.items())
    changed = {name for name in recorded if recorded[name] != bare.get(name)}
    for_vulkan = {"XDG_DATA_DIRS", "VK_INSTANCE_LAYERS", "VK_ADD_LAYER_PATH"}
    assert changed == {"JUDDER_SESSION", "LD_PRELOAD", "ASAN_OPTIONS", *for_vulkan}


@pytest.mark.parametrize("launcher", [[], ["env", "-i"], ["env", "XDG_DATA_DIRS="]])
def test_keeps_the_default_data_folders(work, launcher):
    printed = work.record(*launcher, "/usr/bin/printenv", "XDG_DATA_DIRS", env={"XDG_DATA_DIRS": None}).stdout
    *defaults, own = printed.strip().split(":")
    assert defaults == ["/usr/local/share", "/usr/share"] and os.path.isdir(f"{own}/vulkan/implicit_layer.d")


def test_keeps_a_preload_that_a_launcher_sets(work, build):
    plugin = build("puppet.c").parent / "libplugin.so"
    maps = work.record("env", f"LD_PRELOAD={plugin}", "cat", "/proc/self/maps").stdout
    assert "libplugin.so" in maps and "libjudder-agent.so" in maps


def test_detach_keeps_the_process_id(work, build):
    with start(work, build("puppet.c"), "wait_for_line", flags=["--detach"]) as program:
        assert int(program.stdout.readline()) == program.pid
        # The recorder holds standard error until it has finished.
        assert program.communicate("\n", timeout=60) == ("", "")
    assert program.returncode == 0
    assert work.frame_counts() == [WHOLE]


@pytest.mark.parametrize(("source", "scene"), [("state.c", "no_company"), ("signals.c", "all_blocked")])
def test_detach_leaves_no_child_and_no_signal(work, build, source, scene):
    compare(work, build(source), scene, flags=["--detach"])


@needs_root
@pytest.mark.parametrize("flags", [[], ["--detach"]], ids=["parent", "detached"])
def test_service_that_drops_root(work, build, flags):
    compare(work, build("puppet.c"), "drop_root", frames=[WHOLE, CHILD], flags=flags)


def installed_at(work, name):
    shutil.copytree(work.prefix, work.folder / name, symlinks=True)
    return Workspace(work.folder / name, work.folder)


@needs_root
def test_child_that_cannot_read_the_agent(work, build):
    private = installed_at(work, "private")
    private.prefix.chmod(0o700)
    compare(private, build("puppet.c"), "drop_root")
    assert "puppet" in notes(work)


def assert_untouched(work, program, remark, status=0, **options):
    command = ["sh", "-c", f"{program}; exit $?"]
    compare(work, *command, frames=[], status=status, **options)
    assert f"{program} {remark}" in work.record(*command, status=status, **options).stderr


def test_static_child(work):
    assert_untouched(work, work.build("harm/hello.c", "-static"), "is statically linked")


@needs_root
def test_setuid_child(work):
    program = work.build("harm/hello.c")
    os.chown(program, NOBODY, NOBODY)
    program.chmod(0o4755)
    assert_untouched(work, program, "was not recorded: it gains privileges")


@pytest.mark.skipif(not os.path.exists("/lib/ld-linux.so.2"), reason="there is no 32-bit loader")
def test_32_bit_child_with_no_agent_for_it(work):
    work = installed_at(work, "copy")
    agents = work.prefix / "lib" / "judder"
    if (agents / "i386").exists():  # then make the tree as it is where there is no 32-bit compiler
        shutil.rmtree(agents / "i386")
        empty = agents / "lib" / "i386-linux-gnu" / "libjudder-agent.so"
        for link in (empty, agents / "lib32" / empty.name):
            link.unlink()
            work.run("gcc", "-m32", "-shared", "-nostdlib", "-x", "c", "/dev/null", "-o", link)
    program = work.build("harm/exit32.S", "-m32", "-nostdlib", "-pie")
    if work.run("sh", "-c", program, status=None).returncode != 7:
        pytest.skip("this kernel runs no 32-bit programs")
    assert_untouched(work, program, "was not recorded: it is 32-bit", status=7)


def test_prefix_with_a_space(work, build):
    compare(installed_at(work, "my tools"), build("processes.c"), "by_shell", frames=[WHOLE, CHILD, CHILD])


def test_program_outlives_the_link_to_a_prefix_with_a_space(work, build):
    spaced = installed_at(work, "my tools")
    with start(spaced, build("puppet.c"), "flood_after_line") as judder:
        judder.stdout.readline()
        judder.kill()
        judder.wait()
        work.record("true")  # clears away what the killed recorder left
        assert judder.communicate("\n", timeout=60) == ("status_of(child): 0\n", "")


@needs_root
@pytest.mark.parametrize("owner", [{}, {"user": 1, "group": 1, "extra_groups": []}], ids=["root", "user"])
def test_another_user_can_neither_read_nor_steer(work, build, owner):
    def allowed(*command):
        return work.run(*command, status=None, **unprivileged()).returncode == 0

    with start(work, build("puppet.c"), "wait_for_line", umask=0, **owner) as judder:
        maps = pathlib.Path(f"/proc/{int(judder.stdout.readline())}/maps").read_text()
        segment = next(pathlib.Path(word) for word in maps.split() if word.startswith("/dev/shm/"))
        assert not allowed("ls", segment.parent) and not allowed("ls", segment.parent.parent)
        # Even for one who knows the secret path.
        for path in (segment, segment.parent / "settings", work.folder / "run.judder"):
            assert not allowed("test", "-w", path)
        assert not allowed("test", "-r", segment) and not allowed("test", "-r", work.folder / "run.judder")
        assert not allowed("mv", segment, segment.with_name("moved"))
        judder.communicate("\n", timeout=60)
    assert not segment.parent.parent.exists()
