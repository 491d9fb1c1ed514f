/* The writer as a table of functions.
 *
 * The agent and every copy of libjudder hold a writer, but a process must use only one writer. So the agent exports its
 * table, or else the first libjudder offers its own, and a libjudder that finds one leaves its own writer unused.
 * Programs that are linked statically keep their release's view of the table, so this table and those that it points to
 * only grow at the end. A release that adds to any of them adds to this one too, since `size` is all that is checked.
 */
#pragma once

#include <judder.h>
#include <stddef.h>

#include "inprocess/writer/calls.h"
#include "inprocess/writer/cycles.h"
#include "inprocess/writer/lifecycle.h"
#include "inprocess/writer/profile.h"
#include "inprocess/writer/runtime.h"
#include "inprocess/writer/statistics.h"
#include "inprocess/writer/thread.h"
#include "inprocess/writer/trace_output.h"
#include "wire/records.h"

#define JD_AGENT_CORE_SYMBOL "jd_agent_core_1"

struct jd_core {
    size_t size;

    /* As jd_site_id, but 0 when nothing is being recorded. */
    uint32_t (*site)(const char *name, const char *file, uint32_t line);

    /* Stamps a record with the time and copies it to the program ring, then lends that ring to `cursor`. */
    void (*append)(struct jd_cursor_ *cursor, enum jd_record_type type, struct jd_record *record, size_t size);

    /* A present that the program announces itself. */
    void (*frame)(const struct jd_record_present *present);

    /* As jd_write_object. */
    void (*write_object)(enum jd_record_type type, uint32_t word, uint64_t object);

    /* Null when there is no segment. */
    const struct jd_header *(*header)(void);

    /* Only while there is a segment. */
    bool (*has_recorder)(void);

    const struct jd_statistics_core *statistics;

    /* As in inprocess/writer/switches.h. They work with no segment too. */
    struct jd_switches *(*switches)(void);
    struct jd_switch *(*claim_switch)(void);

    const struct jd_runtime_core *runtime;
    const struct jd_calls_core *calls;
    const struct jd_profile_core *profile;
    const struct jd_trace_output_core *trace_output;

    /* As in inprocess/writer/cycles.h. */
    bool (*cycle_begin)(const struct jd_cycle *cycle);
    void (*cycle_end)(enum jd_source source, uint64_t key, uint32_t flags, int64_t deadline_ns);
};

extern const struct jd_core jd_own_core;

/* Records a present at `ticks`, with the thread's time in the driver unless the present gives that time. */
void jd_write_present(struct jd_thread *self, const struct jd_record_present *present, uint64_t ticks);
