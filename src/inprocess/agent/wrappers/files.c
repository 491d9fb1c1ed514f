/* Wrappers for opening files. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/waits/waits.h"
#include "inprocess/agent/wine/wine.h"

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
        if (CALLED_BY_WINE)                                      \
            jd_wine_opened(path, fd);                            \
        result;                                                  \
    })

#define MODE_AFTER(flags)                                                                              \
    __extension__({                                                                                    \
        va_list rest;                                                                                  \
        va_start(rest, flags);                                                                         \
        mode_t given = (flags)&O_CREAT || ((flags)&O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest);                                                                                  \
        given;                                                                                         \
    })

/* The forms that end in _2 are what _FORTIFY_SOURCE makes of a call with no mode. `bits` is 64 or nothing. */
#define WRAP_OPENS(bits)                                                             \
    EXPORT int __open##bits##_2(const char *path, int flags);                        \
    EXPORT int __openat##bits##_2(int folder, const char *path, int flags);          \
    EXPORT int open##bits(const char *path, int flags, ...) {                        \
        mode_t mode = MODE_AFTER(flags);                                             \
        return OPEN(NEXT(open##bits)(path, flags, mode), result);                    \
    }                                                                                \
    EXPORT int openat##bits(int folder, const char *path, int flags, ...) {          \
        mode_t mode = MODE_AFTER(flags);                                             \
        return OPEN(NEXT(openat##bits)(folder, path, flags, mode), result);          \
    }                                                                                \
    EXPORT int __open##bits##_2(const char *path, int flags) {                       \
        return OPEN(NEXT(__open##bits##_2)(path, flags), result);                    \
    }                                                                                \
    EXPORT int __openat##bits##_2(int folder, const char *path, int flags) {         \
        return OPEN(NEXT(__openat##bits##_2)(folder, path, flags), result);          \
    }                                                                                \
    EXPORT FILE *fopen##bits(const char *restrict path, const char *restrict mode) { \
        return OPEN(NEXT(fopen##bits)(path, mode), result ? result->_fileno : -1);   \
    }

WRAP_OPENS()
WRAP_OPENS(64)
SKIP_OLDEST_FORM(fopen);
