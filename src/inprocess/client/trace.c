/* Traces, where the inline path cannot take them: a site's first use, text and reals, a full block, a printed line. */
#include <errno.h>
#include <string.h>

#include "inprocess/client/link.h"
#include "inprocess/client/trace_print.h"
#include "inprocess/writer/sites.h"
#include "wire/trace/pack.h"
#include "wire/trace/render.h"

_Static_assert((int)JD_RECORD_TRACE_ == JD_RECORD_TRACE, "judder/traces.h must agree with the wire");

struct packed_trace {
    struct jd_record head;
    uint64_t words[JD_MAX_TRACE_WORDS];
};

/* The site's text is the trace's name, a colon and the format. Returns 0 if there is no room for it. */
static __attribute__((noinline)) uint32_t register_site(struct jd_trace_site_ *site) {
    char text[JD_SITE_TEXT_MAX + 1] = "";
    jd_append_text(text, sizeof text, site->named->name);
    jd_append_text(text, sizeof text, ":");
    jd_append_text(text, sizeof text, site->format);
    if (strlen(site->named->name) + 1 + strlen(site->format) > JD_SITE_TEXT_MAX)
        memset(text + JD_SITE_TEXT_MAX - 3, '.', 3);
    uint32_t id = jd_core()->site(text, site->file, site->line);
    STORE(site->id, id);
    if (jd_format_kind(site->format) == JD_FORMAT_INTEGERS)
        STORE(site->inline_id, id);
    return id;
}

/* A line that is printed need not also wait for a recorder that may never come. */
static bool is_to_be_recorded(uint32_t mode) {
    const struct jd_header *header = mode & JD_MODE_RECORD ? jd_core()->header() : NULL;
    return header &&
           (!(mode & JD_MODE_PRINT) || LOAD(header->flags) & JD_IN_SESSION || LOAD(header->control.recorder_pid));
}

static void emit(struct jd_trace_site_ *site, struct packed_trace *trace, size_t count) {
    uint32_t mode = JD_MODE_OF_(site->named);
    if (is_to_be_recorded(mode)) {
        trace->head.word = LOAD(site->id) ? LOAD(site->id) : register_site(site);
        if (trace->head.word)
            jd_core()->append(&jd_thread_cursor_, JD_RECORD_TRACE, &trace->head,
                              sizeof trace->head + count * sizeof *trace->words);
    }
    if (mode & JD_MODE_PRINT)
        jd_print_words(site, trace->words, count);
}

void jd_trace_format_(struct jd_trace_site_ *site, const char *format, ...) {
    int saved = errno;
    uint32_t mode = JD_MODE_OF_(site->named);
    va_list values;
    va_start(values, format);
    bool is_done = mode & JD_MODE_PRINT && !is_to_be_recorded(mode) && jd_print_simple(site, &values);
    va_end(values);
    if (!is_done) {
        struct packed_trace trace;
        va_start(values, format);
        size_t count = jd_pack(trace.words, format, &values, saved);
        va_end(values);
        emit(site, &trace, count);
    }
    errno = saved;
}

void jd_trace_words_(struct jd_trace_site_ *site, const uint64_t *words, size_t count) {
    int saved = errno;
    struct packed_trace trace;
    /* %m and %lc take integers or nothing, yet are stored as text. */
    if (!LOAD(site->inline_id) && jd_format_kind(site->format) == JD_FORMAT_MIXED)
        count = jd_pack_integers(trace.words, site->format, words, count, saved);
    else
        memcpy(trace.words, words, JD_INLINE_WORDS_ * sizeof *words);
    emit(site, &trace, count);
    errno = saved;
}
