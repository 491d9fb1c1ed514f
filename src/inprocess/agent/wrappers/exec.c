/* Wrappers for starting programs. They keep the agent in an environment that a launcher has rebuilt, take it out where
 * the loader would complain that it cannot be read, and tell the recorder what was started. They may run in a child of
 * vfork, so all that they build is on the stack. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/agent/sandbox/bubblewrap.h"
#include "inprocess/agent/sandbox/environment.h"
#include "inprocess/agent/sandbox/programs.h"
#include "inprocess/writer/memory.h"
#include "inprocess/writer/session.h"

enum exec_way { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, BY_FOLDER, SPAWN_BY_PATH, SPAWN_BY_SEARCH };

typedef __typeof__(posix_spawn) spawn_function;

struct exec {
    enum exec_way way;
    const char *path;
    char *const *arguments;
    int fd;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
    int flags;
    spawn_function *spawn;
};

static int call_real(const void *context, char *const *environment) {
    const struct exec *exec = context;
    switch (exec->way) {
    case BY_PATH:
        return NEXT(execve)(exec->path, exec->arguments, environment);
    case BY_SEARCH:
        return NEXT(execvpe)(exec->path, exec->arguments, environment);
    case BY_DESCRIPTOR:
        return NEXT(fexecve)(exec->fd, exec->arguments, environment);
    case BY_FOLDER:
        return NEXT(execveat)(exec->fd, exec->path, exec->arguments, environment, exec->flags);
    default:
        return exec->spawn(exec->child, exec->path, exec->actions, exec->attributes, exec->arguments, environment);
    }
}

static int examine_and_call(const void *context, char *const *environment) {
    const struct exec *exec = context;
    bool is_searched = exec->way == BY_SEARCH || exec->way == SPAWN_BY_SEARCH;
    const char *path = exec->path && (exec->way != BY_FOLDER || exec->path[0] == '/') ? exec->path : NULL;
    enum jd_exec outcome = jd_examine_exec(&(struct jd_program){path, is_searched, exec->arguments});
    if (path)
        jd_record_exec(path, path[0] != '/' && (!is_searched || strchr(path, '/')), outcome);
    if (!jd_exec_keeps_agent(outcome))
        return jd_with_environment(environment, false, call_real, exec);
    return jd_session_folder() ? jd_with_environment(environment, true, call_real, exec) : call_real(exec, environment);
}

static int enter_sandbox(const void *exec, char *const *environment) {
    return jd_enter_sandbox() ? examine_and_call(exec, environment) : call_real(exec, environment);
}

static int wrap_exec(const struct exec *exec, char *const *environment) {
    /* A path that leads nowhere, or is no pointer at all, is for the real call to complain about. */
    long found = exec->path ? SYSTEM_CALL(SYS_faccessat, AT_FDCWD, exec->path, F_OK) : 0;
    if (found == -EPERM)
        found = jd_test_page((uintptr_t)exec->path & ~(uintptr_t)3) == -EFAULT ? -EFAULT : 0;
    if (found == -EFAULT || (found && (exec->way == BY_PATH || exec->way == SPAWN_BY_PATH)))
        return call_real(exec, environment);
    /* The variables as they were outside go first. */
    if (jd_is_entering_sandbox())
        return jd_with_environment(environment, false, enter_sandbox, exec);
    return examine_and_call(exec, environment);
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[]) {
    return wrap_exec(&(struct exec){BY_PATH, path, .arguments = arguments}, environment);
}

EXPORT int execv(const char *path, char *const arguments[]) {
    return wrap_exec(&(struct exec){BY_PATH, path, .arguments = arguments}, environ);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[]) {
    return wrap_exec(&(struct exec){BY_SEARCH, name, .arguments = arguments}, environment);
}

EXPORT int execvp(const char *name, char *const arguments[]) {
    return wrap_exec(&(struct exec){BY_SEARCH, name, .arguments = arguments}, environ);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[]) {
    return wrap_exec(&(struct exec){BY_DESCRIPTOR, .arguments = arguments, .fd = fd}, environment);
}

EXPORT int execveat(int folder, const char *path, char *const arguments[], char *const environment[], int flags) {
    return wrap_exec(&(struct exec){BY_FOLDER, path, arguments, .fd = folder, .flags = flags}, environment);
}

/* The pidfd forms differ only in giving a descriptor for the child, in place of its id. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define WRAP_SPAWN(name, way)                                                                     \
    EXPORT spawn_function name;                                                                   \
    int name(int *child, const char *path, const posix_spawn_file_actions_t *actions,             \
             const posix_spawnattr_t *attributes, char *const arguments[restrict],                \
             char *const environment[restrict]) {                                                 \
        struct exec exec = {way, path, arguments, -1, child, actions, attributes, 0, NEXT(name)}; \
        return exec.spawn ? wrap_exec(&exec, environment) : ENOSYS;                               \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP_SPAWN(posix_spawn, SPAWN_BY_PATH)
WRAP_SPAWN(posix_spawnp, SPAWN_BY_SEARCH)
WRAP_SPAWN(pidfd_spawn, SPAWN_BY_PATH)
WRAP_SPAWN(pidfd_spawnp, SPAWN_BY_SEARCH)
SINCE_GLIBC("2.39", pidfd_spawn);
SINCE_GLIBC("2.39", pidfd_spawnp);

static int wrap_exec_list(enum exec_way way, const char *path, const char *first, va_list rest, bool with_environment) {
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t index = 1; index < count; index++)
        arguments[index] = va_arg(rest, char *);
    return wrap_exec(&(struct exec){way, path, .arguments = arguments},
                     with_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST(name, way, with_environment)                                 \
    EXPORT int name(const char *path, const char *first, ...) {                \
        va_list rest;                                                          \
        va_start(rest, first);                                                 \
        int result = wrap_exec_list(way, path, first, rest, with_environment); \
        va_end(rest);                                                          \
        return result;                                                         \
    }

WRAP_LIST(execl, BY_PATH, false)
WRAP_LIST(execle, BY_PATH, true)
WRAP_LIST(execlp, BY_SEARCH, false)
