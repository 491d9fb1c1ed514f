/* A file that a command writes. It takes the place of an old one only once it is whole, and a signal that ends
 * the command leaves no part of it. */
#pragma once

#include <stdio.h>

#include "base/error.h"

struct output_file {
    FILE *out;
    const char *name;        /* for messages */
    char *temporary, *final; /* null for standard output, a pipe or a device, which are written directly */
};

/* "-" is standard output. Refuses the file `input`, and the name of a recording. */
bool output_file_open(struct output_file *file, const char *path, const char *input, struct error *error);

/* Fails if anything could not be written. */
bool output_file_close(struct output_file *file, struct error *error);

void output_file_discard(struct output_file *file);
