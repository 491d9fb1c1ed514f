#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

bool fail(struct error *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(error->text, sizeof error->text, format, values);
    va_end(values);
    return false;
}

void say(const char *format, ...) {
    char line[2048];
    char escaped[UTF8_ESCAPED_SIZE(sizeof line)];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    flockfile(stderr);
    fputs("judder: ", stderr);
    fputs(utf8_escape(line, escaped), stderr);
    fputc('\n', stderr);
    fflush(stderr);
    funlockfile(stderr);
}
