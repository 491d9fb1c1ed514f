/* Any bytes as a jitdump file: read whole or in pieces it gives the same changes, and each can be looked up. */
#include "base/units.h"
#include "recorder/jit/jit_table.h"
#include "recorder/jit/jitdump.h"

struct outcome {
    struct jit_table table;
    struct catalog names;
    uint64_t hash;
};

static void require(bool condition) {
    if (!condition)
        abort();
}

static void take(void *context, const struct jit_change *change) {
    struct outcome *outcome = context;
    jit_table_change(&outcome->table, change);
    uint64_t last = change->start + change->size - 1;
    const struct jit_range *range = jit_table_find(&outcome->table, last, TIME_MAX);
    if (!range)
        return;
    require(last >= range->start && last - range->start < range->size);
    const struct location *location = jit_range_location(range, last, &outcome->names);
    outcome->hash = hash_mix(hash_mix(outcome->hash, hash_string(location->function)), location->line);
}

static uint64_t read_in_steps(const uint8_t *bytes, size_t size, size_t step) {
    struct outcome outcome = {.hash = 0};
    struct jitdump dump = {0};
    uint64_t offset = 0;
    for (size_t written = 0; written < size;) {
        written = size - written > step ? written + step : size;
        if (offset < written)
            offset += jitdump_read(&dump, bytes + offset, written - (size_t)offset, take, &outcome);
    }
    jitdump_free(&dump);
    jit_table_free(&outcome.table);
    catalog_free(&outcome.names);
    return outcome.hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Each input is read behind a good header too, so that the target needs no first inputs. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const uint32_t HEADER[10] = {0x4A695444, 1, sizeof HEADER};
    require(read_in_steps(bytes, size, size) == read_in_steps(bytes, size, 7));
    uint8_t *file = malloc(sizeof HEADER + size);
    require(file);
    memcpy(mempcpy(file, HEADER, sizeof HEADER), bytes, size);
    size += sizeof HEADER;
    require(read_in_steps(file, size, size) == read_in_steps(file, size, 7));
    free(file);
    return 0;
}
