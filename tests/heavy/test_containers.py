"""A real `flatpak run`, a stand-in for Steam's container, and sandboxes that keep the agent out."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest
from harness import wait_until
from sandboxes import (
    LINKS,
    SHORT,
    SYSTEM,
    assert_is_explained,
    build_game,
    in_bubblewrap,
    need_bubblewrap,
    note_kinds,
    on_x86_64,
)

pytestmark = on_x86_64

LIBRARIES = "lib/x86_64-linux-gnu"
LOADER = "ld-linux-x86-64.so.2"
APPLICATION = "org.example.Game"
APART = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]


@pytest.fixture(autouse=True)
def has_bubblewrap():
    need_bubblewrap()


def make_runtime(folder):
    """A /usr with the C library and a shell. Its loader is an absolute link, as in real runtimes."""
    for name in ("bin", "lib64", LIBRARIES):
        (folder / name).mkdir(parents=True)
    for name in (LOADER, "libc.so.6"):
        shutil.copy(f"/usr/{LIBRARIES}/{name}", folder / LIBRARIES)
    (folder / "lib64" / LOADER).symlink_to(f"/usr/{LIBRARIES}/{LOADER}")
    shutil.copy("/bin/dash", folder / "bin/sh")
    return folder


def install_flatpak(work):
    """Builds a runtime and an application, and installs both in the scratch folder. Returns the environment."""
    env = {
        name: str(work.folder / name.lower()) for name in ("FLATPAK_USER_DIR", "FLATPAK_SYSTEM_DIR", "XDG_RUNTIME_DIR")
    }
    os.mkdir(env["XDG_RUNTIME_DIR"], 0o700)
    bus = f"unix:path={work.folder}/bus"
    env |= {
        "DBUS_SESSION_BUS_ADDRESS": bus,
        "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={work.folder}/none",
        "DISPLAY": None,
        **SHORT,
    }
    runtime = "org.example.Platform/x86_64/master"
    make_runtime(work.folder / "runtime/usr")
    (work.folder / "runtime/files").mkdir()
    (work.folder / "runtime/metadata").write_text(f"[Runtime]\nname=org.example.Platform\nruntime={runtime}\n")
    for name in ("files", "export"):
        (work.folder / "application" / name).mkdir(parents=True)
    build_game(work, folder="application/files/bin")
    (work.folder / "application/metadata").write_text(
        f"[Application]\nname={APPLICATION}\nruntime={runtime}\ncommand=game\n"
    )
    for folder, name, kind in (("runtime", "org.example.Platform", ["--runtime"]), ("application", APPLICATION, [])):
        for command in (
            ["build-export", "--disable-sandbox", "--disable-fsync", *kind, "repository", folder],
            ["build-bundle", *kind, "repository", f"{folder}.flatpak", name],
            ["install", "--user", "--noninteractive", "--no-deps", "--bundle", f"{folder}.flatpak"],
        ):
            work.run(*APART, "flatpak", *command, env=env)
    return env


def test_flatpak_run(work):
    env = install_flatpak(work)
    run = [*APART, "flatpak", "run", "--user"]
    with work.start(
        *APART, "dbus-daemon", "--session", "--nofork", "--address", env["DBUS_SESSION_BUS_ADDRESS"], env=env
    ):
        wait_until((work.folder / "bus").exists)
        bare = work.run(*run, APPLICATION, env=env)
        recorded = work.record(*run, APPLICATION, flags=["--quiet"], env=env)
        assert (recorded.stdout, recorded.stderr) == (bare.stdout, bare.stderr)
        assert_is_explained(work)

        assert "xdg-dbus-proxy" in work.run(*run, "--verbose", "--command=sh", APPLICATION, env=env).stderr

        # Through a shell, under Flatpak's filter, and with the /dev/shm that the instances of an application share.
        script = "while read -r key value; do [ $key = Seccomp: ] && echo $value; done </proc/self/status; game; true"
        result = work.record(*run, "--allow=per-app-dev-shm", "--command=sh", APPLICATION, "-c", script, env=env)
        assert result.stdout == "2\n"
        assert_is_explained(work)
        shutil.rmtree((pathlib.Path(env["XDG_RUNTIME_DIR"]) / ".flatpak" / APPLICATION / "dev-shm").resolve())

        work.record(*run, APPLICATION, flags=["--no-sandbox-access"], env={**env, "FRAMES": "2"})
        assert work.frame_counts() == []
        assert work.report()["notes"] == [{"kind": "sandbox_refused", "subject": "game"}]


@pytest.mark.parametrize(("is_in_usr", "name"), [(True, "srt-bwrap"), (False, "srt-bwrap"), (True, "gets-no-mounts")])
def test_stand_in_for_steams_container(work, is_in_usr, name):
    """A bubblewrap that judder does not know stands for a setuid one, and leaves only the agent under /run/host."""
    game = build_game(work)
    container = work.build("sandbox/container.c")
    bubblewrap = shutil.copy(shutil.which("bwrap"), work.folder / name)
    runtime = make_runtime(work.folder / "runtime")
    judder = [work.executable]
    if is_in_usr:
        judder = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", work.prefix, "/usr/local", "/usr/local/bin/judder"]
    command = [container, runtime, "sh", "-c", f"{game}; true"]
    result = work.run(
        *judder, "run", "-o", "run.judder", "--quiet", "--", *command, env={"BWRAP": str(bubblewrap), **SHORT}
    )
    assert result.stderr == ""
    assert_is_explained(work)


def test_files_are_the_sandboxes_and_not_their_namesakes(work):
    """With no build id, nothing would show that the wrong file was read."""
    game = build_game(work, "-Wl,--build-id=none")
    decoy = build_game(work, "-Wl,--build-id=none", "-Dunpack_room=decoy", folder="decoy")
    (game.parent / "real").mkdir()
    (game.parent / "libdisplay.so").rename(game.parent / "real/libdisplay.so")
    (game.parent / "libdisplay.so").symlink_to("/app/real/libdisplay.so")
    work.record(*in_bubblewrap(game, "--ro-bind", game.parent, decoy.parent), decoy, env=SHORT)
    assert_is_explained(work)


def test_flatpaks_bus_proxy_is_granted_nothing(work, sandbox_game):
    sandbox = in_bubblewrap(sandbox_game, "--ro-bind", "/bin/sh", "/xdg-dbus-proxy")
    assert work.record(*sandbox, "/xdg-dbus-proxy", "-c", "ls -A /dev/shm; echo $JUDDER_SESSION").stdout == "\n"
    assert note_kinds(work) == set()


def test_says_why_the_agent_cannot_get_in(work, sandbox_game):
    def notes_of(*command):
        bare = work.run(*command, env={"FRAMES": "2"})
        recorded = work.record(*command, flags=["--quiet"], env={"FRAMES": "2"})
        assert (recorded.stdout, recorded.stderr) == (bare.stdout, bare.stderr)
        assert work.frame_counts() == []
        return note_kinds(work)

    root = work.folder / "root"
    runtime = make_runtime(root / "usr")
    shutil.copytree(sandbox_game.parent, root / "app")
    in_runtime = ["bwrap", "--ro-bind", runtime, "/usr", *LINKS, "--proc", "/proc", "--ro-bind", root / "app", "/app"]
    for name in ("lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    (root / "proc").mkdir()
    assert "sandbox_closed" in notes_of("bwrap", "--bind", root, "/", "--proc", "/proc", "/app/game")
    assert not (root / "dev").exists()

    shutil.copy("/bin/true", runtime / "bin/flatpak-spawn")
    assert notes_of(*in_runtime, "sh", "-c", "flatpak-spawn game") == {"portal"}

    (work.folder / "empty.c").write_text("int main(void) { return 0; }")
    subprocess.run(["gcc", "-static", work.folder / "empty.c", "-o", runtime / "bin/static"], check=True)
    assert notes_of(*in_runtime, "static") == {"static"}

    loader = runtime / LIBRARIES / LOADER
    loader.write_bytes(re.sub(rb"release version 2\.\d\d", b"release version 2.33", loader.read_bytes()))
    assert notes_of(*in_runtime, "/app/game") == {"other_libc"}

    hiding = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f"mount -t tmpfs none /dev/shm && exec {sandbox_game}",
    ]
    assert notes_of(*hiding) == {"session_hidden"}


def test_vulkan_layer_is_found_inside(work, x11):
    sandbox = ["bwrap", *SYSTEM, "--ro-bind", "/etc", "/etc", "--unshare-pid"]
    work.record(
        *sandbox, "--proc", "/proc", "--dev", "/dev", "--unsetenv", "XDG_DATA_DIRS", "vkcube", "--c", 10, env=x11
    )
    assert [(stream["source"], stream["frames"]) for stream in work.report()["streams"]] == [("Vulkan", 9)]
