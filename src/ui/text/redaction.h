/* Takes home folders and user names out of text that is to be published. */
#pragma once

#include "base/array.h"

/* A zeroed one knows no names, but still finds home folders by their usual places. */
struct redaction {
    const char *home; /* one that may lie anywhere, or null */
    ARRAY(char *) names;
};

/* Names that tell nothing of a person, such as root, are ignored. `name` may be null. */
void redaction_add_name(struct redaction *redaction, const char *name);

/* Adds the names of the users whose folders the text mentions. */
void redaction_learn(struct redaction *redaction, const char *text);

/* A home folder becomes "~", and a name that stands as a word "USER". The caller frees the result. */
char *redact(const struct redaction *redaction, const char *text);

void redaction_free(struct redaction *redaction);
