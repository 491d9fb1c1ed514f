#include "inprocess/agent/sound/libraries.h"

#include "inprocess/writer/system.h"

enum { MAX_LIBRARIES = 16 };

static struct library {
    uintptr_t start, end; /* `end` is 0 in a free entry */
    struct jd_dynamic dynamic;
} libraries[MAX_LIBRARIES];

bool jd_sound_library_add(const struct jd_dynamic *dynamic, uintptr_t start, uintptr_t end) {
    for (struct library *library = libraries; library < libraries + MAX_LIBRARIES; library++) {
        if (library->end)
            continue;
        library->dynamic = *dynamic;
        library->dynamic.module = NULL;
        STORE(library->start, start);
        RELEASE(library->end, end);
        return true;
    }
    return false;
}

void jd_sound_library_remove(uintptr_t start) {
    for (struct library *library = libraries; library < libraries + MAX_LIBRARIES; library++)
        if (library->start == start)
            STORE(library->end, 0);
}

uintptr_t jd_sound_function(const struct jd_call *call, const char *name) {
    for (const struct library *library = libraries; library < libraries + MAX_LIBRARIES; library++)
        if (call->real < ACQUIRE(library->end) && call->real >= LOAD(library->start))
            return jd_dynamic_default_function(&library->dynamic, name);
    return 0;
}
