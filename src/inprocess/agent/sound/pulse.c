/* PulseAudio: a cycle is a write callback that writes, a write outside any callback, or a pa_simple_write. An xrun is a
 * call of the underflow callback.
 *
 * A program may use a stream only under its main loop's lock, so these hooks never run at once for one stream. */
#include "inprocess/agent/sound/buffer.h"
#include "inprocess/agent/sound/hooks.h"
#include "inprocess/agent/sound/libraries.h"

struct sample_spec {
    int format;
    uint32_t rate;
};

struct buffer_attr {
    uint32_t most_bytes, target_bytes, start_bytes, request_bytes;
};

static struct jd_sound *stream_of(const struct jd_call *call) {
    return jd_sound_is_nested() ? NULL : jd_sound_find(JD_SOURCE_PULSE, call->arguments[0]);
}

/* Only for a stream that is ready: on any other, these calls would set the context's error. */
static void read_sizes(struct jd_sound *sound, uintptr_t stream) {
    const struct buffer_attr *sizes = (const void *)jd_sound_ask(sound->pulse.get_buffer_attr, stream, 0, 0);
    const struct sample_spec *spec = (const void *)jd_sound_ask(sound->pulse.get_sample_spec, stream, 0, 0);
    uint32_t frame_bytes = spec && sizes ? (uint32_t)jd_sound_ask(sound->pulse.frame_size, (uintptr_t)spec, 0, 0) : 0;
    if (!frame_bytes)
        return;
    sound->pulse.frame_bytes = frame_bytes;
    sound->rate = spec->rate;
    sound->quantum = sizes->request_bytes / frame_bytes;
    sound->buffer.period_ns = jd_samples_ns(sound->quantum, spec->rate);
    sound->buffer.capacity_ns = jd_samples_ns(sizes->target_bytes / frame_bytes, spec->rate);
}

static void note_room(struct jd_sound *sound, uintptr_t stream, size_t bytes) {
    if (jd_sound_now_ns() >= sound->next_check_ns)
        read_sizes(sound, stream);
    /* With no room, the buffer may hold any amount above its target. */
    if (bytes && bytes != SIZE_MAX && sound->pulse.frame_bytes)
        jd_buffer_note_room(sound, bytes / sound->pulse.frame_bytes);
}

static void add_write(struct jd_sound *sound, int64_t start_ns, uint64_t bytes) {
    if (sound->pulse.frame_bytes)
        jd_buffer_end_write(sound, jd_buffer_begin_write(sound, start_ns), bytes / sound->pulse.frame_bytes);
}

static void jd_pulse_write_callback(void *stream, size_t room, void *context) {
    struct jd_sound *sound = context;
    int64_t start_ns = jd_sound_now_ns();
    note_room(sound, (uintptr_t)stream, room);
    sound->pulse.is_in_callback = true;
    sound->pulse.callback_bytes = 0;
    ((void (*)(void *, size_t, void *))sound->process.function)(stream, room, sound->process.data);
    sound->pulse.is_in_callback = false;
    if (sound->pulse.callback_bytes && LOAD(sound->handle))
        add_write(sound, start_ns, sound->pulse.callback_bytes);
    if (sound->pulse.stops_after_callback)
        jd_buffer_stop(sound);
    sound->pulse.stops_after_callback = false;
}

/* A flush, too, leaves the buffer dry, and the server says so a moment later. */
static void on_underflow(void *stream, void *context) {
    struct jd_sound *sound = context;
    if (sound->buffer.dry_ns && jd_sound_now_ns() > sound->buffer.filled_ns)
        jd_buffer_note_xrun(sound);
    if (sound->xrun.function)
        ((void (*)(void *, void *))sound->xrun.function)(stream, sound->xrun.data);
}

static uintptr_t new_stream(const struct jd_call *call) {
    uintptr_t stream = jd_sound_call(call);
    struct jd_sound *sound = jd_sound_is_nested() ? NULL : jd_sound_open(JD_SOURCE_PULSE, stream);
    if (!sound)
        return stream;
    sound->pulse.context = call->arguments[0];
    sound->pulse.get_state = jd_sound_function(call, "pa_stream_get_state");
    sound->pulse.writable_size = jd_sound_function(call, "pa_stream_writable_size");
    sound->pulse.get_buffer_attr = jd_sound_function(call, "pa_stream_get_buffer_attr");
    sound->pulse.get_sample_spec = jd_sound_function(call, "pa_stream_get_sample_spec");
    sound->pulse.frame_size = jd_sound_function(call, "pa_frame_size");
    return stream;
}

