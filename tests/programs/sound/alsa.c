/* Plays on ALSA's default device with blocking writes. The variant "poll" waits for room first, and
 * "unstopped" asks the device to play on through an xrun. */
#include <alsa/asoundlib.h>

#include "player.h"

static void recover(snd_pcm_t *device, long error) {
    xruns += error == -EPIPE;
    REQUIRE(!snd_pcm_recover(device, (int)error, true));
}

static void never_stop(snd_pcm_t *device) {
    snd_pcm_sw_params_t *parameters;
    snd_pcm_uframes_t boundary;
    REQUIRE(!snd_pcm_sw_params_malloc(&parameters) && !snd_pcm_sw_params_current(device, parameters));
    REQUIRE(!snd_pcm_sw_params_get_boundary(parameters, &boundary));
    REQUIRE(!snd_pcm_sw_params_set_stop_threshold(device, parameters, boundary));
    REQUIRE(!snd_pcm_sw_params(device, parameters));
    snd_pcm_sw_params_free(parameters);
}

int main(int count, char **words) {
    static int32_t silence[QUANTUM];
    start_playing(count, words);
    snd_pcm_t *device;
    REQUIRE(!snd_pcm_open(&device, "default", SND_PCM_STREAM_PLAYBACK, 0));
    REQUIRE(!snd_pcm_set_params(device, SND_PCM_FORMAT_S16, SND_PCM_ACCESS_RW_INTERLEAVED, 2, RATE, true, 64000));
    if (is(variant, "unstopped"))
        never_stop(device);
    while (!is_done) {
        long room = is(variant, "poll") ? snd_pcm_avail_update(device) : QUANTUM;
        if (room < 0) {
            recover(device, room);
        } else if (room < QUANTUM) {
            if (snd_pcm_state(device) == SND_PCM_STATE_PREPARED)
                snd_pcm_start(device);
            snd_pcm_wait(device, 100);
        } else {
            make_sound();
            long written = snd_pcm_writei(device, silence, QUANTUM);
            if (written < 0)
                recover(device, written);
        }
    }
    snd_pcm_close(device);
    return print_truth();
}
