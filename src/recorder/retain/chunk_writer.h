/* Writes entries: names their stacks, packs them into chunks, and gives each chunk to the file and the live analysis.
 */
#pragma once

#include "analysis/analysis.h"
#include "formats/recording/decoder.h"
#include "formats/recording/encoder.h"
#include "formats/recording/file_writer.h"
#include "recorder/symbolize/stack_symbolizer.h"

struct chunk_writer {
    struct file_writer *file;
    struct error failure; /* why the file stopped growing; empty until then */
    size_t chunk_bytes;
    uint32_t segment;
    uint64_t chunks;                     /* how many have been written */
    void (*open_segment)(void *context); /* writes what a segment opens with */
    void *context;
    struct stack_symbolizer stack_symbolizer;
    struct encoder encoder;
    struct decoder decoder;
};

/* `writer` must be zeroed, but for `open_segment` and its context. */
void chunk_writer_start(struct chunk_writer *writer, struct file_writer *file, struct analysis *analysis);

/* `stack` is the entry's own, not yet named, or null. */
void chunk_writer_write(struct chunk_writer *writer, const struct entry *entry, const struct raw_stack *stack);

/* This may begin a new segment, since a line depends on no other entry. */
void chunk_writer_write_line(struct chunk_writer *writer, const struct series *series, const struct held_line *line);

void chunk_writer_flush(struct chunk_writer *writer);

/* About how much has been written, before packing. */
static inline uint64_t chunk_writer_bytes(const struct chunk_writer *writer) {
    return writer->chunks * file_writer_chunk_size(writer->file) + writer->encoder.chunk.count;
}

/* Begins a new segment if one is due, and says so. */
bool chunk_writer_rotate_segment(struct chunk_writer *writer);

void chunk_writer_free(struct chunk_writer *writer);
