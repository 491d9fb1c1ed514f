/* A failure, as the one line that the user will read. */
#pragma once

#include <stdbool.h>

struct error {
    char text[1024];
};

/* Sets the text and returns false, so that a function can `return fail(error, ...)`. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Prints one line on standard error, after "judder: ". Allocates nothing. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
