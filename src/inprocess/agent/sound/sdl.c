/* SDL 2 and 3. Over PipeWire, PulseAudio, ALSA and JACK, that layer counts the cycles, since it knows the deadline and
 * the xruns. Over any other backend a cycle is a call of the program's callback, which has one buffer's time. */
#include "inprocess/agent/sound/buffer.h"
#include "inprocess/agent/sound/hooks.h"
#include "inprocess/agent/sound/libraries.h"

enum backend {
    BACKEND_OTHER,
    BACKEND_BUFFER,   /* SDL's thread writes what the callback made, perhaps in pieces */
    BACKEND_PIPEWIRE, /* its process event encloses the callback */
    BACKEND_JACK,     /* SDL2's process callback only wakes SDL's thread, and so is never late itself */
};

struct sdl2_spec {
    int rate;
    uint16_t format;
    uint8_t channels, silence;
    uint16_t samples, padding;
    uint32_t size;
    void (*callback)(void *data, uint8_t *bytes, int size);
    void *data;
};

struct sdl3_spec {
    int format, channels, rate;
};

/* How often any device has been paused or resumed. */
static uint32_t pauses;

static enum backend backend_of(const struct jd_call *call) {
    const char *name = (const char *)jd_sound_ask(jd_sound_function(call, "SDL_GetCurrentAudioDriver"), 0, 0, 0);
    if (name && (jd_same_text(name, "alsa") || jd_same_text(name, "pulseaudio")))
        return BACKEND_BUFFER;
    if (name && jd_same_text(name, "pipewire"))
        return BACKEND_PIPEWIRE;
    return name && jd_same_text(name, "jack") ? BACKEND_JACK : BACKEND_OTHER;
}

static struct jd_sound *counter_of(struct jd_sound *sound) {
    return sound->sdl.jack ? sound->sdl.jack : sound;
}

/* SDL takes the device's lock before it calls, so a wait for that lock shows as a late start. */
static void begin_cycle(struct jd_sound *sound) {
    struct jd_sound *counter = counter_of(sound);
    int64_t now_ns = jd_sound_now_ns();
    int64_t own_period_ns = jd_samples_ns(LOAD(sound->quantum), LOAD(sound->rate));
    struct jd_cycle cycle = {counter->source, jd_sound_key(counter),
                             .period_ns = jd_samples_ns(LOAD(counter->quantum), LOAD(counter->rate))};
    if (!cycle.period_ns)
        return;
    if (!sound->graph.end_ns || sound->sdl.pauses != LOAD(pauses)) {
        cycle.flags = JD_CYCLE_RESUMED;
    } else if (counter == sound) {
        cycle.due_ns = jd_earlier(now_ns, sound->graph.end_ns + own_period_ns);
    } else {
        cycle.due_ns = jd_later(LOAD(counter->graph.start_ns), sound->graph.end_ns);
        cycle.due_ns = jd_earlier(cycle.due_ns, sound->graph.end_ns + own_period_ns + cycle.period_ns);
    }
    sound->sdl.pauses = LOAD(pauses);
    jd_cycle_begin(&cycle);
}

static void end_cycle(struct jd_sound *sound) {
    struct jd_sound *counter = counter_of(sound);
    jd_cycle_end(counter->source, jd_sound_key(counter), 0, 0);
    sound->graph.end_ns = jd_sound_now_ns();
    if (LOAD(counter->rate))
        jd_sound_check_state(counter, sound->graph.end_ns);
}

static uintptr_t pause_or_resume(const struct jd_call *call) {
    FETCH_ADD(pauses, 1);
    return jd_call_real(call);
}

/* ---- SDL2. A device opens paused, so its callback cannot run before the sound is filled in. ---- */

static void jd_sdl2_callback(void *context, uint8_t *bytes, int size) {
    struct jd_sound *sound = context;
    bool counts = sound->sdl.backend == BACKEND_OTHER || sound->sdl.jack;
    int64_t start_ns = jd_sound_now_ns();
    if (counts)
        begin_cycle(sound);
    ((void (*)(void *, uint8_t *, int))sound->process.function)(sound->process.data, bytes, size);
    if (counts)
        end_cycle(sound);
    else if (sound->sdl.backend == BACKEND_BUFFER)
        jd_buffer_note_prepared(start_ns);
}

