/* Finds the module for the program's interpreter, where pip would have put it or else beside the agent. */
#include "inprocess/agent/python.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inprocess/agent/python_module.h"

/* Every CPython has the one, and since 3.11 the other. */
extern const char *Py_GetVersion(void) __attribute__((weak));
extern const unsigned long Py_Version __attribute__((weak));

uintptr_t jd_python_lock, jd_python_lock_end;

static const struct jd_python_module *module;
static const int *lock_is_held;
static char version[16];

static void say_unseen(void) {
    if (jd_self())
        __atomic_fetch_or(&jd_process.segment->header.flags, JD_PYTHON_UNSEEN, __ATOMIC_RELAXED);
}

static void ready(const struct jd_python_layout *layout) {
    if (!layout) {
        say_unseen();
        return;
    }
    lock_is_held = (const int *)(uintptr_t)layout->lock_is_held;
    jd_python_lock = (uintptr_t)layout->lock;
    RELEASE(jd_python_lock_end, (uintptr_t)layout->lock_end);
}

/* The thread has the mutex that guards this word, so the interpreter's own loop will read the same. */
bool jd_python_finds_lock_free(struct jd_waiting *waiting) {
    if (waiting->kind != JD_WAIT_INTERPRETER)
        return false;
    bool is_free = LOAD(*lock_is_held) != 1;
    if (!is_free && !waiting->outer_kind)
        waiting->outer_kind = JD_WAIT_INTERPRETER;
    return is_free;
}

void jd_python_name_new_thread(char name[JD_THREAD_NAME_BYTES]) {
    name[0] = '\0';
    if (!ACQUIRE(jd_python_lock_end))
        return;
    int saved = errno;
    module->name_new_thread(name, JD_THREAD_NAME_BYTES);
    errno = saved;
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
    /* The places are guesses, and one may be open to other users. */
    struct stat64 file;
    if (stat64(path, &file) || (file.st_uid && file.st_uid != geteuid() && folder != jd_process.settings.agent_path))
        return false;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    module = library ? dlsym(library, JD_PYTHON_MODULE_SYMBOL) : NULL;
    return module && module->start(&jd_own_core, ready);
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

__attribute__((constructor)) static void watch_python(void) {
    if (!Py_GetVersion)
        return;
    int saved = errno;
    jd_agent_start();
    if (jd_self()) {
        jd_append_text(version, sizeof version, "3.");
        jd_append_number(version, sizeof version, &Py_Version ? Py_Version >> 16 & 0xFF : 0);
        if (!&Py_Version || !load_module())
            say_unseen();
        dlerror();
    }
    errno = saved;
}
