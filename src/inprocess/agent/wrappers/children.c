/* Wrappers for waiting on other processes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/waits/waits.h"

#define WAIT_FOR_CHILD(call, command, pid)                                                       \
    __extension__({                                                                              \
        struct jd_waiting waiting;                                                               \
        jd_wait_begin(&waiting, JD_WAIT_CHILD, 0);                                               \
        __auto_type result = (call);                                                             \
        pid_t child = (pid);                                                                     \
        waiting.text = (command);                                                                \
        jd_wait_end(&waiting, child > 0 ? JD_WAIT_FOR_PID : 0, child > 0 ? (uint64_t)child : 0); \
        result;                                                                                  \
    })

EXPORT pid_t wait(int *status) {
    return WAIT_FOR_CHILD(NEXT(wait)(status), NULL, result);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options) {
    return WAIT_FOR_CHILD(NEXT(waitpid)(pid, status, options), NULL, result);
}

WRAP_TIMED(pid_t, wait3, __wait3_time64, (int *status, int options, struct rusage *usage),
           WAIT_FOR_CHILD(next(status, options, usage), NULL, result))

WRAP_TIMED(pid_t, wait4, __wait4_time64, (pid_t pid, int *status, int options, struct rusage *usage),
           WAIT_FOR_CHILD(next(pid, status, options, usage), NULL, result))

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *information, int options) {
    return WAIT_FOR_CHILD(NEXT(waitid)(type, id, information, options), NULL,
                          !result && information ? information->si_pid : 0);
}

EXPORT int system(const char *command) {
    return WAIT_FOR_CHILD(NEXT(system)(command), command, 0);
}

SKIP_OLDEST_FORM(pclose);
EXPORT int pclose(FILE *stream) {
    jd_descriptor_closing(stream->_fileno);
    return WAIT_FOR_CHILD(NEXT(pclose)(stream), NULL, 0);
}
