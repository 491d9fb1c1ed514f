/* Starts .NET's runtime with its jitdump writer on and the agent as a profiler.
 *
 * Both are settings of the environment, which the runtime copies from `environ` as it starts. The agent points the
 * runtime's reference to that variable at a longer list, and wipes the copies once the runtime has read them. So the
 * program and its children see nothing of them. */
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/runtimes/report.h"
#include "runtimes/coreclr/inprocess/code_log.h"
#include "runtimes/coreclr/inprocess/profiler.h"

#define PROFILERS "NOTIFICATION_PROFILERS"

enum { OWN_SETTINGS = 5 };

static char old_profilers[2 * PATH_MAX];
static char new_profilers[2 * PATH_MAX];
static const char *const SETTINGS[OWN_SETTINGS] = {"DOTNET_PerfMapEnabled=1", "CORECLR_ENABLE_" PROFILERS "=1",
                                                   "DOTNET_ENABLE_" PROFILERS "=1", old_profilers, new_profilers};
static char *copies[OWN_SETTINGS]; /* the runtime's */
static char **runtimes_environment;

/* Each setting may have either of two prefixes. */
static const char *either(const char *first, const char *second) {
    return getenv(first) ? getenv(first) : getenv(second);
}

static void list_profilers(char *assignment, size_t size, const char *start) {
    const char *is_on = either("DOTNET_ENABLE_" PROFILERS, "CORECLR_ENABLE_" PROFILERS);
    const char *users = is_on && is_on[strspn(is_on, "0")] ? either("DOTNET_" PROFILERS, "CORECLR_" PROFILERS) : NULL;
    Dl_info agent;
    jd_append_text(assignment, size, start);
    if (users && users[0]) {
        jd_append_text(assignment, size, users);
        jd_append_text(assignment, size, users[strlen(users) - 1] == ';' ? "" : ";");
    }
    if (dladdr((void *)list_profilers, &agent)) {
        jd_append_text(assignment, size, agent.dli_fname);
        jd_append_text(assignment, size, "=" JD_CLR_PROFILER_CLASS ";");
    }
}

/* Of two assignments to one variable, the runtime takes the first. Returns null if there is no memory. */
static char **environment_with_settings(void) {
    size_t count = 0;
    while (environ && environ[count])
        count++;
    size_t size = (OWN_SETTINGS + count + 1) * sizeof(char *);
    char **list = jd_map_anonymous(size);
    if (!list)
        return NULL;
    for (size_t index = 0; index < OWN_SETTINGS + count; index++)
        list[index] = index < OWN_SETTINGS ? (char *)SETTINGS[index] : environ[index - OWN_SETTINGS];
    list_profilers(old_profilers, sizeof old_profilers, "CORECLR_" PROFILERS "=");
    list_profilers(new_profilers, sizeof new_profilers, "DOTNET_" PROFILERS "=");
    return list;
}

static uintptr_t copy_text(const struct jd_call *call) {
    uintptr_t copy = jd_call_real(call);
    for (size_t index = 0; index < OWN_SETTINGS; index++)
        if (call->arguments[0] == (uintptr_t)SETTINGS[index])
            copies[index] = (char *)copy;
    return copy;
}

/* An entry cannot be taken out of the runtime's list, but .NET skips one that begins with an equals sign. */
static uintptr_t start_runtime(const struct jd_call *call) {
    static bool has_started;
    if (!SWAP_IF(has_started, false, true))
        return jd_call_real(call);
    char **list = jd_self() ? environment_with_settings() : NULL;
    runtimes_environment = list ? list : environ;
    jd_clr_code_log_start(list ? either("DOTNET_PerfMapEnabled", "COMPlus_PerfMapEnabled") : "1");
    uintptr_t result = jd_call_real(call);
    for (size_t index = 0; index < OWN_SETTINGS; index++)
        if (copies[index])
            strcpy(copies[index], "=");
    return result;
}

static const struct jd_hook HOOKS[] = {{"coreclr_initialize", .around = start_runtime}, {0}};

static const struct jd_hook IMPORTS[] = {
    {"environ", .replacement = &runtimes_environment},
    {"strdup", .around = copy_text},
    {"__strdup", .around = copy_text},
    {"open", .around = jd_clr_open},
    {"open64", .around = jd_clr_open},
    {"fopen", .around = jd_clr_fopen},
    {"fopen64", .around = jd_clr_fopen},
    {"writev", .around = jd_clr_writev},
    {"dlsym", .around = jd_clr_dlsym},
    {"pthread_cond_wait", .before = jd_clr_before_wait},
    {"pthread_cond_timedwait", .before = jd_clr_before_wait},
    {"pthread_cond_broadcast", .before = jd_clr_before_broadcast},
    {0},
};

static bool detect(const struct jd_dynamic *library) {
    return jd_dynamic_function(library, "MetaDataGetDispenser") && jd_dynamic_variable(library, "g_dacTable");
}

/* A program that was published as one file holds the runtime and the rest of .NET's native code, which would then see
 * the settings too. It exports no coreclr_initialize. */
static bool attach(const struct jd_dynamic *library) {
    runtimes_environment = environ;
    if (sizeof(void *) == 8 && jd_dynamic_function(library, "coreclr_initialize"))
        return true;
    jd_runtime_unsupported(JD_RUNTIME_CORECLR);
    return false;
}

const struct jd_runtime jd_coreclr_runtime = {.detect = detect, .attach = attach, .hooks = HOOKS, .imports = IMPORTS};
