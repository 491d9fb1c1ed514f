/* Wrappers for opening files. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/waits/waits.h"

/* The path is read only after the call has accepted the pointer. */
#define OPEN(call, descriptor)                                   \
    __extension__({                                              \
        struct jd_waiting waiting;                               \
        jd_wait_begin(&waiting, JD_WAIT_CALL, 0);                \
        __auto_type result = (call);                             \
        int fd = (descriptor);                                   \
        waiting.text = fd >= 0 || errno == ENOENT ? path : NULL; \
        jd_wait_end(&waiting, 0, 0);                             \
        jd_descriptor_changed(fd);                               \
        result;                                                  \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define WRAP_OPEN(name)                                                                               \
    EXPORT int name(const char *path, int flags, ...) {                                               \
        va_list rest;                                                                                 \
        va_start(rest, flags);                                                                        \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                                                 \
        return OPEN(NEXT(name)(path, flags, mode), result);                                           \
    }

#define WRAP_FOPEN(name)                                                      \
    EXPORT FILE *name(const char *restrict path, const char *restrict mode) { \
        return OPEN(NEXT(name)(path, mode), result ? result->_fileno : -1);   \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP_OPEN(open)
WRAP_OPEN(open64)
WRAP_FOPEN(fopen)
WRAP_FOPEN(fopen64)
SKIP_OLDEST_FORM(fopen);
