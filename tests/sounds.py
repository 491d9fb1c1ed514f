"""Records the programs of tests/programs/sound, and holds a report against what the program saw itself."""

import json
import subprocess

from harness import ROOT

PLANTED = 3
PLANTED_NS = 200_000_000
CULPRITS = {"slow": "decode_music", "lock": "load_sample", "sleep": "await_decoder"}


def build_player(work, name):
    if name == "sdl3":
        folder = subprocess.check_output([ROOT / "scripts" / "conda", "sdl3", "sdl3"], text=True).strip()
        return work.build("sound/sdl3.c", f"-L{folder}/lib", "-lSDL3", f"-Wl,-rpath,{folder}/lib")
    packages = {"pipewire": ["libpipewire-0.3"], "pulse": ["libpulse", "libpulse-simple"]}
    return work.build(f"sound/{name}.c", packages=packages.get(name, [name]))


def only_sound(work, source):
    (stream,) = work.report()["streams"]
    assert (stream["kind"], stream["source"]) == ("sound", source)
    return stream


def play(work, environment, name, fault, variant=""):
    """Returns the program's own counts."""
    return json.loads(work.record(build_player(work, name), fault, variant, env=environment, timeout=60).stdout)


def long_dropouts(stream):
    """A busy machine adds dropouts of its own, which are mostly shorter than the planted ones."""
    return [hitch for hitch in stream["hitches"] if hitch["end_ns"] - hitch["start_ns"] > PLANTED_NS / 2]


def check_planted(work, environment, name, fault, variant, source):
    """Each cycle counts once, and each planted fault is a dropout. Returns the stream and the program's counts."""
    truth = play(work, environment, name, fault, variant)
    stream = only_sound(work, source)
    sound = stream["sound"]
    # A write that fails and the one after it are one cycle, and SDL writes some silence before it is resumed.
    assert abs(stream["frames"] - truth["cycles"]) <= 8 + (sound["xruns"] or 0)
    assert len(long_dropouts(stream)) >= PLANTED
    # On a busy machine the culprit may have had so little CPU that this is the truer cause.
    causes = [hitch["cause"] for hitch in long_dropouts(stream)]
    assert any(CULPRITS[fault] in cause["stack"] or cause["kind"] == "preempted" for cause in causes), causes
    if source != "SDL audio":
        assert sound["dropouts_with_xruns"] >= PLANTED
        assert sum(sound["xruns_by"].values()) == sound["xruns"]
    return stream, truth


def check_agreement(stream, truth):
    """The program also hears of an xrun before its first cycle or after its last."""
    assert 0 <= truth["xruns"] - stream["sound"]["xruns"] <= 2
    if stream["source"] != "JACK":  # which may report one dropout several times
        assert stream["cycles"]["overruns"] <= stream["sound"]["xruns"]


def findings_of(work, kind):
    return [finding["text"] for finding in work.report()["findings"] if finding["kind"] == kind]


def play_in_mpv(work, environment, output):
    tone = "av://lavfi:sine=duration=1:sample_rate=48000"
    work.record("mpv", "--no-config", "--really-quiet", f"--ao={output}", tone, env=environment, timeout=60)


def play_in_fluidsynth(work, environment, driver):
    """Plays one note for a quarter of a second. With no sound font it is silent, but runs all the same."""
    track = bytes.fromhex("00903c40 30803c40 00ff2f00")
    header = b"MThd" + bytes.fromhex("00000006 0000 0001 0060") + b"MTrk" + len(track).to_bytes(4, "big")
    (work.folder / "note.mid").write_bytes(header + track)
    options = ["-o", "synth.default-soundfont=", "-o", "audio.realtime-prio=0"]
    work.record("fluidsynth", "-niq", "-a", driver, "-z", 512, *options, "note.mid", env=environment, timeout=60)
