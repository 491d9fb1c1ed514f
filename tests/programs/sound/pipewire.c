/* A PipeWire stream. Variants: "main" runs its callback on the main loop, "ahead" supplies three quanta at a time, and
 * "filter" is a filter. */
#include <pipewire/pipewire.h>
#include <spa/param/audio/format-utils.h>

#include "player.h"

static struct pw_stream *stream;
static atomic_int states;

static void note_state(void *counter, enum pw_stream_state old, enum pw_stream_state state, const char *error) {
    REQUIRE(old != state && !error);
    ++*(atomic_int *)counter;
}

static void process(void *argument) {
    REQUIRE(argument == &states);
    struct pw_buffer *buffer = pw_stream_dequeue_buffer(stream);
    if (!buffer)
        return;
    make_sound();
    struct spa_data *data = &buffer->buffer->datas[0];
    uint32_t samples = (uint32_t)buffer->requested * (is(variant, "ahead") ? 3 : 1);
    *data->chunk = (struct spa_chunk){.size = SPA_MIN(samples * 4, data->maxsize), .stride = 4};
    memset(data->data, 0, data->chunk->size);
    pw_stream_queue_buffer(stream, buffer);
}

static void process_filter(void *argument, struct spa_io_position *position) {
    REQUIRE(argument == &states && position->clock.duration);
    make_sound();
}

static void play_stream(struct pw_loop *loop) {
    static const struct pw_stream_events EVENTS = {PW_VERSION_STREAM_EVENTS, .state_changed = note_state,
                                                   .process = process};
    stream =
        pw_stream_new_simple(loop, "player", pw_properties_new(PW_KEY_MEDIA_TYPE, "Audio", NULL), &EVENTS, &states);
    uint8_t room[1024];
    const struct spa_pod *format = spa_format_audio_raw_build(
        &SPA_POD_BUILDER_INIT(room, sizeof room), SPA_PARAM_EnumFormat,
        &SPA_AUDIO_INFO_RAW_INIT(.format = SPA_AUDIO_FORMAT_S16, .channels = 2, .rate = RATE));
    int flags = PW_STREAM_FLAG_AUTOCONNECT | PW_STREAM_FLAG_MAP_BUFFERS;
    flags |= is(variant, "main") ? 0 : PW_STREAM_FLAG_RT_PROCESS;
    REQUIRE(!pw_stream_connect(stream, PW_DIRECTION_OUTPUT, PW_ID_ANY, (enum pw_stream_flags)flags, &format, 1));
}

static struct pw_filter *play_filter(struct pw_loop *loop) {
    static const struct pw_filter_events EVENTS = {PW_VERSION_FILTER_EVENTS, .process = process_filter};
    struct pw_filter *filter = pw_filter_new_simple(
        loop, "player", pw_properties_new(PW_KEY_NODE_ALWAYS_PROCESS, "true", NULL), &EVENTS, &states);
    REQUIRE(!pw_filter_connect(filter, PW_FILTER_FLAG_RT_PROCESS, NULL, 0));
    return filter;
}

int main(int count, char **words) {
    start_playing(count, words);
    pw_init(NULL, NULL);
    struct pw_thread_loop *thread = pw_thread_loop_new("loop", NULL);
    struct pw_filter *filter = is(variant, "filter") ? play_filter(pw_thread_loop_get_loop(thread)) : NULL;
    if (!filter)
        play_stream(pw_thread_loop_get_loop(thread));
    pw_thread_loop_start(thread);
    wait_until_done();
    pw_thread_loop_stop(thread);
    REQUIRE(filter || states);
    if (filter)
        pw_filter_destroy(filter);
    else
        pw_stream_destroy(stream);
    return print_truth();
}
