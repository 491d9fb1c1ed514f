/* A PDB is a set of numbered streams, each scattered over blocks. The directory, which is scattered too, has the number
 * of streams, their sizes, and then each stream's blocks. */
#include "recorder/symbols/pdb/pdb_file.h"

static const char MAGIC[32] = "Microsoft C/C++ MSF 7.00\r\n\032DS";

enum { INFO_STREAM = 1, INFO_GUID = 12, GUID_BYTES = 16 };
enum { DEBUG_STREAM = 3, DEBUG_AGE = 8, DEBUG_MACHINE = 58 };

struct superblock {
    char magic[sizeof MAGIC];
    uint32_t block_bytes, unused[4];
    uint32_t directory_map; /* the block that lists the directory's blocks */
};

/* Gives 0 if there is no such word. */
static uint32_t word_in_block(const struct binary *binary, const struct superblock *super, uint64_t block,
                              uint64_t index) {
    uint32_t word = 0;
    return binary_read(binary, block * super->block_bytes + index * sizeof word, &word, sizeof word) ? word : 0;
}

static uint32_t directory_word(const struct binary *binary, const struct superblock *super, uint64_t index) {
    uint64_t words_in_block = super->block_bytes / sizeof(uint32_t);
    uint32_t block = word_in_block(binary, super, super->directory_map, index / words_in_block);
    return word_in_block(binary, super, block, index % words_in_block);
}

static bool read_stream_start(const struct binary *binary, const struct superblock *super, uint32_t stream, void *bytes,
                              size_t size) {
    uint32_t count = directory_word(binary, super, 0);
    uint64_t index = 1 + (uint64_t)count;
    for (uint32_t earlier = 0; earlier < stream; earlier++) {
        uint64_t length = directory_word(binary, super, 1 + earlier);
        index += length == UINT32_MAX ? 0 : (length + super->block_bytes - 1) / super->block_bytes; /* or deleted */
    }
    return stream < count && directory_word(binary, super, 1 + stream) >= size &&
           binary_read(binary, (uint64_t)directory_word(binary, super, index) * super->block_bytes, bytes, size);
}

/* The first stream has an age too, but tools that edit a PDB raise that one. */
bool pdb_read_header(const struct binary *binary, struct pdb_header *header) {
    enum { SMALLEST_BLOCK_BYTES = 512 };
    struct superblock super;
    uint8_t info[INFO_GUID + GUID_BYTES];
    uint8_t debug[DEBUG_MACHINE + 2];
    if (!binary_read(binary, 0, &super, sizeof super) || memcmp(super.magic, MAGIC, sizeof MAGIC) != 0 ||
        super.block_bytes < SMALLEST_BLOCK_BYTES ||
        !read_stream_start(binary, &super, INFO_STREAM, info, sizeof info) ||
        !read_stream_start(binary, &super, DEBUG_STREAM, debug, sizeof debug))
        return false;
    memcpy(header->id, info + INFO_GUID, GUID_BYTES);
    memcpy(header->id + GUID_BYTES, debug + DEBUG_AGE, sizeof header->id - GUID_BYTES);
    header->is_32bit = pe_u16(debug + DEBUG_MACHINE) == PE_MACHINE_I386;
    return true;
}
