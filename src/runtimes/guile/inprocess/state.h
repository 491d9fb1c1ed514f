/* What the files of Guile's in-process part share. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/runtimes/own_memory.h"
#include "inprocess/agent/runtimes/report.h"
#include "runtimes/guile/frames.h"
#include "runtimes/guile/procedures.h"

/* ---- locations.c ---- */

extern struct jd_guile_layout jd_guile;

struct jd_guile_location {
    enum jd_guile_code code;
    uint32_t function; /* a site */
    uint32_t line;
};

/* Maps the table of images and the cache of locations. */
bool jd_guile_map_tables(void);

/* Lists an image that is being loaded, by the start of its writable segment. */
void jd_guile_add_image(uintptr_t data);

/* As jd_guile_describe, but cached. Safe in a signal handler. */
struct jd_guile_location jd_guile_locate(struct jd_memory *memory, uint64_t ip);

/* The library or executable that has this address, or null. Safe in a signal handler. */
const struct jd_module *jd_guile_module_at(uint64_t address);

/* ---- walk.c ---- */

extern THREAD_LOCAL uintptr_t jd_guile_thread; /* the calling thread's scm_thread, or 0 */
extern uintptr_t jd_guile_collector;           /* an address in libgc, or 0 */

jd_runtime_walker jd_guile_walk_own_thread;

/* ---- position.c ---- */

enum jd_guile_position {
    JD_GUILE_AT_IP,        /* the innermost frame is at the walk's `ip` */
    JD_GUILE_IN_PROCEDURE, /* it is somewhere in the procedure that has `ip` */
    JD_GUILE_IN_CALL,      /* it is pushed, but its caller still runs */
    JD_GUILE_NOT_KNOWN,
};

/* Corrects a new walk of the calling thread by the registers that were sampled. `*callee` is the bytecode of a
 * procedure whose frame is just being pushed, or 0. */
enum jd_guile_position jd_guile_find_position(struct jd_guile_walk *walk, const struct jd_record_stack *sample,
                                              uint64_t *callee);

/* ---- counting.c ---- */

/* Returns false if libguile lacks a function that counting needs. */
bool jd_guile_counting_attach(const struct jd_dynamic *library);

/* Call the first as each thread joins Guile, and the second once, when the first thread has set Guile up. */
void jd_guile_counting_add_thread(uintptr_t thread);
void jd_guile_counting_start(uintptr_t thread);

/* Whether a thread that is at `ip` is counting a call. */
bool jd_guile_is_counting(struct jd_memory *memory, uint64_t ip);
