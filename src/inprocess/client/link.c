#include "inprocess/client/link.h"

#include <dlfcn.h>
#include <errno.h>

#include "inprocess/client/copies.h"
#include "inprocess/client/spawn.h"

/* The definition must repeat the TLS model, or this file would call __tls_get_addr, which may allocate. */
THREAD_LOCAL struct jd_cursor_ jd_thread_cursor_;

static const uint32_t CLOSED_GATE = JD_GATE_CLOSED;
struct jd_call_link jd_call_link = {&CLOSED_GATE, 0};

static const struct jd_core *chosen = &jd_own_core;

const struct jd_core *jd_core(void) {
    return LOAD(chosen);
}

/* The writer keeps pointers to this copy's code and thread-local data, so a plug-in that holds it must stay loaded.
 * dlopen is looked up, since naming it draws a warning from a static link. */
static void stay_loaded(void) {
    void *(*open_library)(const char *, int) = (void *(*)(const char *, int))dlsym(RTLD_DEFAULT, "dlopen");
    Dl_info self;
    if (open_library && dladdr((void *)stay_loaded, &self))
        open_library(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static const struct jd_core *find_agents_core(void) {
    const struct jd_core *(*agent_core)(void) =
        (const struct jd_core *(*)(void))dlsym(RTLD_DEFAULT, JD_AGENT_CORE_SYMBOL);
    return agent_core && agent_core()->size >= sizeof(struct jd_core) && agent_core()->header() ? agent_core() : NULL;
}

/* Runs before the constructors of a program that links the library statically. */
__attribute__((constructor(101))) static void choose_writer(void) {
    int saved = errno;
    const struct jd_core *started = find_agents_core();
    started = started ? started : jd_find_offered_core();
    if (started) {
        STORE(chosen, started);
    } else {
        jd_process_start(NULL);
        jd_offer_core(&jd_own_core);
    }
    jd_call_link.cursor_distance = (uintptr_t)chosen->calls->cursor() - (uintptr_t)&jd_thread_cursor_;
    RELEASE(jd_call_link.gate, chosen->calls->gate());
    stay_loaded();
    dlerror();
    jd_spawn_recorder_if_asked(chosen);
    errno = saved;
}
