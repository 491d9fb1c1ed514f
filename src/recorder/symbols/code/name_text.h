/* A name under construction, cut short if it grows too long. */
#pragma once

#include <stddef.h>

#include "base/names.h"

struct name_text {
    size_t length;
    char text[NAME_MAX_BYTES];
};

void name_clear(struct name_text *name);
void name_append(struct name_text *name, const char *text);

/* In the form of a demangler's callback, whose context is the name. */
void name_append_bytes(const char *text, size_t length, void *context);
