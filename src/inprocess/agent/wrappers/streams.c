/* Wrappers for stdio, which makes its system calls inside the C library. There only the recorder's /proc samples would
 * see them, and those come too late for a frame that only just misses. A call counts as a wait only if the stream's
 * buffer cannot serve it, which its public pointers tell. The _unlocked forms are for speed, and so are left alone. */
#include <features.h>
#undef __USE_EXTERN_INLINES /* or stdio.h would define getline first, and clang would not export the wrapper */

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
enum { PATH_BYTES = 256 };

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
WRAP(READ, must_read(stream, USUAL_LINE_BYTES), ssize_t, getdelim,
     (char **restrict line, size_t *restrict size, int end, FILE *restrict stream), (line, size, end, stream))
WRAP(READ, must_read(stream, USUAL_LINE_BYTES), ssize_t, getline,
     (char **restrict line, size_t *restrict size, FILE *restrict stream), (line, size, stream))
WRAP(READ, must_read(stream, 1), int, _IO_getc, (FILE *stream), (stream))
WRAP(READ, must_read(stream, 1), int, fgetc, (FILE *stream), (stream))
WRAP(READ, must_read(stream, 1), int, getc, (FILE *stream), (stream))
/* The inline getc_unlocked calls this when the buffer is empty. */
WRAP(READ, stream->_fileno >= 0, int, __uflow, (FILE *stream), (stream))
WRAP(WRITE, must_write(stream, size * count), size_t, fwrite,
     (const void *restrict data, size_t size, size_t count, FILE *restrict stream), (data, size, count, stream))
WRAP(WRITE, has_unwritten(stream), int, fflush, (FILE *stream), (stream))
// clang-format on

/* The headers turn fscanf into the form for the standard in use, so these need C names of their own. */
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is part of a name
#define WRAP_SCAN(prefix)                                                                                      \
    EXPORT int scan_list##prefix(FILE *stream, const char *format, va_list rest) __asm__(#prefix "vfscanf");   \
    EXPORT int scan##prefix(FILE *stream, const char *format, ...) __asm__(#prefix "fscanf");                  \
    static inline                                                                                              \
        __attribute__((always_inline)) int scan_next##prefix(FILE *stream, const char *format, va_list rest) { \
        __auto_type next = NEXT_NAMED(scan_list##prefix, #prefix "vfscanf");                                   \
        return must_read(stream, USUAL_LINE_BYTES)                                                             \
                   ? ON_DESCRIPTOR(JD_WAIT_READ, stream->_fileno, next(stream, format, rest))                  \
                   : next(stream, format, rest);                                                               \
    }                                                                                                          \
    int scan_list##prefix(FILE *stream, const char *format, va_list rest) {                                    \
        return scan_next##prefix(stream, format, rest);                                                        \
    }                                                                                                          \
    int scan##prefix(FILE *stream, const char *format, ...) {                                                  \
        va_list rest;                                                                                          \
        va_start(rest, format);                                                                                \
        int result = scan_next##prefix(stream, format, rest);                                                  \
        va_end(rest);                                                                                          \
        return result;                                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP_SCAN()
WRAP_SCAN(__isoc99_)
WRAP_SCAN(__isoc23_)
SINCE_GLIBC("2.38", __isoc23_fscanf);
SINCE_GLIBC("2.38", __isoc23_vfscanf);

/* The file must be named while it is still open, which is worth a system call only if there is something to write. */
SKIP_OLDEST_FORM(fclose);
EXPORT int fclose(FILE *stream) {
    int fd = stream->_fileno;
    jd_descriptor_closing(fd);
    if (!jd_is_recorded() || !is_plain(stream))
        return NEXT(fclose)(stream);
    char path[PATH_BYTES];
    bool writes = has_unwritten(stream);
    struct jd_waiting waiting;
    jd_wait_begin(&waiting, writes ? JD_WAIT_WRITE : JD_WAIT_CALL, 0);
    waiting.text = writes && jd_descriptor_path(fd, path, sizeof path) ? path : NULL;
    int result = NEXT(fclose)(stream);
    jd_wait_end(&waiting, 0, 0);
    return result;
}
