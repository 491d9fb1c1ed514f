/* Prints a recording's chunks unpacked, each after a marker, which is the second form that fuzz_recording takes. */
#include <stdio.h>
#include <zstd.h>

#include "formats/recording/format.h"

int main(int count, char **words) {
    static uint8_t packed[CHUNK_MAX_BYTES];
    static uint8_t unpacked[CHUNK_MAX_BYTES];
    FILE *file = count == 2 ? fopen(words[1], "re") : NULL;
    if (!file || fseek(file, FILE_HEADER_BYTES, SEEK_SET))
        return 1;
    for (uint8_t header[CHUNK_HEADER_BYTES]; fread(header, sizeof header, 1, file);) {
        size_t size = get_u32(header + MAGIC_BYTES);
        if (size > sizeof packed || !fread(packed, size, 1, file))
            return 1;
        size = ZSTD_decompress(unpacked, sizeof unpacked, packed, size);
        if (ZSTD_isError(size))
            return 1;
        fputs(CHUNK_MARKER, stdout);
        fwrite(unpacked, size, 1, stdout);
    }
    return fclose(file) || fflush(stdout);
}
