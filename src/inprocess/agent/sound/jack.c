/* JACK: a cycle is a call of the process callback, or runs from jack_cycle_wait to jack_cycle_signal.
 *
 * A client has one callback of each kind, so the agent's takes its place and calls the program's. JACK accepts
 * callbacks only while a client is inactive, when none can be running. */
#include "inprocess/agent/sound/graph.h"
#include "inprocess/agent/sound/hooks.h"
#include "inprocess/agent/sound/libraries.h"

static struct jd_sound *client_of(const struct jd_call *call) {
    return jd_sound_is_nested() ? NULL : jd_sound_find(JD_SOURCE_JACK, call->arguments[0]);
}

static struct jd_sound *open_client(const struct jd_call *call) {
    struct jd_sound *sound = client_of(call);
    if (sound || jd_sound_is_nested() || !(sound = jd_sound_open(JD_SOURCE_JACK, call->arguments[0])))
        return sound;
    sound->jack.client = call->arguments[0];
    sound->jack.frames_since_cycle_start = jd_sound_function(call, "jack_frames_since_cycle_start");
    sound->jack.last_frame_time = jd_sound_function(call, "jack_last_frame_time");
    sound->jack.get_sample_rate = jd_sound_function(call, "jack_get_sample_rate");
    return sound;
}

/* jack_get_cycle_times is smoothed and on a clock of JACK's choice, while this count is neither. */
static void begin_cycle(struct jd_sound *sound, uint32_t quantum) {
    uintptr_t client = sound->jack.client;
    struct jd_graph_clock clock = {.quantum = quantum, .is_freewheeling = LOAD(sound->jack.is_freewheeling)};
    clock.rate = (uint32_t)jd_sound_ask(sound->jack.get_sample_rate, client, 0, 0);
    clock.position = (uint32_t)jd_sound_ask(sound->jack.last_frame_time, client, 0, 0);
    int32_t passed = (int32_t)jd_sound_ask(sound->jack.frames_since_cycle_start, client, 0, 0);
    clock.start_ns = jd_sound_now_ns() - jd_samples_ns(passed > 0 ? (uint32_t)passed : 0, clock.rate);
    if (!LOAD(sound->jack.is_counted_by_sdl)) {
        jd_graph_begin(sound, &clock);
        return;
    }
    STORE(sound->quantum, quantum);
    STORE(sound->rate, clock.rate);
    STORE(sound->graph.start_ns, clock.start_ns);
}

static void end_cycle(struct jd_sound *sound) {
    if (LOAD(sound->jack.is_counted_by_sdl))
        jd_cycle_cancel(sound->source, jd_sound_key(sound));
    else
        jd_graph_end(sound, 0);
}

static int jd_jack_process(uint32_t quantum, void *context) {
    struct jd_sound *sound = context;
    begin_cycle(sound, quantum);
    int result = ((int (*)(uint32_t, void *))sound->process.function)(quantum, sound->process.data);
    end_cycle(sound);
    return result;
}

static int on_xrun(void *context) {
    struct jd_sound *sound = context;
    jd_sound_write_xrun(sound, jd_sound_now_ns());
    return sound->xrun.function ? ((int (*)(void *))sound->xrun.function)(sound->xrun.data) : 0;
}

static void on_freewheel(int is_starting, void *context) {
    struct jd_sound *sound = context;
    STORE(sound->jack.is_freewheeling, is_starting != 0);
    if (sound->jack.freewheel.function)
        ((void (*)(int, void *))sound->jack.freewheel.function)(is_starting, sound->jack.freewheel.data);
}

static uintptr_t replace(const struct jd_call *call, struct jd_sound *sound, struct jd_callback *kept, uintptr_t own) {
    uintptr_t result = jd_sound_call_with(call, 1, own, sound);
    if (!(int)result)
        *kept = (struct jd_callback){call->arguments[1], (void *)call->arguments[2]};
    return result;
}

static uintptr_t set_process_callback(const struct jd_call *call) {
    struct jd_sound *sound = open_client(call);
    if (!sound)
        return jd_call_real(call);
    return replace(call, sound, &sound->process, call->arguments[1] ? (uintptr_t)jd_jack_process : 0);
}

static uintptr_t set_xrun_callback(const struct jd_call *call) {
    struct jd_sound *sound = open_client(call);
    return sound ? replace(call, sound, &sound->xrun, (uintptr_t)on_xrun) : jd_call_real(call);
}

static uintptr_t set_freewheel_callback(const struct jd_call *call) {
    struct jd_sound *sound = open_client(call);
    return sound ? replace(call, sound, &sound->jack.freewheel, (uintptr_t)on_freewheel) : jd_call_real(call);
}

static uintptr_t set_process_thread(const struct jd_call *call) {
    struct jd_sound *sound = open_client(call);
    if (sound)
        sound->jack.has_thread = true;
    return jd_sound_call(call);
}

/* Activation runs the program's callbacks, which may open other sounds, so it does not go through jd_sound_call. */
static uintptr_t activate(const struct jd_call *call) {
    struct jd_sound *sound = client_of(call);
    if (!sound || sound->jack.is_watched || !(sound->process.function || sound->jack.has_thread))
        return jd_call_real(call);
    sound->jack.is_watched = true;
    uintptr_t client = call->arguments[0];
    jd_sound_ask(jd_sound_function(call, "jack_set_xrun_callback"), client, (uintptr_t)on_xrun, (uintptr_t)sound);
    jd_sound_ask(jd_sound_function(call, "jack_set_freewheel_callback"), client, (uintptr_t)on_freewheel,
                 (uintptr_t)sound);
    return jd_call_real(call);
}

static uintptr_t deactivate(const struct jd_call *call) {
    struct jd_sound *sound = client_of(call);
    uintptr_t result = jd_call_real(call);
    if (sound)
        jd_graph_pause(sound);
    return result;
}

static uintptr_t close_client(const struct jd_call *call) {
    struct jd_sound *sound = client_of(call);
    jd_sound_drop_handle(sound);
    uintptr_t result = jd_call_real(call);
    jd_sound_close(sound);
    return result;
}

static uintptr_t cycle_wait(const struct jd_call *call) {
    uintptr_t quantum = jd_call_real(call);
    struct jd_sound *sound = client_of(call);
    if (sound)
        begin_cycle(sound, (uint32_t)quantum);
    return quantum;
}

static uintptr_t cycle_signal(const struct jd_call *call) {
    struct jd_sound *sound = client_of(call);
    if (sound)
        end_cycle(sound);
    return jd_call_real(call);
}

const struct jd_hook JD_JACK_HOOKS[] = {
    {"jack_set_process_callback", .around = set_process_callback},
    {"jack_set_process_thread", .around = set_process_thread},
    {"jack_set_xrun_callback", .around = set_xrun_callback},
    {"jack_set_freewheel_callback", .around = set_freewheel_callback},
    {"jack_activate", .around = activate},
    {"jack_deactivate", .around = deactivate},
    {"jack_client_close", .around = close_client},
    {"jack_cycle_wait", .around = cycle_wait},
    {"jack_cycle_signal", .around = cycle_signal},
    {0},
};
