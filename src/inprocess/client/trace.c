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

/* As jd_append_ in judder/inline.h, for a record of any size. */
static bool append_to_lent_block(const struct packed_trace *trace, uint32_t size) {
    struct jd_cursor_ *cursor = &jd_thread_cursor_;
    if (cursor->busy)
        return false;
    cursor->busy = true;
    SIGNAL_FENCE();
    struct jd_block_ *block = cursor->block;
    uint32_t used = block ? LOAD(block->used) : 0;
    bool has_room = block && (used & 0xFFFF) + size <= JD_BLOCK_BYTES_;
    if (has_room) {
        struct jd_record *record = (void *)(block->bytes + (used & 0xFFFF));
        memcpy(record + 1, trace->words, size - sizeof *record);
        *record = (struct jd_record){JD_RECORD_TRACE | size << 16, trace->head.word, jd_cycles_()};
        RELEASE(block->used, used + 0x10000 + size);
    }
    SIGNAL_FENCE();
    cursor->busy = false;
    return has_room;
}

static void record_line(struct jd_trace_site_ *site, struct packed_trace *trace, size_t count) {
    uint32_t size = (uint32_t)(sizeof trace->head + count * sizeof *trace->words);
    trace->head.word = LOAD(site->id) ? LOAD(site->id) : register_site(site);
    if (trace->head.word && !append_to_lent_block(trace, size))
        jd_core()->append(&jd_thread_cursor_, JD_RECORD_TRACE, &trace->head, size);
}

static void emit(struct jd_trace_site_ *site, struct packed_trace *trace, size_t count) {
    uint32_t mode = JD_MODE_OF_(site->named);
    if (is_to_be_recorded(mode))
        record_line(site, trace, count);
    if (mode & JD_MODE_PRINT)
        jd_print_words(site, trace->words, count);
}

/* Reads the format once for both the text and the record. Returns false, having done nothing, if it is not simple. */
static __attribute__((noinline)) bool emit_simple(struct jd_trace_site_ *site, struct packed_trace *trace,
                                                  va_list *values) {
    char line[JD_PREFIX_BYTES + JD_MESSAGE_BYTES];
    bool is_recorded = is_to_be_recorded(JD_MODE_OF_(site->named));
    size_t count = 0;
    size_t length =
        jd_render_simple(line + JD_PREFIX_BYTES, site->format, values, is_recorded ? trace->words : NULL, &count);
    if (length && is_recorded)
        record_line(site, trace, count);
    if (length)
        jd_print_line(site, line + JD_PREFIX_BYTES, length);
    return length;
}

void jd_trace_format_(struct jd_trace_site_ *site, const char *format, ...) {
    int saved = errno;
    struct packed_trace trace;
    va_list values;
    va_start(values, format);
    bool is_done = JD_MODE_OF_(site->named) & JD_MODE_PRINT && emit_simple(site, &trace, &values);
    va_end(values);
    if (!is_done) {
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
