#include "formats/import/import.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/utf8.h"

bool import_fail(struct import *import, uint64_t line, const char *format, ...) {
    if (import->failed)
        return false;
    import->failed = true;
    char cause[512];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    return line ? fail(import->error, "%s, line %" PRIu64 ": %s", import->name, line, cause)
                : fail(import->error, "%s: %s", import->name, cause);
}

void import_skip(struct import *import, uint64_t line, const char *cause) {
    struct log_summary *summary = import->summary;
    if (!summary->skipped_rows++ || line < summary->first_skipped_line) {
        summary->first_skipped_line = line;
        summary->skip_cause = cause;
    }
}

static void announce(struct import *import, const struct log_stream *stream, enum jd_source source, bool sampled) {
    struct stream_entry entry = {.id = stream->id,
                                 .source = source,
                                 .name = stream->name,
                                 .sampled = sampled,
                                 .has_no_vsync = stream->has_no_vsync};
    import->on_entry(import->context, &(struct entry){ENTRY_STREAM, .stream = entry});
}

const char *import_name(struct import *import, struct span name, size_t most_names) {
    char text[NAME_MAX_BYTES + 1];
    char escaped[UTF8_ESCAPED_SIZE(NAME_MAX_BYTES)];
    size_t length = name.length < NAME_MAX_BYTES ? name.length : NAME_MAX_BYTES;
    *(char *)mempcpy(text, name.text, length) = '\0';
    /* A name that was cut at the limit may end in half a character, which is no fault of the log's. */
    bool is_invalid = length < NAME_MAX_BYTES && !utf8_is_valid(text);
    import->has_invalid_names |= is_invalid;
    const char *spelling = is_invalid ? utf8_escape(text, escaped) : text;
    const struct names *names = &import->catalog->names;
    const char *known = names_find(names, spelling, NAME_MAX_BYTES);
    return known ? known : catalog_string(import->catalog, names->by_hash.count < most_names ? spelling : "other");
}

struct log_stream *import_stream(struct import *import, uint64_t key, struct span name, uint64_t line) {
    struct log_stream *stream = map_get_pointer(&import->by_key, key);
    if (stream)
        return stream;
    if (import->streams.count == LOG_MAX_STREAMS) {
        import_skip(import, line, "is of a stream beyond the first 1,024");
        return NULL;
    }
    stream = allocate(sizeof *stream);
    stream->id = (uint32_t)import->streams.count + 1;
    stream->name = name.length ? import_name(import, name, SIZE_MAX) : catalog_string(import->catalog, "program");
    map_put_pointer(&import->by_key, key, stream);
    ARRAY_PUSH(import->streams, stream);
    announce(import, stream, JD_SOURCES, false);
    return stream;
}

void import_mark_sampled(struct import *import, const struct log_stream *stream) {
    announce(import, stream, JD_SOURCES, true);
}

void import_set_no_vsync(struct import *import, struct log_stream *stream, bool has_no_vsync) {
    if (stream->has_no_vsync == has_no_vsync)
        return;
    stream->has_no_vsync = has_no_vsync;
    announce(import, stream, JD_SOURCES, false);
}

void import_set_source(struct import *import, const struct log_stream *stream, enum jd_source source) {
    announce(import, stream, source, false);
}

void import_free(struct import *import) {
    ARRAY_EACH (stream, import->streams) {
        ARRAY_FREE((*stream)->block);
        free(*stream);
    }
    ARRAY_FREE(import->streams);
    map_free(&import->by_key);
}
