/* Reading CPython takes the headers of its exact version, so that work is in a library of its own, built from module/.
 * This loads the module for the program's version, from where pip would have put it or else from beside the agent. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inprocess/agent/runtimes/report.h"
#include "runtimes/cpython/inprocess/module.h"

/* Every CPython has Py_GetVersion. Py_Version came with 3.11. */
extern const char *Py_GetVersion(void) __attribute__((weak));
extern const unsigned long Py_Version __attribute__((weak));

#ifdef SYS_geteuid32
enum { CALL_GETEUID = SYS_geteuid32 };
#else
enum { CALL_GETEUID = SYS_geteuid };
#endif

static const struct jd_python_module *module;
static struct jd_interpreter_lock lock;
static char version[16];

static void on_interpreter_started(const struct jd_python_layout *layout) {
    if (!layout) {
        jd_runtime_unsupported(JD_RUNTIME_CPYTHON);
        return;
    }
    lock.is_held = (const int *)(uintptr_t)layout->lock_is_held;
    lock.start = (uintptr_t)layout->lock;
    RELEASE(lock.end, (uintptr_t)layout->lock_end);
}

static void name_new_thread(char *name, size_t capacity) {
    if (ACQUIRE(lock.end))
        module->name_new_thread(name, capacity);
}

/* `pattern` follows the first `length` bytes of `folder`, and has an @ for the version. */
static bool load_from(const char *folder, size_t length, const char *pattern) {
    char path[PATH_MAX];
    if (!length || length >= sizeof path)
        return false;
    *(char *)mempcpy(path, folder, length) = '\0';
    for (; *pattern; pattern++)
        jd_append_text(path, sizeof path, *pattern == '@' ? version : (char[]){*pattern, '\0'});
    jd_append_text(path, sizeof path, "/judder/_watch-");
    jd_append_text(path, sizeof path, version);
    jd_append_text(path, sizeof path, ".so");
    /* The folders are guesses, and other users may be able to write to one, so the owner must be trusted. */
    struct stat64 file;
    if (!jd_libc_may_call(CALL_GETEUID, NULL) || stat64(path, &file) ||
        (file.st_uid && file.st_uid != geteuid() && folder != jd_process.settings.agent_path))
        return false;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    module = library ? dlsym(library, JD_PYTHON_MODULE_SYMBOL) : NULL;
    if (module && jd_runtime_counts_calls()) {
        bool *counts_calls = dlsym(library, JD_PYTHON_COUNTING_SYMBOL);
        if (!counts_calls)
            return false;
        *counts_calls = true;
    }
    return module && module->start(&jd_own_core, on_interpreter_started);
}

static size_t folder_length(const char *path) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? (size_t)(slash - path) : 0;
}

static bool load_beside(const char *executable) {
    static const char *const PLACES[] = {"/../lib/python@/site-packages", "/../lib64/python@/site-packages",
                                         "/../local/lib/python@/dist-packages", "/../local/lib/python@/site-packages",
                                         "/../local/lib64/python@/site-packages"};
    for (size_t index = 0; index < sizeof PLACES / sizeof *PLACES; index++)
        if (load_from(executable, folder_length(executable), PLACES[index]))
            return true;
    return false;
}

static bool load_from_list(const char *list) {
    for (size_t length; list && *list; list += length + (list[length] == ':')) {
        length = strcspn(list, ":");
        if (load_from(list, length, ""))
            return true;
    }
    return false;
}

/* A virtual environment's interpreter is a link, so the path that it was started by counts too. */
static bool load_module(void) {
    const char *started_as =
        strchr(program_invocation_name, '/') ? program_invocation_name : (const char *)getauxval(AT_EXECFN);
    const char *home = secure_getenv("HOME");
    const char *agent = jd_process.settings.agent_path;
    char executable[PATH_MAX] = "";
    SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    return load_from_list(secure_getenv("PYTHONPATH")) || load_beside(started_as) ||
           load_from(home, home ? strlen(home) : 0, "/.local/lib/python@/site-packages") || load_beside(executable) ||
           load_from(agent, folder_length(agent), "/../python");
}

static void start(void) {
    if (!Py_GetVersion)
        return;
    jd_append_text(version, sizeof version, "3.");
    jd_append_number(version, sizeof version, &Py_Version ? Py_Version >> 16 & 0xFF : 0);
    if (!&Py_Version || !load_module())
        jd_runtime_unsupported(JD_RUNTIME_CPYTHON);
    dlerror();
}

/* The module registers the walker and reports the pauses itself, since `import judder` does both with no agent. */
const struct jd_runtime jd_cpython_runtime = {.start = start, .name_new_thread = name_new_thread, .lock = &lock};
