/* From entries to the bytes of a chunk. */
#pragma once

#include "base/array.h"
#include "model/entry.h"

typedef ARRAY(uint8_t) byte_array;

/* A zeroed one is ready for the first chunk of a segment. */
struct encoder {
    byte_array chunk;
    int64_t time_ns;
    struct catalog catalog; /* the stacks in entries must come from here; their names may come from anywhere */
    struct map name_ids, location_ids, stack_ids;
};

void encoder_add(struct encoder *encoder, const struct entry *entry);

/* Empties `chunk`, once the caller has taken its bytes. */
void encoder_next_chunk(struct encoder *encoder);

/* Also forgets all ids and empties the catalog, which makes it ready for a new segment. */
void encoder_free(struct encoder *encoder);
