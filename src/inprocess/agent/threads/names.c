#include "inprocess/agent/threads/names.h"

#include <string.h>

/* The slots from here on have never been used, and their pages may not exist. */
static struct jd_slot *end_of_slots(void) {
    uint32_t count = ACQUIRE(jd_process.segment->header.slot_count);
    return jd_process.segment->slots + (count < JD_MAX_SLOTS ? count : JD_MAX_SLOTS);
}

/* Null if that thread, or the calling one, is not being recorded. */
static struct jd_slot *slot_of(pthread_t thread) {
    if (!jd_self())
        return NULL;
    for (struct jd_slot *slot = jd_process.segment->slots, *end = end_of_slots(); slot < end; slot++)
        if (LOAD(slot->thread) && slot->handle == thread)
            return slot;
    return NULL;
}

void jd_name_thread(uint32_t tid, const char *name) {
    struct jd_thread *self = jd_self();
    if (!self)
        return;
    for (struct jd_slot *slot = jd_process.segment->slots, *end = end_of_slots(); slot < end; slot++)
        if (tid ? LOAD(slot->thread) && LOAD(slot->tid) == tid : slot == self->slot)
            jd_thread_rename_in_full(self, slot, name);
}

void jd_name_pthread(pthread_t thread, const char *name) {
    struct jd_slot *slot = slot_of(thread);
    if (slot)
        jd_thread_rename_in_full(&jd_thread, slot, name);
}

void jd_thread_was_named(pthread_t thread, const char *name) {
    struct jd_slot *slot = slot_of(thread);
    /* The kernel gets only the start of a name that a runtime may have given in full. */
    if (slot && strncmp(slot->name, name, JD_THREAD_NAME_BYTES) != 0)
        jd_thread_rename(&jd_thread, slot, name);
}
