/* Timestamp queries in one OpenGL or OpenGL ES context, which must be current in each call. No call raises a GL error,
 * changes a binding, or waits for the GPU. */
#pragma once

#include "inprocess/agent/graphics/gpu_records.h"

typedef void *jd_gl_lookup(const char *name);

enum { JD_GL_SLOTS = 64 };

struct jd_gl_timer {
    uint32_t id; /* 0 if the context has no timestamps */
    uint32_t flags;
    uint64_t counter_mask;
    bool has_query_buffers;

    void (*GetIntegerv)(uint32_t name, int32_t *value);
    void (*GetInteger64v)(uint32_t name, int64_t *value); /* may be null */
    void (*BindBuffer)(uint32_t target, uint32_t buffer);
    void (*DeleteQueries)(int32_t count, const uint32_t *queries);
    void (*QueryCounter)(uint32_t query, uint32_t target);
    void (*GetQueryObjectuiv)(uint32_t query, uint32_t name, uint32_t *value);
    void (*GetQueryObjectui64v)(uint32_t query, uint32_t name, uint64_t *value);

    /* A ring of work. Each slot has two queries. The one at `ended` is open, if any is. */
    uint32_t queries[2 * JD_GL_SLOTS];
    struct jd_record_gpu_work slots[JD_GL_SLOTS];
    uint32_t read, ended;
    bool is_open;
    uint32_t ended_in_frame;
    uint64_t clock_ticks;
};

/* Replaces `timer`. The other functions need its `id` to be set. */
void jd_gl_timer_start(struct jd_gl_timer *timer, jd_gl_lookup *lookup);

/* Before the program's next commands. */
void jd_gl_timer_begin(struct jd_gl_timer *timer);

/* Before a call that hands the commands to the GPU. Only a frame's first few flushes end a piece of work. */
void jd_gl_timer_end(struct jd_gl_timer *timer, bool is_swap);

/* Just after a swap, when no commands are held back, so that asking for results flushes nothing. */
void jd_gl_timer_read(struct jd_gl_timer *timer);
