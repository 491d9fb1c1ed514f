/* A PulseAudio stream with a write callback. Variants: "simple" uses pa_simple, and "pause" is corked for a while. */
#include <pulse/pulseaudio.h>
#include <pulse/simple.h>

#include "player.h"

static const pa_sample_spec SPEC = {PA_SAMPLE_S16LE, RATE, 2};
static const pa_buffer_attr SIZES = {UINT32_MAX, QUANTUM * 4 * 6, UINT32_MAX, QUANTUM * 4, UINT32_MAX};
static char silence[RATE * 4];

static void write_sound(pa_stream *stream, size_t size, void *argument) {
    make_sound();
    REQUIRE(argument == silence && !pa_stream_write(stream, silence, size, NULL, 0, PA_SEEK_RELATIVE));
}

static void count_xrun(pa_stream *stream, void *counter) {
    (void)stream;
    ++*(atomic_int *)counter;
}

static void play_simply(void) {
    pa_simple *simple = pa_simple_new(NULL, "player", PA_STREAM_PLAYBACK, NULL, "sound", &SPEC, NULL, &SIZES, NULL);
    REQUIRE(simple);
    while (!is_done) {
        make_sound();
        REQUIRE(!pa_simple_write(simple, silence, QUANTUM * sizeof(int32_t), NULL));
    }
    pa_simple_drain(simple, NULL);
    pa_simple_free(simple);
}

static void pause_a_while(pa_mainloop *loop, pa_stream *stream) {
    pa_operation *corking = pa_stream_cork(stream, true, NULL, NULL);
    while (pa_operation_get_state(corking) == PA_OPERATION_RUNNING)
        pa_mainloop_iterate(loop, true, NULL);
    usleep(300000);
    pa_stream_cork(stream, false, NULL, NULL);
}

static void play(void) {
    pa_mainloop *loop = pa_mainloop_new();
    pa_context *context = pa_context_new(pa_mainloop_get_api(loop), "player");
    REQUIRE(!pa_context_connect(context, NULL, PA_CONTEXT_NOAUTOSPAWN, NULL));
    while (pa_context_get_state(context) != PA_CONTEXT_READY)
        REQUIRE(pa_mainloop_iterate(loop, true, NULL) >= 0 && PA_CONTEXT_IS_GOOD(pa_context_get_state(context)));
    pa_stream *stream = pa_stream_new(context, "sound", &SPEC, NULL);
    pa_stream_set_write_callback(stream, write_sound, silence);
    pa_stream_set_underflow_callback(stream, count_xrun, &xruns);
    REQUIRE(!pa_stream_connect_playback(stream, NULL, &SIZES, PA_STREAM_EARLY_REQUESTS, NULL, NULL));
    for (bool will_pause = is(variant, "pause"); !is_done; will_pause = will_pause && cycles < CYCLES / 2) {
        REQUIRE(pa_mainloop_iterate(loop, true, NULL) >= 0);
        if (will_pause && cycles >= CYCLES / 2)
            pause_a_while(loop, stream);
    }
    pa_stream_disconnect(stream);
    pa_context_disconnect(context);
}

int main(int count, char **words) {
    start_playing(count, words);
    if (is(variant, "simple"))
        play_simply();
    else
        play();
    return print_truth();
}
