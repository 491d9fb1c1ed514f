#include "inprocess/agent/runtimes/dispatch.h"

#include <errno.h>

#include "inprocess/agent/hooking/patch.h"
#include "inprocess/agent/runtimes/report.h"
#include "runtimes/unknown.h"

#define DECLARE(id, folder, ...) extern const struct jd_runtime jd_##folder##_runtime;
#define LIST(id, folder, ...) [JD_RUNTIME_##id] = &jd_##folder##_runtime,

JD_RUNTIME_TABLE(DECLARE)
static const struct jd_runtime *const RUNTIMES[JD_RUNTIMES] = {JD_RUNTIME_TABLE(LIST)};

/* The address of the library that each runtime is attached to, or 0. */
static uintptr_t libraries[JD_RUNTIMES];

void jd_runtimes_start(void) {
    int saved = errno;
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++) {
        if (RUNTIMES[id]->start && jd_self())
            RUNTIMES[id]->start();
    }
    errno = saved;
}

#define EXPORTED_FUNCTION(name, function) function,

static void note_unknown_runtimes(const struct jd_dynamic *library) {
    static const char *const FUNCTIONS[] = {JD_UNKNOWN_RUNTIME_TABLE(EXPORTED_FUNCTION)};
    for (uint32_t row = 0; row < JD_UNKNOWN_RUNTIMES; row++)
        if (jd_dynamic_function(library, FUNCTIONS[row]))
            __atomic_fetch_or(&jd_process.segment->runtimes.entries[JD_RUNTIME_NONE].unknown, 1u << row,
                              __ATOMIC_RELAXED);
}

static bool is_unsupported(enum jd_runtime_id id) {
    return LOAD(jd_process.segment->runtimes.entries[id].state) == JD_RUNTIME_UNSUPPORTED;
}

bool jd_runtimes_library_loaded(const struct dl_phdr_info *module, const struct jd_dynamic *library, uintptr_t start) {
    int saved = errno;
    bool hooked = false;
    note_unknown_runtimes(library);
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++) {
        const struct jd_runtime *runtime = RUNTIMES[id];
        if (!runtime->detect || !runtime->detect(library))
            continue;
        if (libraries[id] || !runtime->attach(library)) {
            if (!is_unsupported(id))
                jd_count_drop(JD_DROP_HOOKS);
            continue;
        }
        libraries[id] = start;
        hooked |= jd_patch_definitions(module, library, runtime->hooks);
        jd_patch_imports(module, library, runtime->imports);
        if (runtime->walk)
            jd_own_runtime.set_walker(&(struct jd_walker){runtime->walk, id, runtime->layout, runtime->layout_size});
    }
    errno = saved;
    return hooked;
}

void jd_runtimes_library_unloaded(uintptr_t start) {
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++) {
        if (libraries[id] != start)
            continue;
        libraries[id] = 0;
        if (RUNTIMES[id]->walk)
            jd_own_runtime.set_walker(&(struct jd_walker){.runtime = id});
    }
}

void jd_runtimes_name_new_thread(char name[JD_THREAD_NAME_BYTES]) {
    int saved = errno;
    name[0] = '\0';
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++) {
        if (RUNTIMES[id]->name_new_thread && !name[0])
            RUNTIMES[id]->name_new_thread(name, JD_THREAD_NAME_BYTES);
    }
    errno = saved;
}

const struct jd_interpreter_lock *jd_runtimes_lock_of(const void *condition) {
    for (uint32_t id = JD_FIRST_RUNTIME; id < JD_RUNTIMES; id++) {
        const struct jd_interpreter_lock *lock = RUNTIMES[id]->lock;
        if (lock && (uintptr_t)condition < ACQUIRE(lock->end) && (uintptr_t)condition >= lock->start)
            return lock;
    }
    return NULL;
}