static void describe_device(const struct jd_call *call, struct jd_sound *sound, const struct sdl2_spec *spec) {
    struct jd_sound *beneath = jd_sound_take_newest();
    sound->quantum = spec->samples;
    sound->rate = spec->rate > 0 ? (uint32_t)spec->rate : 0;
    sound->sdl.backend = (uint8_t)backend_of(call);
    if (sound->sdl.backend == BACKEND_JACK && beneath && beneath->source == JD_SOURCE_JACK) {
        sound->sdl.jack = beneath;
        STORE(beneath->jack.is_counted_by_sdl, true);
    }
}

/* Each copy of SDL in a process numbers its devices from 1. */
static uintptr_t handle_of(const struct jd_call *call, uint32_t device) {
    return jd_sound_function(call, "SDL_GetCurrentAudioDriver") + device;
}

/* Serves SDL_OpenAudio too, which has the two specs as its only arguments and always opens device 1. */
static uintptr_t open_device(const struct jd_call *call) {
    int first = (uint8_t)call->hook->argument;
    struct sdl2_spec *wanted = (struct sdl2_spec *)call->arguments[first];
    struct sdl2_spec *obtained = (struct sdl2_spec *)call->arguments[first + 1];
    bool is_capture = first && (int)call->arguments[1];
    struct jd_sound *sound =
        wanted && wanted->callback && !is_capture ? jd_sound_open(JD_SOURCE_SDL_AUDIO, (uintptr_t)call) : NULL;
    if (!sound)
        return jd_call_real(call);
    struct sdl2_spec original = *wanted, changed = original, spare = {0};
    sound->process = (struct jd_callback){(uintptr_t)original.callback, original.data};
    changed.callback = jd_sdl2_callback;
    changed.data = sound;
    obtained = obtained || !first ? obtained : &spare;
    struct jd_call inner = *call;
    inner.arguments[first] = (uintptr_t)&changed;
    inner.arguments[first + 1] = (uintptr_t)obtained;
    uintptr_t result = jd_call_real(&inner);
    uint32_t device = first ? (uint32_t)result : (int)result == 0;
    if (obtained && obtained->callback == jd_sdl2_callback) {
        obtained->callback = original.callback;
        obtained->data = original.data;
    } else if (!obtained && device) {
        wanted->size = changed.size;
        wanted->silence = changed.silence;
    }
    if (!device) {
        jd_sound_close(sound);
        return result;
    }
    describe_device(call, sound, obtained ? obtained : &changed);
    jd_sound_close(jd_sound_find(JD_SOURCE_SDL_AUDIO, handle_of(call, device)));
    RELEASE(sound->handle, handle_of(call, device));
    return result;
}

static uintptr_t close_device(const struct jd_call *call) {
    struct jd_sound *sound = jd_sound_find(
        JD_SOURCE_SDL_AUDIO, handle_of(call, call->hook->argument < 0 ? 1 : (uint32_t)call->arguments[0]));
    uintptr_t result = jd_call_real(call);
    jd_sound_close(sound);
    return result;
}

/* ---- SDL3. Each stream that is bound to a playback device, and has a callback, is a sound. ---- */

static void jd_sdl3_callback(void *context, void *stream, int more_bytes, int all_bytes) {
    struct jd_sound *sound = context;
    begin_cycle(sound);
    ((void (*)(void *, void *, int, int))sound->process.function)(sound->process.data, stream, more_bytes, all_bytes);
    end_cycle(sound);
}

static bool is_playback(uintptr_t device) {
    return device & 1;
}

static void read_format(const struct jd_call *call, struct jd_sound *sound, uint32_t device) {
    struct sdl3_spec spec = {0};
    int samples = 0;
    if (is_playback(device))
        jd_sound_ask(jd_sound_function(call, "SDL_GetAudioDeviceFormat"), device, (uintptr_t)&spec,
                     (uintptr_t)&samples);
    STORE(sound->quantum, samples > 0 ? (uint32_t)samples : 0);
    STORE(sound->rate, spec.rate > 0 ? (uint32_t)spec.rate : 0);
}

