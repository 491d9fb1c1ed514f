#include "runtimes/coreclr/inprocess/thread_names.h"

#include <string.h>

#include "inprocess/agent/threads/names.h"
#include "inprocess/agent/threads/utf16.h"

/* A thread that finds no room keeps the first 15 bytes of its name, which the runtime gives the kernel. */
enum { WAITING_NAMES = 256, BEING_WRITTEN = 1, LARGEST_TID = 1 << 22 };

static struct waiting_name {
    uintptr_t thread; /* 0 when free */
    char name[JD_LONG_NAME_BYTES];
} waiting[WAITING_NAMES];

/* The process goes by its first thread's name, which the runtime leaves alone too. */
static void name_thread(uint32_t tid, const char *name) {
    if (name[0] && tid != jd_process.pid)
        jd_name_thread(tid, name);
}

/* The caller frees the entry. */
static struct waiting_name *claim(uintptr_t thread) {
    for (struct waiting_name *entry = waiting; entry < waiting + WAITING_NAMES; entry++)
        if (LOAD(entry->thread) == thread && SWAP_IF(entry->thread, thread, BEING_WRITTEN))
            return entry;
    return NULL;
}

void jd_clr_thread_named(uintptr_t thread, uint32_t tid, const uint16_t *units, uint32_t length) {
    char name[JD_LONG_NAME_BYTES];
    jd_utf16_to_utf8(name, sizeof name, units, length);
    jd_clr_thread_destroyed(thread);
    if (tid && tid <= LARGEST_TID) {
        name_thread(tid, name);
        return;
    }
    struct waiting_name *entry = claim(0);
    if (entry) {
        memcpy(entry->name, name, sizeof name);
        RELEASE(entry->thread, thread);
    }
}

void jd_clr_thread_started(uintptr_t thread, uint32_t tid) {
    struct waiting_name *entry = tid ? claim(thread) : NULL;
    if (entry) {
        name_thread(tid, entry->name);
        RELEASE(entry->thread, 0);
    }
}

void jd_clr_thread_destroyed(uintptr_t thread) {
    struct waiting_name *entry = claim(thread);
    if (entry)
        RELEASE(entry->thread, 0);
}
