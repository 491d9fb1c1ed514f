/* The sounds of a process: one for each client, stream or device that it has opened through a sound library.
 *
 * Sound libraries are stacked on each other, and one layer must count each cycle. A layer that is entered from inside
 * ALSA is left alone, since ALSA's own calls tell all. SDL is counted by the layer beneath it, which knows the server's
 * deadline. All that runs in a cycle is free of locks and allocation. */
#pragma once

#include "inprocess/agent/hooking/stubs.h"
#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/writer/cycles.h"

enum { JD_CYCLE_PARTS = 4096, JD_HELD_CYCLES = 32, JD_PIPEWIRE_EVENTS = 24 };

#define JD_SECOND_NS INT64_C(1000000000)

/* A function of the program's, and the argument that the program wants for it. */
struct jd_callback {
    uintptr_t function;
    void *data;
};

/* See graph.h. */
struct jd_graph {
    int64_t start_ns, period_ns; /* of the graph's cycle in which the program was last called; 0 after a pause */
    int64_t end_ns;              /* of that call */
    uint32_t position;
    uint32_t supplied; /* how much sound the graph has in hand from that cycle on, in 1/JD_CYCLE_PARTS of a cycle */
};

/* See buffer.h. */
struct jd_buffer {
    int64_t capacity_ns, period_ns;
    uint64_t written, last_written;  /* the samples of this cycle so far, and of the one before */
    int64_t mean_cycle_ns, cycle_ns; /* how much a cycle writes: a running mean, and a steadier figure */
    int64_t dry_ns;                  /* when what was written will have been played; 0 while it is stopped */
    int64_t observed_dry_ns;         /* the same by the library's latest answer, or 0 */
    int64_t filled_ns;               /* up to then it is being filled for the first time */
    int64_t cycle_end_ns, write_end_ns;
    uint32_t xruns;                             /* that no cycle has been blamed for yet */
    bool has_blocked, was_held_up, was_refused; /* of the last write */
    bool hides_xruns, has_inferred_xrun;        /* the latter in the last cycle */
    int64_t held_until_ns;
    uint32_t held_count;
    struct jd_held_cycle {
        int64_t due_ns, start_ns, end_ns, deadline_ns;
        uint32_t flags;
    } held[JD_HELD_CYCLES];
};

struct jd_sound {
    uintptr_t handle; /* the library's; 0 once it is closed */
    int64_t closed_ns;
    uint32_t is_taken;
    enum jd_source source;
    uint32_t quantum, rate;          /* in samples, and samples a second */
    struct jd_record_sound reported; /* the last state that was written */
    int64_t next_check_ns;
    struct jd_callback process, xrun;
    struct jd_graph graph;
    struct jd_buffer buffer;
    union {
        struct {
            uintptr_t client, frames_since_cycle_start, last_frame_time, get_sample_rate;
            struct jd_callback freewheel;
            bool has_thread, is_watched, is_freewheeling;
            bool is_counted_by_sdl;
        } jack;
        struct {
            struct {
                uint32_t version;
                uintptr_t functions[JD_PIPEWIRE_EVENTS];
            } events;
            uintptr_t get_properties, get_property;
            const void *position;
            uint32_t readers;
            uint32_t clock_id;
            uint64_t lost_samples;
            uint32_t requested; /* the samples that it was last asked for */
            bool is_filter, is_sound, has_queued;
        } pipewire;
        struct {
            uintptr_t context;
            uintptr_t get_state, writable_size, get_buffer_attr, get_sample_spec, frame_size;
            uint64_t callback_bytes; /* written so far in the write callback */
            uint32_t frame_bytes;
            bool is_playback, is_in_callback, stops_after_callback;
        } pulse;
        struct {
            bool has_failed;
        } alsa;
        struct {
            struct jd_sound *jack; /* beneath it, or null */
            uint32_t pauses;
            uint8_t backend;
        } sdl;
    };
};

/* Returns a zeroed sound, in place of any that had this handle. Null if the table is full. */
struct jd_sound *jd_sound_open(enum jd_source source, uintptr_t handle);
struct jd_sound *jd_sound_find(enum jd_source source, uintptr_t handle);

/* Gives each open sound in turn: the first after null, and null after the last. */
struct jd_sound *jd_sound_next(enum jd_source source, struct jd_sound *previous);

/* The sound that the calling thread has opened since it last asked, or null. */
struct jd_sound *jd_sound_take_newest(void);

/* Call it before the library frees the handle, since another thread may be given the same address at once. The sound
 * stays open, but is no longer found. Null is allowed. */
void jd_sound_drop_handle(struct jd_sound *sound);

/* Ends its stream. It stays readable for a second, for a callback that is still under way. Null is allowed. */
void jd_sound_close(struct jd_sound *sound);

/* Whether the caller is below jd_sound_call. Such a call is the library's own, and is passed on untouched. */
bool jd_sound_is_nested(void);

/* jd_call_real, for a function that calls nothing of the program's. */
uintptr_t jd_sound_call(const struct jd_call *call);

/* The same with two arguments replaced, from `index` on. */
uintptr_t jd_sound_call_with(const struct jd_call *call, int index, uintptr_t first, const void *second);

/* Calls another function of the library in the same way. Gives 0 if `function` is. */
uintptr_t jd_sound_ask(uintptr_t function, uintptr_t first, uintptr_t second, uintptr_t third);

/* The library has reported an xrun at this time. */
void jd_sound_write_xrun(const struct jd_sound *sound, int64_t time_ns);

/* After each cycle, on its thread: records the quantum and the thread's priority when either has changed. */
void jd_sound_check_state(struct jd_sound *sound, int64_t now_ns);

static inline uint64_t jd_sound_key(const struct jd_sound *sound) {
    return (uintptr_t)sound;
}

static inline int64_t jd_sound_now_ns(void) {
    return (int64_t)jd_monotonic_ns();
}

static inline int64_t jd_samples_ns(uint64_t samples, uint32_t rate) {
    return rate ? (int64_t)(samples < UINT32_MAX ? samples : UINT32_MAX) * JD_SECOND_NS / rate : 0;
}

static inline int64_t jd_earlier(int64_t a_ns, int64_t b_ns) {
    return a_ns < b_ns ? a_ns : b_ns;
}

static inline int64_t jd_later(int64_t a_ns, int64_t b_ns) {
    return a_ns > b_ns ? a_ns : b_ns;
}
