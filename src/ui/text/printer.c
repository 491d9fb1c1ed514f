#include "ui/text/printer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/utf8.h"

struct printer printer_for(FILE *out) {
    const char *terminal = getenv("TERM");
    const char *no_colour = getenv("NO_COLOR");
    bool is_coloured = isatty(fileno(out)) && terminal && strcmp(terminal, "dumb") != 0 && !(no_colour && *no_colour);
    return (struct printer){out, is_coloured ? write_coloured : NULL};
}

void write_coloured(void *out, enum style style, const char *text) {
    static const char *const CODES[] = {
        [STRONG] = "1", [FAINT] = "2", [THREAD] = "36", [CODE] = "1", [GOOD] = "32", [BAD] = "1;31", [WARNING] = "33"};
    if (style == PLAIN)
        fputs(text, out);
    else
        fprintf(out, "\x1b[%sm%s\x1b[0m", CODES[style], text);
}

void pass_span(const struct printer *printer, enum style style, const char *text) {
    if (printer->sink)
        printer->sink(printer->out, style, text);
    else
        fputs(text, printer->out);
}

void print(const struct printer *printer, enum style style, const char *format, ...) {
    char text[4096];
    char escaped[UTF8_ESCAPED_SIZE(sizeof text)];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    pass_span(printer, style, utf8_escape(text, escaped));
}

void end_line(const struct printer *printer) {
    pass_span(printer, PLAIN, "\n");
}

const struct printer *text_buffer_open(struct text_buffer *buffer) {
    *buffer = (struct text_buffer){.text = NULL};
    buffer->printer.out = open_memstream(&buffer->text, &buffer->size);
    if (!buffer->printer.out)
        out_of_memory();
    return &buffer->printer;
}

char *text_buffer_close(struct text_buffer *buffer) {
    if (fclose(buffer->printer.out))
        out_of_memory();
    return buffer->text;
}

static __attribute__((format(printf, 1, 2))) struct words words_of(const char *format, ...) {
    struct words words;
    va_list values;
    va_start(values, format);
    vsnprintf(words.text, sizeof words.text, format, values);
    va_end(values);
    return words;
}

struct words count_words(uint64_t count) {
    if (count < 1000)
        return words_of("%" PRIu64, count);
    return words_of("%s,%03" PRIu64, count_words(count / 1000).text, count % 1000);
}

struct words counted_words(uint64_t count, const char *noun) {
    const char *ending = count == 1 ? "" : strchr("sh", noun[strlen(noun) - 1]) ? "es" : "s";
    return words_of("%s %s%s", count_words(count).text, noun, ending);
}

struct words duration_words(int64_t ns) {
    int64_t seconds = ns / SECOND;
    if (seconds >= 3600)
        return words_of("%" PRId64 " h %" PRId64 " min", seconds / 3600, seconds % 3600 / 60);
    if (seconds >= 120)
        return words_of("%" PRId64 " min %" PRId64 " s", seconds / 60, seconds % 60);
    if (ns >= 999500 * MICROSECOND)
        return words_of("%.*f s", seconds >= 10 ? 1 : 2, to_seconds(ns));
    return words_of("%.*f ms", ns >= 9950 * MICROSECOND ? 0 : ns >= 995 * MICROSECOND ? 1 : 2, to_ms(ns));
}

struct words share_words(uint64_t part, uint64_t whole) {
    double percent = 100.0 * (double)part / (double)whole;
    return words_of(percent > 0 && percent < 0.01 ? "%.1g%%" : percent < 10 ? "%.2f%%" : "%.1f%%", percent);
}

int text_width(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xC0) != 0x80;
    return width;
}
