"""Each sound library once, against its real server. tests/long/test_sound_everywhere.py has the other ways to play."""

from sounds import check_agreement, check_planted, findings_of, only_sound, play_in_fluidsynth, play_in_mpv


def test_jack(work, jack):
    stream, truth = check_planted(work, jack, "jack", "slow", "", "JACK")
    check_agreement(stream, truth)
    assert (stream["sound"]["quantum"], stream["sound"]["real_time"]) == (512, False)
    assert findings_of(work, "priority")


def test_pipewire(work, pipewire):
    check_planted(work, pipewire, "pipewire", "lock", "", "PipeWire")


def test_pulseaudio(work, pulse):
    check_agreement(*check_planted(work, pulse, "pulse", "slow", "", "PulseAudio"))


def test_alsa_over_pulseaudio(work, pulse):
    check_agreement(*check_planted(work, pulse, "alsa", "slow", "", "ALSA"))


def test_mpv(work, pipewire):
    play_in_mpv(work, pipewire, "pipewire")
    assert only_sound(work, "PipeWire")["frames"] >= 10


def test_fluidsynth(work, jack):
    play_in_fluidsynth(work, jack, "jack")
    assert only_sound(work, "JACK")["frames"] >= 10
