"""Each way to play sound, on each server that can carry it."""

import json
import math
import pathlib
import re
import signal
import subprocess
import time

import pytest
from sound_servers import ask, jack_server, unpacked
from sounds import (
    PLANTED,
    PLANTED_NS,
    build_player,
    check_agreement,
    check_planted,
    findings_of,
    long_dropouts,
    only_sound,
    play,
    play_in_fluidsynth,
    play_in_mpv,
)


@pytest.fixture
def sdl_over_alsa(pulse):
    return {**pulse, "SDL_AUDIODRIVER": "alsa"}


@pytest.fixture
def alsa_with_no_xruns(pulse):
    pathlib.Path(pulse["ALSA_CONFIG_PATH"]).write_text("pcm.default { type pulse handle_underrun no }")
    return pulse


@pytest.fixture
def no_server():
    return {}


@pytest.fixture
def alsa_over_pipewire(pipewire):
    plugin = next(unpacked("pipewire-alsa").glob("usr/lib/*/alsa-lib/libasound_module_pcm_pipewire.so"))
    config = f'pcm_type.pipewire {{ lib "{plugin}" }} pcm.default {{ type pipewire }}'
    pathlib.Path(pipewire["ALSA_CONFIG_PATH"]).write_text(config)
    return pipewire


@pytest.fixture
def jack_over_pipewire(pipewire):
    folder = next(unpacked("pipewire-jack").glob("usr/lib/*/pipewire-0.3/jack"))
    return {**pipewire, "LD_LIBRARY_PATH": str(folder), "JACK_DEFAULT_SERVER": None}


@pytest.mark.parametrize(
    ("server", "name", "fault", "variant", "source"),
    [
        ("jack", "jack", "lock", "thread", "JACK"),
        ("jack", "jack", "slow", "deaf", "JACK"),
        ("jack", "alsa", "slow", "", "ALSA"),
        ("pipewire", "pipewire", "slow", "main", "PipeWire"),
        ("pipewire", "pipewire", "slow", "ahead", "PipeWire"),
        ("pipewire", "pipewire", "slow", "filter", "PipeWire"),
        ("pipewire", "sdl2", "lock", "", "PipeWire"),
        ("alsa_over_pipewire", "alsa", "slow", "", "ALSA"),
        ("pulse", "pulse", "lock", "simple", "PulseAudio"),
        ("pulse", "alsa", "lock", "poll", "ALSA"),
        ("pulse", "alsa", "sleep", "poll", "ALSA"),
        ("pulse", "alsa", "slow", "unstopped", "ALSA"),
        ("alsa_with_no_xruns", "alsa", "slow", "unstopped", "ALSA"),
        ("pulse", "sdl2", "slow", "", "PulseAudio"),
        ("pulse", "sdl3", "slow", "", "PulseAudio"),
        ("sdl_over_alsa", "sdl2", "slow", "old", "ALSA"),
        ("no_server", "sdl2", "slow", "old", "SDL audio"),
        ("no_server", "sdl3", "slow", "", "SDL audio"),
        ("no_server", "sdl3", "lock", "bind", "SDL audio"),
    ],
)
def test_planted_dropouts(work, request, server, name, fault, variant, source):
    stream, truth = check_planted(work, request.getfixturevalue(server), name, fault, variant, source)
    if truth["xruns"]:
        check_agreement(stream, truth)
    if fault == "lock" and source != "SDL audio":
        assert stream["sound"]["xruns_by"]["lock"] >= PLANTED


@pytest.mark.parametrize(
    ("server", "name", "source"),
    [("pulse", "pulse", "PulseAudio"), ("pulse", "sdl2", "PulseAudio"), ("no_server", "sdl2", "SDL audio")],
)
def test_a_pause_is_no_dropout(work, request, server, name, source):
    play(work, request.getfixturevalue(server), name, "none", "pause")
    assert long_dropouts(only_sound(work, source)) == []


def test_a_thread_with_no_name_is_called_after_its_sound(work, jack):
    play(work, jack, "jack", "slow")
    assert " jack/(sound) " in work.run(work.executable, "report", "run.judder").stdout


