/* Wrappers for stdio and for opening files. stdio makes its system calls inside the C library, where only the
 * recorder's /proc samples would see them, and those come too late for a frame that only just misses. A call counts as
 * a wait only if the stream's buffer cannot serve it, which its public pointers tell. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wrappers/io.h"

/* False for a stream in memory, and for a locked stream, where the wait would be for another thread. */
static bool is_plain(const FILE *stream) {
    return stream && stream->_fileno >= 0 && (!stream->_lock || !LOAD(*(const int *)stream->_lock));
}

static bool must_read(const FILE *stream, size_t size) {
    return stream && !LIKELY((size_t)(LOAD(stream->_IO_read_end) - LOAD(stream->_IO_read_ptr)) >= size) &&
           is_plain(stream);
}

static bool must_write(const FILE *stream, size_t size) {
    return stream && !LIKELY((size_t)(LOAD(stream->_IO_buf_end) - LOAD(stream->_IO_write_ptr)) > size) &&
           is_plain(stream);
}

static bool has_unwritten(const FILE *stream) {
    return is_plain(stream) && LOAD(stream->_IO_write_ptr) > LOAD(stream->_IO_write_base);
}

/* A line's length is not known beforehand, so a read is ruled out only if this much is buffered. */
enum { USUAL_LINE_BYTES = 128 };

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
#define WRAP(kind, condition, type, name, parameters, arguments)                                  \
    EXPORT type name parameters;                                                                  \
    EXPORT type name parameters {                                                                 \
        return (condition) ? ON_DESCRIPTOR(JD_WAIT_##kind, stream->_fileno, NEXT(name) arguments) \
                           : NEXT(name) arguments;                                                \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(READ, must_read(stream, size * count), size_t, fread,
     (void *restrict data, size_t size, size_t count, FILE *restrict stream), (data, size, count, stream))
WRAP(READ, must_read(stream, size * count), size_t, __fread_chk,
     (void *restrict data, size_t room, size_t size, size_t count, FILE *restrict stream),
     (data, room, size, count, stream))
WRAP(READ, must_read(stream, USUAL_LINE_BYTES), char *, fgets,
     (char *restrict line, int size, FILE *restrict stream), (line, size, stream))
WRAP(READ, must_read(stream, USUAL_LINE_BYTES), char *, __fgets_chk,
     (char *restrict line, size_t room, int size, FILE *restrict stream), (line, room, size, stream))
WRAP(READ, must_read(stream, USUAL_LINE_BYTES), ssize_t, __getdelim,
     (char **restrict line, size_t *restrict size, int end, FILE *restrict stream), (line, size, end, stream))
WRAP(READ, must_read(stream, 1), int, fgetc, (FILE *stream), (stream))
WRAP(READ, must_read(stream, 1), int, getc, (FILE *stream), (stream))
WRAP(WRITE, must_write(stream, size * count), size_t, fwrite,
     (const void *restrict data, size_t size, size_t count, FILE *restrict stream), (data, size, count, stream))
WRAP(WRITE, has_unwritten(stream), int, fflush, (FILE *stream), (stream))
// clang-format on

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
