/* Writes entries: names their stacks, packs them into chunks, and gives each chunk to the file and the live analysis.
 */
#pragma once

#include "analysis/analysis.h"
#include "capture/decoder.h"
#include "capture/encoder.h"
#include "capture/file_writer.h"
#include "record/keep/namer.h"

struct scribe {
    struct file_writer *file;
    struct error failure; /* why the file stopped growing; empty until then */
    size_t chunk_bytes;
    uint32_t segment;
    uint64_t chunks;                     /* how many have been written */
    void (*open_segment)(void *context); /* writes what a segment opens with */
    void *context;
    struct namer namer;
    struct encoder encoder;
    struct decoder decoder;
};

/* `scribe` must be zeroed, but for `open_segment` and its context. */
void scribe_start(struct scribe *scribe, struct file_writer *file, struct analysis *analysis);

/* `stack` is the entry's own, not yet named, or null. */
void scribe_write(struct scribe *scribe, const struct entry *entry, const struct raw_stack *stack);

/* This may begin a new segment, since a line depends on no other entry. */
void scribe_write_line(struct scribe *scribe, const struct series *series, const struct held_line *line);

void scribe_flush(struct scribe *scribe);

/* About how much has been written, before packing. */
static inline uint64_t scribe_bytes(const struct scribe *scribe) {
    return scribe->chunks * file_writer_chunk_size(scribe->file) + scribe->encoder.chunk.count;
}

/* Begins a new segment if one is due, and says so. */
bool scribe_turn_page(struct scribe *scribe);

void scribe_free(struct scribe *scribe);
