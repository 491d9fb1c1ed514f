/* Shapes the lines of printed traces, and sends them to a stream, to the program's handler or to syslog. */
#pragma once

#include <judder.h>
#include <stdbool.h>
#include <stdio.h>

/* The tweaks that shape and route lines. */
enum jd_built_in { JD_NAME, JD_TIMESTAMP, JD_LOCATION, JD_FUNCTION, JD_SET, JD_STDOUT, JD_STDLOG, JD_BUILT_INS };

extern struct jd_named_ jd_built_ins[JD_BUILT_INS];

static inline int jd_is_set(enum jd_built_in tweak) {
    return JD_VALUE_OF_(&jd_built_ins[tweak]) != 0;
}

/* `words` are the arguments of the site's format, as wire/trace/pack.h has them. These may change errno. */
void jd_print_words(const struct jd_trace_site_ *site, const uint64_t *words, size_t count);
void jd_print_message(const struct jd_trace_site_ *site, const char *message);

/* `message` has JD_PREFIX_BYTES of room before it. */
enum { JD_PREFIX_BYTES = 448 };
void jd_print_line(const struct jd_trace_site_ *site, char *message, size_t length);

/* A stream that this thread has locked. It cannot be cancelled meanwhile, which would leave the lock taken. */
struct jd_held_stream {
    FILE *stream; /* null if lines go to no stream */
    int cancel_state, locked;
};

struct jd_held_stream jd_hold_stream(void);
void jd_release_stream(struct jd_held_stream held);