/* The callback and its argument must change together, so each callback gets a sound of its own. */
static uintptr_t set_callback(const struct jd_call *call) {
    struct jd_sound *old = jd_sound_find(JD_SOURCE_SDL_AUDIO, call->arguments[0]);
    struct jd_sound *sound = !jd_sound_is_nested() && call->arguments[0] && backend_of(call) == BACKEND_OTHER
                                 ? jd_sound_open(JD_SOURCE_SDL_AUDIO, call->arguments[0])
                                 : NULL;
    if (!sound)
        return jd_call_real(call);
    sound->quantum = old ? old->quantum : 0;
    sound->rate = old ? old->rate : 0;
    sound->process = (struct jd_callback){call->arguments[1], (void *)call->arguments[2]};
    return jd_sound_call_with(call, 1, call->arguments[1] ? (uintptr_t)jd_sdl3_callback : 0, sound);
}

static void note_bound(const struct jd_call *call, uintptr_t stream, uint32_t device) {
    struct jd_sound *sound = jd_sound_find(JD_SOURCE_SDL_AUDIO, stream);
    if (sound || (sound = jd_sound_open(JD_SOURCE_SDL_AUDIO, stream)))
        read_format(call, sound, device);
}

/* The device starts paused, so the callback can be replaced in good time. */
static uintptr_t open_device_stream(const struct jd_call *call) {
    uintptr_t stream = jd_call_real(call);
    if (!stream || !is_playback(call->arguments[0]) || backend_of(call) != BACKEND_OTHER)
        return stream;
    note_bound(call, stream, (uint32_t)jd_sound_ask(jd_sound_function(call, "SDL_GetAudioStreamDevice"), stream, 0, 0));
    struct jd_sound *sound = jd_sound_find(JD_SOURCE_SDL_AUDIO, stream);
    if (sound && call->arguments[2] && !sound->process.function) {
        sound->process = (struct jd_callback){call->arguments[2], (void *)call->arguments[3]};
        jd_sound_ask(jd_sound_function(call, "SDL_SetAudioStreamGetCallback"), stream, (uintptr_t)jd_sdl3_callback,
                     (uintptr_t)sound);
    }
    return stream;
}

/* Serves SDL_BindAudioStreams too, which has a list and its length. */
static uintptr_t bind_stream(const struct jd_call *call) {
    uintptr_t result = pause_or_resume(call);
    bool is_list = call->hook->argument > 0;
    const uintptr_t *streams = is_list ? (const uintptr_t *)call->arguments[1] : &call->arguments[1];
    int count = !(uint8_t)result || backend_of(call) != BACKEND_OTHER ? 0 : is_list ? (int)call->arguments[2] : 1;
    for (int index = 0; index < count; index++)
        note_bound(call, streams[index], (uint32_t)call->arguments[0]);
    return result;
}

static uintptr_t destroy_stream(const struct jd_call *call) {
    struct jd_sound *sound = jd_sound_find(JD_SOURCE_SDL_AUDIO, call->arguments[0]);
    jd_sound_drop_handle(sound);
    uintptr_t result = jd_call_real(call);
    jd_sound_close(sound);
    return result;
}

const struct jd_hook JD_SDL2_AUDIO_HOOKS[] = {
    {"SDL_OpenAudio", .around = open_device, .argument = 0},
    {"SDL_OpenAudioDevice", .around = open_device, .argument = 2},
    {"SDL_PauseAudio", .around = pause_or_resume},
    {"SDL_PauseAudioDevice", .around = pause_or_resume},
    {"SDL_CloseAudio", .around = close_device, .argument = -1},
    {"SDL_CloseAudioDevice", .around = close_device, .argument = 0},
    {0},
};

const struct jd_hook JD_SDL3_AUDIO_HOOKS[] = {
    {"SDL_OpenAudioDeviceStream", .around = open_device_stream},
    {"SDL_SetAudioStreamGetCallback", .around = set_callback},
    {"SDL_BindAudioStream", .around = bind_stream, .argument = 0},
    {"SDL_BindAudioStreams", .around = bind_stream, .argument = 1},
    {"SDL_ResumeAudioDevice", .around = pause_or_resume},
    {"SDL_ResumeAudioStreamDevice", .around = pause_or_resume},
    {"SDL_DestroyAudioStream", .around = destroy_stream},
    {0},
};
