/* ALSA: a cycle ends with a write to a playback device, and an xrun is the error EPIPE.
 *
 * A device may be a plugin over another device, or over a sound server. Each call that can reach those goes through
 * jd_sound_call, so that only the outermost device counts. */
#include <errno.h>

#include "inprocess/agent/sound/buffer.h"
#include "inprocess/agent/sound/hooks.h"
#include "inprocess/agent/sound/libraries.h"

enum { PLAYBACK = 0, STATE_XRUN = 4, PARAMETERS_WORDS = 128 };

static struct jd_sound *device_of(const struct jd_call *call) {
    return jd_sound_is_nested() ? NULL : jd_sound_find(JD_SOURCE_ALSA, call->arguments[0]);
}

static int ask(const struct jd_call *call, const char *name, const void *first, void *second) {
    uintptr_t function = jd_sound_function(call, name);
    return function ? (int)jd_sound_ask(function, (uintptr_t)first, (uintptr_t)second, 0) : -ENOSYS;
}

/* With a stop threshold past its buffer, a device plays on through an xrun and reports none. */
static void read_stop_threshold(const struct jd_call *call, struct jd_sound *sound) {
    uint64_t parameters[PARAMETERS_WORDS] = {0};
    unsigned long threshold = 0;
    if ((unsigned)ask(call, "snd_pcm_sw_params_sizeof", NULL, NULL) <= sizeof parameters &&
        !ask(call, "snd_pcm_sw_params_current", (void *)call->arguments[0], parameters) &&
        !ask(call, "snd_pcm_sw_params_get_stop_threshold", parameters, &threshold))
        sound->buffer.hides_xruns = jd_samples_ns(threshold, sound->rate) > sound->buffer.capacity_ns * 2;
}

static void read_parameters(const struct jd_call *call) {
    void *device = (void *)call->arguments[0];
    uint64_t parameters[PARAMETERS_WORDS] = {0};
    unsigned long capacity = 0, period = 0;
    unsigned rate = 0, seconds = 0;
    if (ask(call, "snd_pcm_stream", device, NULL) != PLAYBACK ||
        (unsigned)ask(call, "snd_pcm_hw_params_sizeof", NULL, NULL) > sizeof parameters ||
        ask(call, "snd_pcm_hw_params_current", device, parameters))
        return;
    jd_sound_ask(jd_sound_function(call, "snd_pcm_hw_params_get_rate_numden"), (uintptr_t)parameters, (uintptr_t)&rate,
                 (uintptr_t)&seconds);
    jd_sound_ask(jd_sound_function(call, "snd_pcm_get_params"), (uintptr_t)device, (uintptr_t)&capacity,
                 (uintptr_t)&period);
    struct jd_sound *sound = device_of(call);
    if (!seconds || !period || (!sound && !(sound = jd_sound_open(JD_SOURCE_ALSA, (uintptr_t)device))))
        return;
    jd_buffer_stop(sound);
    sound->rate = rate / seconds;
    sound->quantum = (uint32_t)period;
    sound->buffer.period_ns = jd_samples_ns(period, sound->rate);
    sound->buffer.capacity_ns = jd_samples_ns(capacity, sound->rate);
    sound->alsa.has_failed = false;
    read_stop_threshold(call, sound);
}

static uintptr_t set_hardware_parameters(const struct jd_call *call) {
    uintptr_t result = jd_sound_call(call);
    if ((int)result >= 0 && !jd_sound_is_nested())
        read_parameters(call);
    return result;
}

static uintptr_t set_software_parameters(const struct jd_call *call) {
    uintptr_t result = jd_sound_call(call);
    struct jd_sound *sound = device_of(call);
    if (sound)
        read_stop_threshold(call, sound);
    return result;
}

/* Every call fails until the device is prepared again, and all of that is one xrun. A plugin may report xruns
 * whatever its stop threshold. */
static void note_xrun(struct jd_sound *sound) {
    if (!sound->alsa.has_failed && sound->buffer.dry_ns && !LOAD(sound->buffer.xruns) &&
        !sound->buffer.has_inferred_xrun)
        jd_buffer_note_xrun(sound);
    sound->buffer.hides_xruns = false;
    sound->alsa.has_failed = true;
}

static uintptr_t write_samples(const struct jd_call *call) {
    struct jd_sound *sound = device_of(call);
    if (!sound)
        return jd_sound_call(call);
    int64_t began_ns = jd_buffer_begin_write(sound, 0);
    long written = (long)jd_sound_call(call);
    if (written == -EPIPE)
        note_xrun(sound);
    jd_buffer_end_write(sound, began_ns, written > 0 ? (uint64_t)written : 0);
    return (uintptr_t)written;
}

static uintptr_t read_room(const struct jd_call *call) {
    struct jd_sound *sound = device_of(call);
    long room = (long)jd_sound_call(call);
    if (sound && room >= 0)
        jd_buffer_note_room(sound, (uint64_t)room);
    else if (sound && room == -EPIPE)
        note_xrun(sound);
    return (uintptr_t)room;
}

/* A program may have learnt of the xrun in many ways, so the device is asked. */
static uintptr_t prepare(const struct jd_call *call) {
    struct jd_sound *sound = device_of(call);
    if (!sound)
        return jd_sound_call(call);
    if (sound->alsa.has_failed || ask(call, "snd_pcm_state", (void *)call->arguments[0], NULL) == STATE_XRUN) {
        note_xrun(sound);
        jd_buffer_restart(sound);
    } else {
        jd_buffer_stop(sound);
    }
    sound->alsa.has_failed = false;
    return jd_sound_call(call);
}

static uintptr_t recover(const struct jd_call *call) {
    struct jd_sound *sound = device_of(call);
    int error = (int)call->arguments[1];
    if (sound && (error == -EPIPE || error == EPIPE))
        note_xrun(sound);
    return sound && (sound->alsa.has_failed || error == -ESTRPIPE) ? prepare(call) : jd_sound_call(call);
}

static uintptr_t stop(const struct jd_call *call) {
    struct jd_sound *sound = device_of(call);
    if (sound)
        jd_buffer_stop(sound);
    return jd_sound_call(call);
}

static uintptr_t close_device(const struct jd_call *call) {
    struct jd_sound *sound = device_of(call);
    if (sound)
        jd_buffer_stop(sound);
    jd_sound_close(sound);
    return jd_sound_call(call);
}

const struct jd_hook JD_ALSA_HOOKS[] = {
    {"snd_pcm_open", .around = jd_sound_call},
    {"snd_pcm_open_lconf", .around = jd_sound_call},
    {"snd_pcm_start", .around = jd_sound_call},
    {"snd_pcm_hw_params", .around = set_hardware_parameters},
    {"snd_pcm_set_params", .around = set_hardware_parameters},
    {"snd_pcm_sw_params", .around = set_software_parameters},
    {"snd_pcm_writei", .around = write_samples},
    {"snd_pcm_writen", .around = write_samples},
    {"snd_pcm_mmap_writei", .around = write_samples},
    {"snd_pcm_mmap_writen", .around = write_samples},
    {"snd_pcm_mmap_commit", .around = write_samples},
    {"snd_pcm_avail", .around = read_room},
    {"snd_pcm_avail_update", .around = read_room},
    {"snd_pcm_prepare", .around = prepare},
    {"snd_pcm_recover", .around = recover},
    {"snd_pcm_drop", .around = stop},
    {"snd_pcm_drain", .around = stop},
    {"snd_pcm_pause", .around = stop},
    {"snd_pcm_close", .around = close_device},
    {0},
};
