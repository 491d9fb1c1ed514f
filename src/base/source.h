/* A file or pipe, read from front to back, with a buffer for peeking ahead. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

/* Called at the current end of a growing file. Returns whether to read on. */
typedef bool source_waiter(void *context, int fd);

struct source {
    const char *name; /* for messages */
    int fd;           /* -1 when all the bytes are in the buffer */
    int read_error;
    ARRAY(uint8_t) buffer;
    size_t position;
    source_waiter *wait; /* or null */
    void *context;
};

/* "-" is standard input. */
bool source_open(struct source *source, const char *path, struct error *error);

/* The same, for a file that may still be growing. */
bool source_open_growing(struct source *source, const char *path, source_waiter *wait, void *context,
                         struct error *error);

/* Reads a copy of these bytes. */
void source_from_bytes(struct source *source, const char *name, const void *bytes, size_t size);

/* Returns how many bytes are ready, which is less than `wanted` only at the end or after an error. */
size_t source_fill(struct source *source, size_t wanted);

/* Valid until the next source_fill. */
static inline const uint8_t *source_bytes(const struct source *source) {
    return source->buffer.items + source->position;
}

/* `size` must be ready. */
static inline void source_skip(struct source *source, size_t size) {
    source->position += size;
}

/* Fails if a read did. */
bool source_check(const struct source *source, struct error *error);

/* Closes the file early. Bytes that are already buffered can still be consumed. */
void source_stop(struct source *source);

void source_close(struct source *source);
