/* Writing for a person: colour on a terminal, and other people's text kept inert. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum style { PLAIN, STRONG, FAINT, THREAD, CODE, GOOD, BAD, WARNING, STYLE_COUNT };

/* Takes a span: text in one style. The text is valid, inert UTF-8, or else "\n" alone for the end of a line. */
typedef void span_sink(void *out, enum style style, const char *text);

struct printer {
    void *out;       /* passed to the sink */
    span_sink *sink; /* if null, `out` is a FILE, which gets the text without styles */
};

/* The sink that writes to a FILE with a terminal's colour codes. */
span_sink write_coloured;

/* Coloured if `out` is a terminal that can show it, unless NO_COLOR is set. */
struct printer printer_for(FILE *out);

/* Control characters in the result are spelt out, newlines too, so a name can be passed as it is. */
void print(const struct printer *printer, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void end_line(const struct printer *printer);

/* For a sink that passes its spans on to another printer. */
void pass_span(const struct printer *printer, enum style style, const char *text);

/* Gathers what is printed, as plain text. It must not move while it is open. */
struct text_buffer {
    struct printer printer;
    char *text;
    size_t size;
};

const struct printer *text_buffer_open(struct text_buffer *buffer);

/* The caller frees the text. */
char *text_buffer_close(struct text_buffer *buffer);

/* Short strings by value, so that several can be arguments of one call. */
struct words {
    char text[48];
};

/* "1,570" */
struct words count_words(uint64_t count);

/* "1 frame", "2 frames" */
struct words counted_words(uint64_t count, const char *noun);

/* Three figures or so, and a unit: "0.42 ms", "498 ms", "12.3 s", "2 h 5 min" */
struct words duration_words(int64_t ns);

/* "0.76%". `whole` must not be 0. */
struct words share_words(uint64_t part, uint64_t whole);

/* In characters. */
int text_width(const char *text);
