/* Named traces and tweaks, which stay in the code for good. docs/traces.md is their manual. Include <judder.h>.
 *
 * Any thread may use all of this, and none of it changes errno. A trace that is off is safe anywhere. One that is only
 * recorded never waits, and is safe in a signal handler unless it has a wide string or %m, or dumps fields. One that is
 * printed goes through stdio or the handler: it may wait and allocate, and is not safe in a signal handler.
 */
#include <judder.h>

#ifndef JUDDER_TRACES_H
#define JUDDER_TRACES_H

#include <stddef.h>
#include <stdint.h>

/* ---- Declaring, at file scope. Declarations of one name in several plug-ins share one state. ---- */

/* Off until it is asked for. */
#define JD_TRACE(name, description) JD_DEFINE_SWITCH_(name, JD_DECLARED_TRACE_, 0, description)

/* Recorded from the start, and printed when asked for. */
#define JD_TRACE_RECORDED(name, description) JD_DEFINE_SWITCH_(name, JD_DECLARED_RECORDED_, 0, description)

/* A number of 32 bits that a user may set. As a trace, it is on while it is not 0. */
#define JD_TWEAK(name, value, description) JD_DEFINE_SWITCH_(name, JD_DECLARED_TWEAK_, value, description)

/* For a header: a trace or tweak that another file declares. */
#define JD_TRACE_EXTERN(name) JD_EXTERN_ struct jd_named_ jd_named_##name##_

/* ---- Using ---- */

/* jd_trace(name, format, ...): one line. The format is a string literal for printf, without %n or numbered arguments.
 * The arguments are evaluated once if the trace is on, and not at all if it is off. */
#define jd_trace(name, ...)                                    \
    do {                                                       \
        if (__builtin_expect(jd_trace_on(name), 0)) {          \
            JD_TRACE_SITE_(name, JD_FIRST_(__VA_ARGS__, 0));   \
            JD_TRACE_WRITE_(&jd_named_##name##_, __VA_ARGS__); \
        }                                                      \
    } while (0)

/* A hex dump, of 16 bytes a line. */
#define jd_trace_hex(name, bytes, length)                  \
    do {                                                   \
        if (__builtin_expect(jd_trace_on(name), 0)) {      \
            JD_TRACE_SITE_(name, "%08zX: %s");             \
            jd_trace_hex_(&jd_trace_here_, bytes, length); \
        }                                                  \
    } while (0)

/* jd_trace_fields(name, type, pointer, field...): a line of `type.field=value` for each of up to 16 fields. Numbers,
 * strings and pointers are shown as such, and anything else as its bytes. A field cannot be a bit-field. */
#define jd_trace_fields(name, type, pointer, ...)                                                         \
    do {                                                                                                  \
        if (__builtin_expect(jd_trace_on(name), 0)) {                                                     \
            JD_TRACE_SITE_(name, "%s.%s=%s");                                                             \
            __typeof__(type) const *const jd_whole_ = (pointer);                                          \
            const struct jd_field_ jd_fields_[] = {JD_EACH_FIELD_(__VA_ARGS__)};                          \
            jd_trace_fields_(&jd_trace_here_, #type, jd_fields_, sizeof jd_fields_ / sizeof *jd_fields_); \
        }                                                                                                 \
    } while (0)

/* Whether it is recorded or printed, to guard work that only a trace needs. Safe in a signal handler. */
#define jd_trace_on(name) (JD_MODE_OF_(&jd_named_##name##_) != 0)

/* Its number, as a long. That of a trace is 0 until it is set. Safe in a signal handler. */
#define jd_value(name) JD_CAST_(long, JD_VALUE_OF_(&jd_named_##name##_))

#ifdef __cplusplus
extern "C" {
#endif

/* Applies settings such as "wire_*:drop_stats=100". A malformed string changes nothing, and gives -EINVAL, -ERANGE or
 * -ENAMETOOLONG. It may print warnings and help through stdio, so it may wait and is not safe in a signal handler. */
JD_API int jd_traces_set(const char *settings);

/* Its strings last for the call. `size` is the structure's. */
struct jd_trace_line {
    uint32_t size;
    uint32_t line;
    const char *name, *file, *function;
    const char *message; /* with no prefix and no newline */
};

typedef void jd_trace_handler(const struct jd_trace_line *line);

/* While trace_stdlog is set, printed lines go to `handler`, or to syslog if that is null. A process has one handler. It
 * is called on the thread that traces, so on several at once; lines that it traces itself are not handed to it. Safe in
 * a signal handler. */
JD_API void jd_traces_set_handler(jd_trace_handler *handler);

#ifdef __cplusplus
}
#endif

#include <judder/traces_inline.h>

#endif
