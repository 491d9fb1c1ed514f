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

/* An environment that needs more than this to rebuild is passed on as it is. */
enum { MAX_REBUILD_BYTES = 8 << 10, PATH_BYTES = 256 };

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

static int call_real(const struct exec *exec, char *const *environment) {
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

/* The value, if `assignment` sets this variable. */
static const char *value_in(const char *assignment, const struct jd_variable *variable) {
    size_t length = strlen(variable->name);
    return !strncmp(assignment, variable->name, length) && assignment[length] == '=' ? assignment + length + 1 : NULL;
}

/* Whether `value`, which may be null, has judder's entry if that is wanted, and lacks it if not. */
static bool is_right(const struct jd_variable *variable, const char *value, bool wanted) {
    if (value && wanted && jd_same_text(variable->name, JD_SESSION_VARIABLE))
        return true; /* it may name another recorder, which was started under this one */
    return (value && strstr(value, variable->entry)) == wanted;
}

static size_t corrected_size(const struct jd_variable *variable, const char *value) {
    return strlen(variable->name) + strlen(jd_value_or_default(variable, value)) + strlen(variable->entry) +
           sizeof "=:";
}

/* Writes the assignment with the entry added if it was missing, and taken out if it was there. */
static void correct(char *assignment, const struct jd_variable *variable, const char *value) {
    char *end = stpcpy(stpcpy(assignment, variable->name), "=");
    const char *found = value ? strstr(value, variable->entry) : NULL;
    if (found) {
        const char *rest = found + strlen(variable->entry);
        size_t kept = (size_t)(found - value) - (found > value && !*rest);
        stpcpy(mempcpy(end, value, kept), rest + (*rest == ':'));
    } else {
        value = jd_value_or_default(variable, value);
        stpcpy(*value ? stpcpy(stpcpy(end, value), ":") : end, variable->entry);
    }
}

static int call_with_corrected_environment(const struct exec *exec, char *const *environment, bool wanted) {
    const struct jd_variable *variables = jd_process.settings.variables;
    uint32_t variable_count = jd_process.settings.variable_count;
    const char *values[JD_MAX_VARIABLES] = {0};
    size_t places[JD_MAX_VARIABLES] = {0};
    size_t count = 0;
    for (; environment && environment[count]; count++) {
        for (uint32_t index = 0; index < variable_count; index++) {
            const char *value = value_in(environment[count], &variables[index]);
            if (value) {
                values[index] = value;
                places[index] = count;
            }
        }
    }
    size_t text_size = 0;
    for (uint32_t index = 0; index < variable_count; index++)
        if (!is_right(&variables[index], values[index], wanted))
            text_size += corrected_size(&variables[index], values[index]);
    size_t list_size = (count + variable_count + 1) * sizeof(char *);
    if (!text_size || list_size + text_size > MAX_REBUILD_BYTES)
        return call_real(exec, environment);

    char **corrected = alloca(list_size + text_size);
    char *text = (char *)corrected + list_size;
    for (size_t index = 0; index < count; index++)
        corrected[index] = environment[index];
    for (uint32_t index = 0; index < variable_count; index++) {
        if (is_right(&variables[index], values[index], wanted))
            continue;
        correct(text, &variables[index], values[index]);
        corrected[values[index] ? places[index] : count++] = text;
        text += corrected_size(&variables[index], values[index]);
    }
    corrected[count] = NULL;
    return call_real(exec, corrected);
}

/* True after a chroot, for a user who may not enter judder's folder, and once the recorder has removed its link to that
 * folder. In a sandbox, where the agent makes no system calls, the agent is taken to be readable. */
static bool agent_is_unreadable(void) {
    /* Only an open will do, since Landlock does not restrict access(). */
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, jd_process.settings.agent_path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
    if (fd == -EMFILE)
        fd = SYSTEM_CALL(SYS_faccessat, AT_FDCWD, jd_process.settings.agent_path, R_OK);
    return fd < 0 && fd != -EPERM;
}

static void record_exec(struct jd_thread *self, const struct exec *exec, enum jd_exec outcome) {
    struct jd_record_text *record =
        jd_ring_open(self, JD_RING_WAITS, JD_RECORD_EXEC, sizeof *record + PATH_BYTES, jd_ticks());
    if (!record)
        return;
    record->head.word = outcome;
    record->text[0] = '\0';
    bool relative =
        exec->path[0] != '/' && (strchr(exec->path, '/') || exec->way == BY_PATH || exec->way == SPAWN_BY_PATH);
    if (relative && SYSTEM_CALL(SYS_getcwd, record->text, PATH_BYTES) > 0)
        jd_append_text(record->text, PATH_BYTES, "/");
    jd_append_text(record->text, PATH_BYTES, exec->path);
    jd_ring_trim(&record->head, sizeof *record + strlen(record->text) + 1);
    jd_ring_close(self, JD_RING_WAITS);
}

static int wrap_exec(const struct exec *exec, char *const *environment) {
    struct jd_thread *self = jd_self();
    /* A path that leads nowhere, or is no pointer at all, is for the real call to complain about. */
    long found = exec->path ? SYSTEM_CALL(SYS_faccessat, AT_FDCWD, exec->path, F_OK) : 0;
    if (found == -EFAULT || (found && (exec->way == BY_PATH || exec->way == SPAWN_BY_PATH)))
        return call_real(exec, environment);
    bool unreadable = agent_is_unreadable();
    if (!self || LOAD(jd_process.segment->header.flags) & JD_SANDBOXED)
        return unreadable ? call_with_corrected_environment(exec, environment, false) : call_real(exec, environment);
    if (exec->path && (exec->way != BY_FOLDER || exec->path[0] == '/'))
        record_exec(self, exec, unreadable ? JD_EXEC_AGENT_UNREADABLE : JD_EXEC_FOLLOWED);
    return call_with_corrected_environment(exec, environment, !unreadable);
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