def test_pipewire_counts_the_same_missed_cycles(work, pipewire):
    """pw-top counts each cycle of a dropout twice: as incomplete, and again as the server completes it by force."""
    command = work.executable, "run", "-o", "run.judder", "--", build_player(work, "pipewire"), "endless"
    with work.start(*command, env=pipewire, stdin=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "playing\n"
        tmux = "tmux", "-S", work.folder / "tmux.socket"
        work.run(*tmux, "new-session", "-d", "-x", 200, "pw-top", env=pipewire)
        try:
            for _ in range(PLANTED):
                time.sleep(0.7)
                recorder.send_signal(signal.SIGUSR1)
            time.sleep(2.5)
            rows = work.run(*tmux, "capture-pane", "-p").stdout.splitlines()
        finally:
            work.run(*tmux, "kill-server")
        (errors,) = [int(row.split()[8]) for row in rows if " + " in row]
        recorder.communicate("")
    stream = only_sound(work, "PipeWire")
    period_ns = stream["cycles"]["period_us"] * 1000
    assert errors >= PLANTED * (PLANTED_NS // period_ns - 1)
    assert sum(math.ceil(-hitch["cycle"]["slack_ns"] / period_ns) for hitch in stream["hitches"]) == pytest.approx(
        errors / 2, rel=0.25
    )


def test_jack_as_pipewire_provides_it(work, jack_over_pipewire):
    play(work, jack_over_pipewire, "jack", "slow")
    assert len(long_dropouts(only_sound(work, "JACK"))) >= PLANTED


@pytest.mark.parametrize("variant", ["", "after"])
def test_another_clients_fault_lies_elsewhere(work, jack, variant):
    player = build_player(work, "jack")
    command = work.executable, "run", "-o", "run.judder", "--", player, "endless", variant
    with work.start(player, "endless", "first", env=jack, stdin=subprocess.PIPE) as other:
        assert other.stdout.readline() == "playing\n"
        with work.start(*command, env=jack, stdin=subprocess.PIPE) as recorder:
            assert recorder.stdout.readline() == "playing\n"
            for _ in range(PLANTED):
                other.send_signal(signal.SIGUSR1)
                time.sleep(0.7)
            recorder.communicate("")
        other.communicate("")
    reasons = only_sound(work, "JACK")["sound"]["xruns_by"]
    assert reasons["elsewhere"] >= PLANTED
    assert reasons["slow"] == 0


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("jack", ["jack_bufsize", "1024"]),
        ("pipewire", ["pw-metadata", "-n", "settings", "0", "clock.force-quantum", "1024"]),
    ],
)
def test_a_changed_quantum_is_a_finding(work, request, name, change):
    environment = request.getfixturevalue(name)
    command = work.executable, "run", "-o", "run.judder", "--", build_player(work, name), "endless"
    with work.start(*command, env=environment, stdin=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "playing\n"
        assert ask(environment, *change) is not None
        recorder.communicate("")
    (text,) = findings_of(work, "quantum")
    assert re.search(r"from 512 samples \(.*\) to 1,024 samples", text)


def test_a_real_time_thread_has_no_page_fault_and_no_finding(work):
    if subprocess.run(["chrt", "-f", "10", "true"], check=False).returncode:
        pytest.skip("this user may not run real-time threads")
    with jack_server("--realtime") as jack:
        printed = work.record(build_player(work, "jack"), "slow", env=jack).stdout
    assert json.loads(printed)["page_faults"] == 0
    assert only_sound(work, "JACK")["sound"]["real_time"]
    assert findings_of(work, "priority") == []


@pytest.mark.parametrize(
    ("server", "output", "source"),
    [("jack", "jack", "JACK"), ("pulse", "pulse", "PulseAudio"), ("pulse", "alsa", "ALSA")],
)
def test_mpv(work, request, server, output, source):
    play_in_mpv(work, request.getfixturevalue(server), output)
    assert only_sound(work, source)["frames"] >= 5


@pytest.mark.parametrize(
    ("server", "driver", "source"),
    [
        ("pulse", "pulseaudio", "PulseAudio"),
        ("pulse", "alsa", "ALSA"),
        ("pulse", "sdl2", "PulseAudio"),
    ],
)
def test_fluidsynth(work, request, server, driver, source):
    play_in_fluidsynth(work, request.getfixturevalue(server), driver)
    assert only_sound(work, source)["frames"] >= 10
