#include "runtimes/coreclr/inprocess/thread_names.h"

#include <string.h>

#include "inprocess/agent/runtimes/report.h"

/* A thread that finds no room keeps the first 15 bytes of its name, which the runtime gives the kernel. */
enum { WAITING_NAMES = 256, BEING_WRITTEN = 1, LARGEST_TID = 1 << 22 };

static struct waiting_name {
    uintptr_t thread; /* 0 when free */
    char name[JD_LONG_NAME_BYTES];
} waiting[WAITING_NAMES];

static void convert_to_utf8(const uint16_t *units, uint32_t count, char name[JD_LONG_NAME_BYTES]) {
    static const uint8_t FIRST_BYTE[] = {0, 0xC0, 0xE0, 0xF0};
    size_t length = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t letter = units[at];
        if ((letter & 0xFC00) == 0xD800 && at + 1 < count)
            letter = 0x10000 + ((letter & 0x3FF) << 10 | (units[++at] & 0x3FFu));
        unsigned more = letter < 0x80 ? 0 : letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
        if (length + more + 1 >= JD_LONG_NAME_BYTES)
            break;
        name[length++] = (char)(FIRST_BYTE[more] | letter >> 6 * more);
        while (more--)
            name[length++] = (char)(0x80 | (letter >> 6 * more & 0x3F));
    }
    name[length] = '\0';
}

/* The process goes by its first thread's name, which the runtime leaves alone too. */
static void name_thread(uint32_t tid, const char *name) {
    if (name[0] && tid != jd_process.pid)
        jd_runtime_name_thread(tid, name);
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
    convert_to_utf8(units, length, name);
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
