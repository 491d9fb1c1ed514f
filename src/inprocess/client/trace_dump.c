/* Traces of several lines: hex dumps, and the fields of a structure. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "inprocess/client/trace_print.h"
#include "inprocess/writer/process.h"

enum { BYTES_PER_LINE = 16, VALUE_BYTES = 256, MOST_FIELD_BYTES = 64 };

/* Keeps other threads' lines out of a dump that is printed. */
static struct jd_held_stream hold_stream(const struct jd_trace_site_ *site) {
    return JD_MODE_OF_(site->named) & JD_MODE_PRINT ? jd_hold_stream() : (struct jd_held_stream){0};
}

/* `text` must hold three letters a byte, and there must be a byte. */
static void format_bytes(char *text, const unsigned char *bytes, size_t count) {
    for (size_t index = 0; index < count; index++) {
        *text++ = "0123456789ABCDEF"[bytes[index] / 16];
        *text++ = "0123456789ABCDEF"[bytes[index] % 16];
        *text++ = index + 1 < count ? ' ' : '\0';
    }
}

void jd_trace_hex_(struct jd_trace_site_ *site, const void *bytes, size_t length) {
    struct jd_held_stream held = hold_stream(site);
    for (size_t offset = 0; bytes && offset < length; offset += BYTES_PER_LINE) {
        char text[3 * BYTES_PER_LINE];
        format_bytes(text, (const unsigned char *)bytes + offset,
                     length - offset < BYTES_PER_LINE ? length - offset : BYTES_PER_LINE);
        jd_trace_format_(site, "%08zX: %s", offset, text);
    }
    jd_release_stream(held);
}

static void format_integer(char *text, const struct jd_field_ *field) {
    union {
        uint8_t byte;
        uint16_t half;
        uint32_t word;
        uint64_t whole;
    } stored = {.whole = 0};
    memcpy(&stored, field->address, field->size);
    uint64_t value = field->size == 1   ? stored.byte
                     : field->size == 2 ? stored.half
                     : field->size == 4 ? stored.word
                                        : stored.whole;
    uint64_t sign = UINT64_C(1) << (8 * field->size - 1);
    bool negative = field->kind == JD_FIELD_SIGNED_ && value & sign;
    jd_append_text(text, VALUE_BYTES, negative ? "-" : "");
    jd_append_number(text, VALUE_BYTES, negative ? 2 * sign - value : value);
}

/* Returns the text, which may or may not be in `text`. Fields are copied out, since a structure may be packed. */
static const char *format_field(char text[VALUE_BYTES], const struct jd_field_ *field) {
    union {
        float single;
        double real;
        const char *pointer;
    } value;
    text[0] = '\0';
    switch (field->kind) {
    case JD_FIELD_SIGNED_:
    case JD_FIELD_UNSIGNED_:
        format_integer(text, field);
        return text;
    case JD_FIELD_REAL_:
        memcpy(&value, field->address, field->size);
        snprintf(text, VALUE_BYTES, "%g", field->size == sizeof value.single ? value.single : value.real);
        return text;
    case JD_FIELD_POINTER_:
        memcpy(&value, field->address, sizeof value.pointer);
        snprintf(text, VALUE_BYTES, "%p", (const void *)value.pointer);
        return text;
    case JD_FIELD_STRING_:
        memcpy(&value, field->address, sizeof value.pointer);
        return value.pointer;
    case JD_FIELD_LETTERS_:
        return strncat(text, field->address, field->size < VALUE_BYTES ? field->size : VALUE_BYTES - 1);
    default:
        format_bytes(text, field->address, field->size < MOST_FIELD_BYTES ? field->size : MOST_FIELD_BYTES);
        jd_append_text(text, VALUE_BYTES, field->size > MOST_FIELD_BYTES ? " ..." : "");
        return text;
    }
}

void jd_trace_fields_(struct jd_trace_site_ *site, const char *type, const struct jd_field_ *fields, size_t count) {
    int saved = errno;
    struct jd_held_stream held = hold_stream(site);
    if (!strncmp(type, "struct ", strlen("struct ")) || !strncmp(type, "union ", strlen("union ")))
        type = strchr(type, ' ') + 1;
    for (const struct jd_field_ *field = fields; field < fields + count; field++) {
        char text[VALUE_BYTES];
        jd_trace_format_(site, "%s.%s=%s", type, field->name, format_field(text, field));
    }
    jd_release_stream(held);
    errno = saved;
}
