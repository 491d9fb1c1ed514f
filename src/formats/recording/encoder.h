/* From entries to the bytes of a chunk. */
#pragma once

#include "base/array.h"
#include "formats/recording/packed_cycles.h"

enum { RECENT_NAMES = 256 };

typedef ARRAY(uint8_t) byte_array;

/* A zeroed encoder is ready for the first chunk of a segment. */
struct encoder {
    byte_array chunk;
    int64_t time_ns;
    struct catalog catalog; /* the stacks in entries must come from here; their names may come from anywhere */
    struct map name_ids, location_ids, stack_ids;
    struct open_lines {
        size_t body, end; /* in the chunk, of the last ENTRY_TRACE; `end` is 0 if there is none */
        uint32_t pid, tid;
        uint64_t thread;
        int64_t last_ns;
    } lines;
    struct open_cycles {
        size_t body, end; /* likewise, of the last ENTRY_CYCLES */
        struct cycle_packing packing;
    } cycles;
    struct recent_name {
        const char *name;
        uint64_t id;
    } recent_names[RECENT_NAMES], stable_names[RECENT_NAMES]; /* caches, by the address at which the text came */
};

/* The names in an ENTRY_TRACE must stay as they are, where they are, until encoder_free. */
void encoder_add(struct encoder *encoder, const struct entry *entry);

/* Empties `chunk`, once the caller has taken its bytes. */
void encoder_next_chunk(struct encoder *encoder);

/* Also forgets all ids and empties the catalog, which makes it ready for a new segment. */
void encoder_free(struct encoder *encoder);
