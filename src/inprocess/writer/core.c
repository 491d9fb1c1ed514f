#include "inprocess/writer/core.h"

#include <string.h>

#include "inprocess/writer/bell.h"
#include "inprocess/writer/ring.h"
#include "inprocess/writer/sampled_pause.h"
#include "inprocess/writer/session.h"
#include "inprocess/writer/sites.h"
#include "inprocess/writer/stat_table.h"
#include "inprocess/writer/switches.h"

static uint32_t site(const char *name, const char *file, uint32_t line) {
    return jd_self() ? jd_site_id(name, file, line) : 0;
}

static void append(struct jd_cursor_ *cursor, enum jd_record_type type, struct jd_record *record, size_t size) {
    struct jd_thread *self = jd_self();
    struct jd_record *copy = self ? jd_ring_open(self, JD_RING_PROGRAM, type, size, jd_ticks()) : NULL;
    if (!copy)
        return;
    copy->word = record->word;
    memcpy(copy + 1, record + 1, size - sizeof *record);
    uint32_t was_busy = cursor->busy;
    cursor->busy = true; /* until the record is closed, a signal handler must not use what is lent here */
    jd_ring_lend(self, cursor);
    jd_ring_close(self, JD_RING_PROGRAM);
    cursor->busy = was_busy;
}

void jd_write_present(struct jd_thread *self, const struct jd_record_present *present, uint64_t ticks) {
    STORE(jd_process.presents, LOAD(jd_process.presents) + 1);
    self->has_presented = true;
    jd_sampled_pause_end(self, ticks);
    jd_usage_read(self, ticks);
    jd_stat_table_write_sums(self, ticks);
    struct jd_record_present *copy = jd_ring_open(self, JD_RING_FRAMES, JD_RECORD_PRESENT, sizeof *copy, ticks);
    if (!copy)
        return;
    struct jd_record head = copy->head;
    head.word = present->head.word;
    *copy = *present;
    copy->head = head;
    if (!copy->blit_ns && !copy->wait_ns) {
        copy->blit_ns = self->blit_ns;
        copy->wait_ns = self->wait_ns;
    }
    copy->idle_ns = self->idle_ns;
    copy->loop_sleeps = jd_main_loop_add_present(&self->main_loop, ticks);
    STORE(self->slot->idle, false); /* in case a longjmp left it set */
    self->blit_ns = self->wait_ns = self->idle_ns = 0;
    jd_ring_close(self, JD_RING_FRAMES);
    jd_bell_tell_present(present, ticks);
}

static void frame(const struct jd_record_present *present) {
    struct jd_thread *self = jd_self();
    if (self) {
        self->marks_own_frames |= !present->key;
        jd_write_present(self, present, jd_ticks());
    }
}

static const struct jd_header *header(void) {
    return jd_self() ? &jd_process.segment->header : NULL;
}

const struct jd_core jd_own_core = {sizeof(struct jd_core),
                                    site,
                                    append,
                                    frame,
                                    jd_write_object,
                                    header,
                                    jd_has_recorder,
                                    &jd_own_statistics,
                                    jd_switches,
                                    jd_switches_claim,
                                    &jd_own_runtime,
                                    &jd_own_calls,
                                    &jd_own_profile,
                                    &jd_own_trace_output,
                                    jd_cycle_begin,
                                    jd_cycle_end};
