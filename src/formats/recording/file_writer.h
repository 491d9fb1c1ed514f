/* Appends chunks to a recording, and keeps it under a size by dropping its oldest segments. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { MAX_SIZE_LEAST = 256 << 10 };

struct file_writer;

/* Takes over `fd`, an empty file open for reading and writing, and writes the header. `max_size` is 0 for no limit. */
struct file_writer *file_writer_new(int fd, const char *path, uint64_t max_size, struct error *error);

/* After a failure, the file ends with its last whole chunk, and nothing more is written. */
bool file_writer_add_chunk(struct file_writer *writer, uint32_t segment, const uint8_t *bytes, size_t size,
                           struct error *error);

/* All that has been written, whether or not it has since been dropped. */
uint64_t file_writer_total_bytes(const struct file_writer *writer);

/* How many bytes a chunk should have at most, before it is packed. */
size_t file_writer_chunk_size(const struct file_writer *writer);

/* Whether it has a limit on the size. */
bool file_writer_drops_segments(const struct file_writer *writer);

/* Whether the next chunk should open a new segment. */
bool file_writer_wants_segment(const struct file_writer *writer);

bool file_writer_close(struct file_writer *writer, struct error *error);
