/* Writes 50 periods of silence to ALSA's null device. */
#include "../loop.h"

/* Declared here so that the file needs no more than the library itself. */
enum { PLAYBACK = 0, FORMAT_S16_LE = 2, ACCESS_RW_INTERLEAVED = 3 };
int snd_pcm_open(void **device, const char *name, int stream, int mode);
int snd_pcm_set_params(void *device, int format, int access, unsigned channels, unsigned hz, int resample,
                       unsigned latency_us);
long snd_pcm_writei(void *device, const void *samples, unsigned long count);

int main(void) {
    enum { SAMPLES = 480 };
    static const int16_t SILENCE[SAMPLES];
    void *device = NULL;
    REQUIRE(!snd_pcm_open(&device, "null", PLAYBACK, 0));
    REQUIRE(!snd_pcm_set_params(device, FORMAT_S16_LE, ACCESS_RW_INTERLEAVED, 1, 48000, 0, 100000));
    for (int period = 0; period < 50; period++) {
        wait_for_tick(10 * MS);
        REQUIRE(snd_pcm_writei(device, SILENCE, SAMPLES) == SAMPLES);
    }
    return 0;
}
