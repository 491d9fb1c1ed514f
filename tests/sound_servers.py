"""Sound servers of the tests' own, with no hardware. Each gives the environment for a program that uses it."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import tempfile

import pytest
from harness import ROOT, wait_until

PIPEWIRE_CONFIG = """
context.properties = { core.daemon = true, core.name = pipewire-0, support.dbus = false
    default.clock.quantum = 512, default.clock.min-quantum = 512, default.clock.max-quantum = 2048, vm.overrides = {} }
context.spa-libs = { audio.convert.* = audioconvert/libspa-audioconvert, support.* = support/libspa-support }
context.modules = [
    { name = libpipewire-module-protocol-native } { name = libpipewire-module-profiler }
    { name = libpipewire-module-metadata } { name = libpipewire-module-spa-node-factory }
    { name = libpipewire-module-client-node } { name = libpipewire-module-access }
    { name = libpipewire-module-adapter } { name = libpipewire-module-link-factory }
    { name = libpipewire-module-session-manager }
]
context.objects = [
    { factory = spa-node-factory, args = { factory.name = support.node.driver, node.name = timer
        priority.driver = 1 } }
    { factory = adapter, args = { factory.name = support.null-audio-sink, node.name = sink, media.class = Audio/Sink
        audio.position = [ FL FR ] } }
]
"""

# Only links streams to the sink. The usual configuration would also look for the machine's devices.
WIREPLUMBER_CONFIG = """
context.properties = { wireplumber.script-engine = lua-scripting, support.dbus = false }
context.spa-libs = { audio.convert.* = audioconvert/libspa-audioconvert, support.* = support/libspa-support }
context.modules = [
    { name = libpipewire-module-protocol-native } { name = libpipewire-module-client-node }
    { name = libpipewire-module-adapter } { name = libpipewire-module-metadata }
    { name = libpipewire-module-session-manager }
]
wireplumber.components = [
    { name = libwireplumber-module-lua-scripting, type = module }
    { name = libwireplumber-module-metadata, type = module }
    { name = libwireplumber-module-default-nodes, type = module } { name = policy.lua, type = config/lua }
]
"""


def unpacked(package):
    """Installing PulseAudio, or PipeWire's plugin for ALSA, would remove the other from a desktop."""
    return pathlib.Path(subprocess.check_output([ROOT / "scripts" / "unpack", package], text=True).strip())


@contextlib.contextmanager
def private_folder():
    """Gives a folder, and an environment in which no program finds the user's own servers or settings."""
    folder = pathlib.Path(tempfile.mkdtemp(prefix="judder-sound-"))
    homes = ("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "PIPEWIRE_RUNTIME_DIR")
    try:
        yield (
            folder,
            {
                **dict.fromkeys(homes, str(folder)),
                "DBUS_SESSION_BUS_ADDRESS": "disabled:",
                "DBUS_SYSTEM_BUS_ADDRESS": "disabled:",
                "PULSE_SERVER": f"unix:{folder}/pulse.socket",
                "PIPEWIRE_REMOTE": "pipewire-0",
                "JACK_DEFAULT_SERVER": folder.name,
                "JACK_NO_START_SERVER": "1",
                "JACK_NO_AUDIO_RESERVATION": "1",
                "ALSA_CONFIG_PATH": str(folder / "alsa.conf"),
            },
        )
    finally:
        shutil.rmtree(folder)


@contextlib.contextmanager
def server(environment, *command):
    log_path = pathlib.Path(environment["HOME"]) / "log"
    with (
        open(log_path, "a") as log,
        subprocess.Popen(command, env={**os.environ, **environment}, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        except AssertionError:
            print(log_path.read_text())
            raise
        finally:
            process.terminate()


def ask(environment, *command):
    """What a server's own tool prints, or None if it fails."""
    result = subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, check=False)
    return None if result.returncode else result.stdout


@contextlib.contextmanager
def jack_server(scheduling="--no-realtime"):
    with private_folder() as (folder, environment):
        (folder / "alsa.conf").write_text(
            "pcm.default { type plug slave.pcm { type jack "
            "playback_ports { 0 system:playback_1 1 system:playback_2 } } }"
        )
        with server(environment, "jackd", scheduling, "-n", folder.name, "-d", "dummy", "-r", "48000", "-p", "512"):
            wait_until(lambda: ask(environment, "jack_lsp"))
            yield {**environment, "SDL_AUDIODRIVER": "jack"}


@contextlib.contextmanager
def pipewire_server():
    with private_folder() as (folder, environment):
        (folder / "server.conf").write_text(PIPEWIRE_CONFIG)
        (folder / "alsa.conf").write_text("")
        (folder / "policy.conf").write_text(WIREPLUMBER_CONFIG)
        with server(environment, "pipewire", "-c", folder / "server.conf"):
            wait_until((folder / "pipewire-0").exists)
            with server(environment, "wireplumber", "-c", folder / "policy.conf"):
                wait_until(lambda: "sink:playback_FL" in (ask(environment, "pw-link", "-i") or ""))
                wait_until(lambda: "default.audio.sink" in (ask(environment, "pw-metadata") or ""))
                yield {**environment, "SDL_AUDIODRIVER": "pipewire"}


@contextlib.contextmanager
def pulse_server():
    root = unpacked("pulseaudio")
    modules = next(root.glob("usr/lib/pulse-*/modules"))
    libraries = f"{next(root.glob('usr/lib/*/pulseaudio'))}:{modules}"
    with private_folder() as (folder, environment):
        (folder / "alsa.conf").write_text("pcm.default { type pulse }")
        command = [root / "usr/bin/pulseaudio", "-n", "--exit-idle-time=-1", "--realtime=no", "--high-priority=no"]
        command += ["-p", modules, "-L", "module-null-sink rate=48000 norewinds=1"]
        command += ["-L", f"module-native-protocol-unix auth-anonymous=1 socket={folder}/pulse.socket"]
        with server({**environment, "LD_LIBRARY_PATH": libraries}, *command):
            wait_until((folder / "pulse.socket").exists)
            yield {**environment, "SDL_AUDIODRIVER": "pulseaudio"}


@pytest.fixture
def jack():
    with jack_server() as environment:
        yield environment


@pytest.fixture
def pipewire():
    with pipewire_server() as environment:
        yield environment


@pytest.fixture
def pulse():
    with pulse_server() as environment:
        yield environment
