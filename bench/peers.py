"""The other tools' programs. Each function builds one, and gives a way to run it with its arguments."""

import contextlib
import os
import pathlib
import re
import subprocess
import time
from collections.abc import Callable, Iterator

from rig import Invalid, Missing, Rig, Run, Word, conda_package, expect_count, package_flags, tool

Runner = Callable[[list[Word]], Run]
NOBODY = 65534


@contextlib.contextmanager
def glib(rig: Rig) -> Iterator[Runner]:
    program = rig.build("with_glib.c", *package_flags("glib-2.0"))
    yield lambda arguments: rig.run(program, *arguments, env={"G_MESSAGES_DEBUG": ""})


@contextlib.contextmanager
def spdlog(rig: Rig) -> Iterator[Runner]:
    program = rig.build("with_spdlog.cpp", *package_flags("spdlog"))
    yield lambda arguments: rig.run(program, *arguments)


@contextlib.contextmanager
def quill(rig: Rig) -> Iterator[Runner]:
    program = rig.build("with_quill.cpp", "-isystem", conda_package("quill") / "include")

    def run(arguments: list[Word]) -> Run:
        done = rig.run(program, *arguments)
        lines = (rig.folder / "quill.log").read_bytes().count(b"\n")
        expect_count("of quill's lines", lines, 0 if "flag_test" in arguments else done["count"])
        return done

    yield run


@contextlib.contextmanager
def tracy(rig: Rig) -> Iterator[Runner]:
    apart = [tool("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        raise Missing("it listens on every interface, and no network namespace could be made for it")
    # Its packaged builds are shared libraries, in which a zone takes several times as long.
    if "TRACY_SOURCE" not in os.environ:
        raise Missing("TRACY_SOURCE does not name a checkout of it")
    folder = pathlib.Path(os.environ["TRACY_SOURCE"]).resolve() / "public"
    program = rig.build("with_tracy.cpp", "-DTRACY_ENABLE", "-DNDEBUG", "-isystem", folder, folder / "TracyClient.cpp")
    # Its zones alone are to be timed: no sampling, and no tracing of the scheduler.
    quiet = {"TRACY_NO_SAMPLING": "1", "TRACY_NO_SYS_TRACE": "1", "TRACY_NO_INVARIANT_CHECK": "1"}
    yield lambda arguments: rig.run(*apart, program, *arguments, env=quiet)


@contextlib.contextmanager
def lttng(rig: Rig) -> Iterator[Runner]:
    """With a daemon of its own, which is never root's, since that one would serve the whole machine."""
    program = rig.build("with_lttng.c", *package_flags("lttng-ust"))
    daemon, client = tool("lttng-sessiond"), tool("lttng")
    home = rig.folder / "lttng"
    home.mkdir(exist_ok=True)
    home.chmod(0o777)
    user = [tool("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] if not os.geteuid() else []
    there = [*user, "env", f"LTTNG_HOME={home}", f"HOME={home}"]

    def say(*words: Word) -> str:
        return rig.run(*there, client, "--no-sessiond", *words).output

    def run(arguments: list[Word]) -> Run:
        say("create", "bench", f"--output={home}/trace")
        say("enable-channel", "--userspace", "--subbuf-size=4M", "--num-subbuf=4", "wide")
        say("enable-event", "--userspace", "--channel=wide", "bench:busy")
        say("start")
        done = rig.run(*there, program, *arguments)
        say("stop")
        discarded = re.search(r"Discarded events: (\d+)", say("list", "bench"))
        written = sum(path.stat().st_size for path in home.glob("trace/**/wide_*") if path.suffix != ".idx")
        say("destroy")
        rig.run("rm", "-r", home / "trace")
        if not discarded or int(discarded[1]) or written < 8 * done["count"]:
            raise Invalid("LTTng did not record every event")
        return done

    with subprocess.Popen([*there, daemon, "--no-kernel", "--quiet"]) as process:
        try:
            for _ in range(100):
                if not subprocess.run([*there, client, "--no-sessiond", "list"], capture_output=True).returncode:
                    break
                time.sleep(0.05)
            yield run
        finally:
            process.terminate()
