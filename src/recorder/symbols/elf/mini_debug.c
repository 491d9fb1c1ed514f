#include "recorder/symbols/elf/mini_debug.h"

#include <lzma.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/symbols/elf/debug_file.h"

enum {
    INFLATED_MAX_BYTES = 64 << 20,
    DECODER_MAX_BYTES = 80 << 20, /* xz -9 needs 65 MiB */
};

static bool inflate_into(int fd, const Elf_Data *compressed) {
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, DECODER_MAX_BYTES, 0);
    stream.next_in = compressed->d_buf;
    stream.avail_in = compressed->d_size;
    while (status == LZMA_OK) {
        uint8_t block[16384];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = lzma_code(&stream, LZMA_FINISH);
        size_t size = sizeof block - stream.avail_out;
        if (stream.total_out > INFLATED_MAX_BYTES || write(fd, block, size) != (ssize_t)size)
            status = LZMA_MEM_ERROR;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

struct binary *mini_debug_open(const struct elf_file *file) {
    const Elf_Data *compressed = elf_file_section_data(file, ".gnu_debugdata", INFLATED_MAX_BYTES);
    if (!compressed)
        return NULL;
    struct binary *binary = allocate(sizeof *binary);
    *binary = binary_describe(file->binary->path, NULL, NULL, 0);
    binary->fd = memfd_create("gnu_debugdata", MFD_CLOEXEC);
    struct stat status;
    if (inflate_into(binary->fd, compressed) && !fstat(binary->fd, &status)) {
        binary->size = (uint64_t)status.st_size;
        binary->modified = status.st_mtim;
        return binary;
    }
    debug_file_close(binary);
    return NULL;
}
