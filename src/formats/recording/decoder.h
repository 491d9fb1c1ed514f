/* From the bytes of a chunk to entries. The bytes are not trusted. */
#pragma once

#include "model/entry.h"

/* Set the first three members, and zero the rest. */
struct decoder {
    struct catalog *catalog;
    entry_callback *on_entry;
    void *context;
    uint32_t segment;
    bool without_traces;      /* for a reader that has no use for them */
    uint64_t unknown_entries; /* skipped, since only a newer judder knows their type */
    struct map names, locations, stacks;
};

/* Returns false at the first entry that makes no sense, after passing on those before it. */
bool decoder_add_chunk(struct decoder *decoder, uint32_t segment, const uint8_t *bytes, size_t size);

void decoder_free(struct decoder *decoder);
