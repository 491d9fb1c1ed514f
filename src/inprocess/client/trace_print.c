#include "inprocess/client/trace_print.h"

#include <pthread.h>
#include <string.h>
#include <sys/single_threaded.h>
#include <syslog.h>
#include <time.h>

#include "inprocess/client/link.h"
#include "wire/trace/decimal.h"
#include "wire/trace/render.h"

/* A file's or function's name gives up its start to stay within this. */
enum { PLACE_BYTES = 160 };
_Static_assert(JD_PREFIX_BYTES >= 2 * PLACE_BYTES + JD_SWITCH_NAME_BYTES + 64, "every part of a prefix must fit");

#define BUILT_IN(index, name, value, description) \
    [index] = {&jd_built_ins[index].own, {0, value}, JD_KIND_TWEAK, name, description}

struct jd_named_ jd_built_ins[JD_BUILT_INS] = {
    BUILT_IN(JD_NAME, "trace_name", 1, "Start a line with the name of its trace"),
    BUILT_IN(JD_TIMESTAMP, "trace_timestamp", 0, "Show the time of day, and then the seconds since that line"),
    BUILT_IN(JD_LOCATION, "trace_location", 0, "Show the file and line"),
    BUILT_IN(JD_FUNCTION, "trace_function", 0, "Show the function"),
    BUILT_IN(JD_SET, "trace_set", 0, "Echo settings as they are made"),
    BUILT_IN(JD_STDOUT, "trace_stdout", -1,
             "Print to standard output: 1 always, -1 unless trace_stdlog is set; with 0, to standard error"),
    BUILT_IN(JD_STDLOG, "trace_stdlog", 0, "Send lines to the program's handler, or to syslog"),
};

void jd_traces_set_handler(jd_trace_handler *wanted) {
    jd_core()->trace_output->set_handler(wanted);
}

/* Null for none. */
static FILE *stream_of_lines(bool is_logged) {
    int32_t wanted = JD_VALUE_OF_(&jd_built_ins[JD_STDOUT]);
    if (is_logged)
        return wanted > 0 ? stdout : NULL;
    return wanted ? stdout : stderr;
}

static struct jd_held_stream hold(FILE *stream) {
    if (!stream || __libc_single_threaded)
        return (struct jd_held_stream){stream, 0, false};
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    flockfile(stream);
    return (struct jd_held_stream){stream, cancel_state, true};
}

/* The handler may wait for a thread that is printing, so no stream is held while it runs. */
struct jd_held_stream jd_hold_stream(void) {
    return hold(jd_is_set(JD_STDLOG) ? NULL : stream_of_lines(false));
}

void jd_release_stream(struct jd_held_stream held) {
    if (held.locked) {
        funlockfile(held.stream);
        pthread_setcancelstate(held.cancel_state, NULL);
    }
}

/* The prefix is built backwards from the message, so that the whole line is one piece and is never copied. */
static inline char *prepend(char *start, const char *text) {
    size_t length = strlen(text);
    size_t kept = length < PLACE_BYTES ? length : PLACE_BYTES;
    return memcpy(start - kept, text + length - kept, kept);
}

/* Call it with the stream locked, so that the times of its lines rise. */
static char *prepend_time(char *start) {
    uint64_t *first_ns = jd_core()->trace_output->first_line_ns;
    uint64_t now_ns = jd_monotonic_ns();
    uint64_t microseconds;
    if (!LOAD(*first_ns) && SWAP_IF(*first_ns, 0, now_ns)) {
        struct timespec day;
        clock_gettime(CLOCK_REALTIME, &day);
        microseconds = (uint64_t)day.tv_sec * 1000000 + (uint64_t)day.tv_nsec / 1000;
    } else {
        microseconds = now_ns > LOAD(*first_ns) ? (now_ns - LOAD(*first_ns)) / 1000 : 0;
    }
    /* The leading 1 keeps the zeros after it, and makes way for the point. */
    start = jd_prepend_decimal(prepend(start, " "), (uint32_t)(1000000 + microseconds % 1000000));
    *start = '.';
    return jd_prepend_decimal(start, (uint32_t)(microseconds / 1000000));
}

static void send_to_log(const struct jd_trace_site_ *site, const char *message) {
    const struct jd_trace_line line = {sizeof line, site->line, site->named->name, site->file, site->function, message};
    if (!jd_core()->trace_output->hand_over(&line))
        syslog(LOG_INFO, "%s:%u: %s: [%s]%s", site->file, site->line, site->function, site->named->name, message);
}

void jd_print_line(const struct jd_trace_site_ *site, char *message, size_t length) {
    if (length && message[length - 1] == '\n')
        message[--length] = '\0';
    bool is_logged = jd_is_set(JD_STDLOG);
    if (is_logged)
        send_to_log(site, message);
    struct jd_held_stream held = hold(stream_of_lines(is_logged));
    if (!held.stream)
        return;
    char *start = message;
    message[length++] = '\n';
    if (jd_is_set(JD_NAME))
        start = prepend(prepend(prepend(start, "]"), site->named->name), "[");
    if (jd_is_set(JD_FUNCTION))
        start = prepend(prepend(start, ": "), site->function);
    if (jd_is_set(JD_LOCATION))
        start = prepend(prepend(jd_prepend_decimal(prepend(start, ": "), site->line), ":"), site->file);
    if (jd_is_set(JD_TIMESTAMP))
        start = prepend_time(start);
    fwrite_unlocked(start, 1, (size_t)(message + length - start), held.stream);
    jd_release_stream(held);
}

void jd_print_words(const struct jd_trace_site_ *site, const uint64_t *words, size_t count) {
    char line[JD_PREFIX_BYTES + JD_MESSAGE_BYTES];
    jd_print_line(site, line + JD_PREFIX_BYTES, jd_render(line + JD_PREFIX_BYTES, site->format, words, count));
}

void jd_print_message(const struct jd_trace_site_ *site, const char *message) {
    char line[JD_PREFIX_BYTES + JD_MESSAGE_BYTES];
    size_t length = strnlen(message, JD_MESSAGE_BYTES - 1);
    *(char *)mempcpy(line + JD_PREFIX_BYTES, message, length) = '\0';
    jd_print_line(site, line + JD_PREFIX_BYTES, length);
}
