/* Symbol servers go by the time stamp and the image's size, but GNU strip changes both. mingw-w64 writes a CodeView
 * record only with --build-id. So the code itself must serve, which strip leaves as it is. */
#include "recorder/symbols/pe/identity.h"

#include "base/map.h"

enum { MOST_DEBUG_ENTRIES = 32, BLOCK_BYTES = 64 << 10, MOST_BLOCKS = 256 };

static bool read_codeview_id(const struct pe_file *file, uint8_t *id) {
    const struct pe_extent *directory = &file->directories[PE_DEBUG];
    struct debug_entry entry;
    for (size_t index = 0; index < directory->size / sizeof entry && index < MOST_DEBUG_ENTRIES; index++) {
        uint8_t record[4 + CODEVIEW_ID_BYTES];
        if (pe_read(file, directory->address + index * sizeof entry, &entry, sizeof entry) &&
            entry.type == DEBUG_TYPE_CODEVIEW && binary_read(file->binary, entry.offset, record, sizeof record) &&
            !memcmp(record, "RSDS", 4)) {
            memcpy(id, record + 4, CODEVIEW_ID_BYTES);
            return true;
        }
    }
    return false;
}

/* Of a large section, blocks at even distances are hashed, so that opening a file stays quick. */
static uint64_t hash_code(const struct pe_file *file, const struct segment *code, uint64_t hash) {
    static uint64_t block[BLOCK_BYTES / sizeof(uint64_t) + 1];
    uint64_t stride = code->size / MOST_BLOCKS > BLOCK_BYTES ? code->size / MOST_BLOCKS : BLOCK_BYTES;
    hash = hash_mix(hash_mix(hash, code->address), code->size);
    for (uint64_t at = 0; at < code->size; at += stride) {
        size_t size = segment_read(file->binary, code, code->address + at, block, BLOCK_BYTES);
        memset((char *)block + size, 0, sizeof *block);
        for (size_t index = 0; index * sizeof *block < size; index++)
            hash = hash_mix(hash, block[index]);
    }
    return hash;
}

size_t pe_build_id(const struct pe_file *file, uint8_t id[BUILD_ID_MAX]) {
    if (read_codeview_id(file, id))
        return CODEVIEW_ID_BYTES;
    uint64_t hash = file->entry_point;
    ARRAY_EACH (section, file->sections)
        if (section->stored.executable)
            hash = hash_code(file, &section->stored, hash);
    memcpy(id, &hash, sizeof hash);
    return sizeof hash;
}