/* Connecting runs the program's state callback, so it does not go through jd_sound_call. */
static uintptr_t connect_playback(const struct jd_call *call) {
    struct jd_sound *sound = stream_of(call);
    if (sound) {
        uintptr_t stream = call->arguments[0];
        sound->pulse.is_playback = true;
        jd_sound_ask(jd_sound_function(call, "pa_stream_set_underflow_callback"), stream, (uintptr_t)on_underflow,
                     (uintptr_t)sound);
        if (sound->process.function)
            jd_sound_ask(jd_sound_function(call, "pa_stream_set_write_callback"), stream,
                         (uintptr_t)jd_pulse_write_callback, (uintptr_t)sound);
    }
    return jd_call_real(call);
}

static uintptr_t replace(const struct jd_call *call, struct jd_sound *sound, struct jd_callback *kept, uintptr_t own) {
    *kept = (struct jd_callback){call->arguments[1], (void *)call->arguments[2]};
    return sound->pulse.is_playback ? jd_sound_call_with(call, 1, own, sound) : jd_call_real(call);
}

static uintptr_t set_write_callback(const struct jd_call *call) {
    struct jd_sound *sound = stream_of(call);
    if (!sound)
        return jd_call_real(call);
    return replace(call, sound, &sound->process, call->arguments[1] ? (uintptr_t)jd_pulse_write_callback : 0);
}

static uintptr_t set_underflow_callback(const struct jd_call *call) {
    struct jd_sound *sound = stream_of(call);
    return sound ? replace(call, sound, &sound->xrun, (uintptr_t)on_underflow) : jd_call_real(call);
}

static uintptr_t write_bytes(const struct jd_call *call) {
    enum { READY = 2 };
    struct jd_sound *sound = stream_of(call);
    uintptr_t stream = call->arguments[0];
    if (!sound || !sound->pulse.is_playback || (int)jd_sound_ask(sound->pulse.get_state, stream, 0, 0) != READY)
        return jd_sound_call(call);
    if (!sound->pulse.is_in_callback)
        note_room(sound, stream, jd_sound_ask(sound->pulse.writable_size, stream, 0, 0));
    uintptr_t result = jd_sound_call(call);
    if ((int)result >= 0 && sound->pulse.is_in_callback)
        sound->pulse.callback_bytes += call->arguments[2];
    else if ((int)result >= 0)
        add_write(sound, 0, call->arguments[2]);
    return result;
}

static uintptr_t stop(const struct jd_call *call) {
    struct jd_sound *sound = stream_of(call);
    if (sound && sound->pulse.is_in_callback)
        sound->pulse.stops_after_callback = true;
    else if (sound)
        jd_buffer_stop(sound);
    return jd_call_real(call);
}

static void close_stream(struct jd_sound *sound) {
    jd_buffer_stop(sound);
    jd_sound_close(sound);
}

/* A disconnected stream keeps its callbacks until the server has answered, so it gets the program's own back. */
static uintptr_t disconnect(const struct jd_call *call) {
    struct jd_sound *sound = stream_of(call);
    if (sound && sound->pulse.is_playback) {
        jd_sound_ask(jd_sound_function(call, "pa_stream_set_underflow_callback"), call->arguments[0],
                     sound->xrun.function, (uintptr_t)sound->xrun.data);
        jd_sound_ask(jd_sound_function(call, "pa_stream_set_write_callback"), call->arguments[0],
                     sound->process.function, (uintptr_t)sound->process.data);
    }
    if (sound)
        close_stream(sound);
    return jd_call_real(call);
}

/* This takes the callbacks from all of the context's streams. */
static uintptr_t disconnect_context(const struct jd_call *call) {
    for (struct jd_sound *sound = NULL; (sound = jd_sound_next(JD_SOURCE_PULSE, sound));)
        if (sound->pulse.context == call->arguments[0])
            close_stream(sound);
    return jd_call_real(call);
}

static uintptr_t write_simply(const struct jd_call *call) {
    jd_buffer_note_prepared(0);
    uintptr_t result = jd_call_real(call);
    jd_buffer_forget_layer_above();
    return result;
}

const struct jd_hook JD_PULSE_HOOKS[] = {
    {"pa_stream_new", .around = new_stream},
    {"pa_stream_new_with_proplist", .around = new_stream},
    {"pa_stream_new_extended", .around = new_stream},
    {"pa_stream_connect_playback", .around = connect_playback},
    {"pa_stream_set_write_callback", .around = set_write_callback},
    {"pa_stream_set_underflow_callback", .around = set_underflow_callback},
    {"pa_stream_write", .around = write_bytes},
    {"pa_stream_write_ext_free", .around = write_bytes},
    {"pa_stream_cork", .around = stop},
    {"pa_stream_flush", .around = stop},
    {"pa_stream_drain", .around = stop},
    {"pa_stream_disconnect", .around = disconnect},
    {"pa_context_disconnect", .around = disconnect_context},
    {0},
};

const struct jd_hook JD_PULSE_SIMPLE_HOOKS[] = {
    {"pa_simple_write", .around = write_simply},
    {0},
};
