#include "formats/recording/file_reader.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/memory.h"
#include "formats/recording/decoder.h"
#include "formats/recording/format.h"
#include "model/losses.h"

enum { MAX_LOSS_KINDS = 256 };

struct reader {
    struct source *source;
    entry_callback *on_entry;
    void *context;
    struct decoder decoder;
    ZSTD_DCtx *decompressor;
    ARRAY(uint8_t) unpacked;
    uint64_t damaged;
    bool in_damage;
    uint64_t unknown_items;                  /* events and notes of unknown kinds */
    uint64_t unknown_losses[MAX_LOSS_KINDS]; /* the latest count of each kind that adds to LOSS_UNKNOWN */
};

bool is_recording(struct source *source) {
    size_t size = source_fill(source, MAGIC_BYTES);
    return size && !memcmp(source_bytes(source), FILE_MAGIC, size < MAGIC_BYTES ? size : MAGIC_BYTES);
}

static bool read_header(struct source *source, struct error *error) {
    if (!is_recording(source))
        return fail(error, "%s is not a judder recording", source->name);
    if (source_fill(source, FILE_HEADER_BYTES) < FILE_HEADER_BYTES)
        return fail(error, "%s is cut off inside its header, and holds nothing", source->name);
    uint32_t version = get_u32(source_bytes(source) + MAGIC_BYTES);
    uint32_t features = get_u32(source_bytes(source) + MAGIC_BYTES + 4);
    if (!version)
        return fail(error, "%s has a damaged header", source->name);
    if (version > FORMAT_VERSION || features & ~(uint32_t)KNOWN_FEATURES)
        return fail(error, "%s needs a newer judder: it has format %u with features %#x, and this one reads format %d",
                    source->name, version, features, FORMAT_VERSION);
    source_skip(source, FILE_HEADER_BYTES);
    return true;
}

static bool unpack(struct reader *reader, const uint8_t *packed, size_t size) {
    unsigned long long content_size = ZSTD_getFrameContentSize(packed, size);
    if (content_size > CHUNK_MAX_BYTES)
        return false;
    ARRAY_RESERVE(reader->unpacked, (size_t)content_size + 1);
    reader->unpacked.count =
        ZSTD_decompressDCtx(reader->decompressor, reader->unpacked.items, (size_t)content_size, packed, size);
    if (ZSTD_getErrorCode(reader->unpacked.count) == ZSTD_error_memory_allocation)
        out_of_memory();
    return !ZSTD_isError(reader->unpacked.count);
}

static void report_loss(struct reader *reader, enum loss kind, uint64_t count) {
    reader->on_entry(reader->context, &(struct entry){ENTRY_LOSS, .loss = {kind, count}});
}

static void note_damage(struct reader *reader) {
    if (!reader->in_damage)
        report_loss(reader, LOSS_DAMAGED_CHUNKS, ++reader->damaged);
    reader->in_damage = true;
}

static bool is_of_unknown_kind(const struct entry *entry) {
    if (entry->type == ENTRY_EVENT)
        return entry->event.type >= EVENT_TYPES || entry->event.wait >= JD_WAITS;
    return entry->type == ENTRY_NOTE && entry->note.kind >= NOTE_KINDS;
}

/* Counts what only a newer judder knows, and passes on the rest. */
static void filter_entry(void *context, const struct entry *entry) {
    struct reader *reader = context;
    if (entry->type == ENTRY_LOSS && (entry->loss.kind >= LOSSES || entry->loss.kind == LOSS_UNKNOWN))
        reader->unknown_losses[entry->loss.kind % MAX_LOSS_KINDS] = entry->loss.count;
    else if (is_of_unknown_kind(entry))
        reader->unknown_items++;
    else
        reader->on_entry(reader->context, entry);
}

static void report_unknown(struct reader *reader) {
    uint64_t count = reader->decoder.unknown_entries + reader->unknown_items;
    for (size_t kind = 0; kind < MAX_LOSS_KINDS; kind++)
        if (__builtin_add_overflow(count, reader->unknown_losses[kind], &count))
            count = UINT64_MAX;
    if (count)
        report_loss(reader, LOSS_UNKNOWN, count);
}

/* Returns false at the end of the file, which may come in the middle of a chunk. */
static bool read_chunk(struct reader *reader) {
    struct source *source = reader->source;
    size_t available = source_fill(source, CHUNK_HEADER_BYTES);
    if (available < CHUNK_HEADER_BYTES)
        return false;
    const uint8_t *header = source_bytes(source);
    uint32_t size = get_u32(header + MAGIC_BYTES);
    uint32_t segment = get_u32(header + MAGIC_BYTES + 4);
    if (!memcmp(header, CHUNK_MARKER, MAGIC_BYTES) && size <= CHUNK_MAX_BYTES &&
        get_u32(header + MAGIC_BYTES + 8) == chunk_check(size, segment)) {
        available = source_fill(source, CHUNK_HEADER_BYTES + size);
        bool whole = available >= CHUNK_HEADER_BYTES + size;
        if (whole && unpack(reader, source_bytes(source) + CHUNK_HEADER_BYTES, size)) {
            reader->in_damage = false;
            if (!decoder_add_chunk(&reader->decoder, segment, reader->unpacked.items, reader->unpacked.count))
                note_damage(reader);
            source_skip(source, CHUNK_HEADER_BYTES + size);
            return true;
        }
        if (!whole && !memmem(source_bytes(source) + 1, available - 1, CHUNK_MARKER, MAGIC_BYTES))
            return false;
    }
    note_damage(reader);
    const uint8_t *next = memchr(source_bytes(source) + 1, (uint8_t)CHUNK_MARKER[0], available - 1);
    source_skip(source, next ? (size_t)(next - source_bytes(source)) : available);
    return true;
}

bool read_recording(struct source *source, struct catalog *catalog, entry_callback *on_entry, void *context,
                    struct error *error) {
    if (!read_header(source, error))
        return false;
    struct reader reader = {
        source, on_entry, context, {catalog, filter_entry, &reader, .segment = 0}, .decompressor = ZSTD_createDCtx()};
    if (!reader.decompressor)
        out_of_memory();
    while (read_chunk(&reader)) {
    }
    report_unknown(&reader);
    ZSTD_freeDCtx(reader.decompressor);
    ARRAY_FREE(reader.unpacked);
    decoder_free(&reader.decoder);
    return source_check(source, error);
}
