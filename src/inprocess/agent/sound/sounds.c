#include "inprocess/agent/sound/sounds.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "inprocess/agent/graphics/presents.h"
#include "inprocess/agent/waits/waits.h"

enum { MAX_SOUNDS = 64 };

static const int64_t CHECK_EVERY_NS = JD_SECOND_NS / 4;
/* A recording may keep only its last minutes, so even an unchanged state is written again. */
static const uint64_t REPEAT_EVERY_MS = 10000;

static struct jd_sound sounds[MAX_SOUNDS];
static uint32_t used_count;

static THREAD_LOCAL struct jd_sound *newest;

/* The stack address of the outermost jd_sound_call, or 0. Unlike a depth, it does not stay wrong after a longjmp. */
static THREAD_LOCAL uintptr_t outermost;

static bool take(struct jd_sound *sound, int64_t now_ns) {
    return !ACQUIRE(sound->is_taken) && (!sound->closed_ns || now_ns - sound->closed_ns > JD_SECOND_NS) &&
           SWAP_IF(sound->is_taken, 0, 1);
}

/* The first lock that a sound thread waits for, perhaps hours later, must not cost it a page fault in the agent. */
static void map_agent(void) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    extern const char __bss_start[] __attribute__((visibility("hidden")));
    SYSTEM_CALL(SYS_madvise, __ehdr_start, (uintptr_t)__bss_start - (uintptr_t)__ehdr_start, MADV_POPULATE_READ);
    jd_populate_pages(jd_waiters, sizeof jd_waiters);
}

struct jd_sound *jd_sound_open(enum jd_source source, uintptr_t handle) {
    jd_sound_close(jd_sound_find(source, handle));
    if (!LOAD(used_count))
        map_agent();
    int64_t now_ns = jd_sound_now_ns();
    for (uint32_t index = 0; handle && index < MAX_SOUNDS; index++) {
        struct jd_sound *sound = &sounds[index];
        if (!take(sound, now_ns))
            continue;
        memset(&sound->quantum, 0, sizeof *sound - offsetof(struct jd_sound, quantum));
        STORE(sound->source, source);
        RELEASE(sound->handle, handle);
        while (LOAD(used_count) <= index)
            FETCH_ADD(used_count, 1);
        return newest = sound;
    }
    if (handle && jd_self())
        jd_count_drop(JD_DROP_HOOKS);
    return NULL;
}

struct jd_sound *jd_sound_next(enum jd_source source, struct jd_sound *previous) {
    uint32_t count = LOAD(used_count);
    struct jd_sound *end = sounds + (count < MAX_SOUNDS ? count : MAX_SOUNDS);
    for (struct jd_sound *sound = previous ? previous + 1 : sounds; sound < end; sound++)
        if (ACQUIRE(sound->handle) && LOAD(sound->source) == source)
            return sound;
    return NULL;
}

struct jd_sound *jd_sound_find(enum jd_source source, uintptr_t handle) {
    struct jd_sound *sound = jd_sound_next(source, NULL);
    while (sound && LOAD(sound->handle) != handle)
        sound = jd_sound_next(source, sound);
    return sound;
}

struct jd_sound *jd_sound_take_newest(void) {
    struct jd_sound *sound = newest;
    newest = NULL;
    return sound;
}

void jd_sound_drop_handle(struct jd_sound *sound) {
    if (sound)
        RELEASE(sound->handle, (uintptr_t)sound);
}

void jd_sound_close(struct jd_sound *sound) {
    if (!sound || !__atomic_exchange_n(&sound->handle, 0, __ATOMIC_ACQ_REL))
        return;
    jd_stream_end(sound->source, jd_sound_key(sound));
    sound->closed_ns = jd_sound_now_ns();
    RELEASE(sound->is_taken, 0);
}

bool jd_sound_is_nested(void) {
    return (uintptr_t)__builtin_frame_address(0) < outermost;
}

uintptr_t jd_sound_call(const struct jd_call *call) {
    if (jd_sound_is_nested())
        return jd_call_real(call);
    outermost = (uintptr_t)__builtin_frame_address(0);
    uintptr_t result = jd_call_real(call);
    outermost = 0;
    return result;
}

uintptr_t jd_sound_call_with(const struct jd_call *call, int index, uintptr_t first, const void *second) {
    struct jd_call changed = *call;
    changed.arguments[index] = first;
    changed.arguments[index + 1] = (uintptr_t)second;
    return jd_sound_call(&changed);
}

uintptr_t jd_sound_ask(uintptr_t function, uintptr_t first, uintptr_t second, uintptr_t third) {
    return function ? jd_sound_call(&(struct jd_call){NULL, function, {first, second, third}}) : 0;
}

static void write_record(const struct jd_record_sound *fields, enum jd_sound_event event, uint64_t ticks) {
    struct jd_thread *self = jd_self();
    if (self)
        jd_ring_append(self, JD_RING_FRAMES, JD_RECORD_SOUND, event, &fields->head, sizeof *fields, ticks);
}

void jd_sound_write_xrun(const struct jd_sound *sound, int64_t time_ns) {
    struct jd_record_sound xrun = {
        .key = jd_sound_key(sound), .ago_ns = jd_later(jd_sound_now_ns() - time_ns, 0), .source = sound->source};
    write_record(&xrun, JD_SOUND_XRUN, jd_ticks());
}

static enum jd_scheduling read_scheduling(void) {
    long policy = SYSTEM_CALL(SYS_sched_getscheduler, 0);
    if (policy < 0)
        return JD_SCHEDULING_UNKNOWN;
    policy &= ~SCHED_RESET_ON_FORK;
    return policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE ? JD_SCHEDULING_ORDINARY
                                                                                  : JD_SCHEDULING_REAL_TIME;
}

void jd_sound_check_state(struct jd_sound *sound, int64_t now_ns) {
    struct jd_record_sound *last = &sound->reported;
    bool has_changed = sound->quantum != last->quantum || sound->rate != last->rate;
    if ((!has_changed && now_ns < sound->next_check_ns) || !jd_self())
        return;
    sound->next_check_ns = now_ns + CHECK_EVERY_NS;
    enum jd_scheduling scheduling = read_scheduling();
    uint64_t ticks = jd_ticks();
    if (!has_changed && scheduling == last->scheduling &&
        ticks - last->head.ticks < REPEAT_EVERY_MS * jd_ticks_per_ms())
        return;
    *last = (struct jd_record_sound){.head.ticks = ticks,
                                     .key = jd_sound_key(sound),
                                     .source = sound->source,
                                     .quantum = sound->quantum,
                                     .rate = sound->rate,
                                     .scheduling = scheduling};
    write_record(last, JD_SOUND_STATE, ticks);
}
