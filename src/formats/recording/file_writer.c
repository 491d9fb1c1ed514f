#include "formats/recording/file_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/array.h"
#include "base/memory.h"
#include "formats/recording/format.h"

enum { USUAL_CHUNK_BYTES = 256 << 10, USUAL_SEGMENT_BYTES = 16 << 20 };

/* A chunk that has filled up before its time is part of a flood, and speed then counts for more than size. */
enum { USUAL_LEVEL = 3, FLOOD_LEVEL = -1 };

struct file_writer {
    int fd;
    char *path;
    bool failed;
    uint64_t size, max_size, dropped_bytes;
    uint32_t segment;
    ARRAY(uint64_t) segment_starts; /* with no limit on the size, only the last */
    ARRAY(uint8_t) packed;
    ZSTD_CCtx *compressor;
};

static bool write_all(int fd, const uint8_t *bytes, size_t size) {
    while (size) {
        ssize_t written = write(fd, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

static bool write_header(int fd) {
    uint8_t header[FILE_HEADER_BYTES] = FILE_MAGIC;
    put_u32(header + MAGIC_BYTES, FORMAT_VERSION);
    return write_all(fd, header, sizeof header);
}

static bool give_up(struct file_writer *writer, struct error *error) {
    fail(error, "cannot write %s: %s", writer->path, strerror(errno));
    writer->failed = true;
    /* A part of a chunk is harmless to a reader, so it does not matter if this fails too. */
    (void)!ftruncate(writer->fd, (off_t)writer->size);
    return false;
}

struct file_writer *file_writer_new(int fd, const char *path, uint64_t max_size, struct error *error) {
    struct file_writer *writer = allocate(sizeof *writer);
    *writer = (struct file_writer){.fd = fd, .path = copy_string(path), .max_size = max_size};
    writer->compressor = ZSTD_createCCtx();
    if (!writer->compressor)
        out_of_memory();
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
    if (!write_header(fd)) {
        give_up(writer, error);
        file_writer_close(writer, error);
        return NULL;
    }
    writer->size = FILE_HEADER_BYTES;
    ARRAY_PUSH(writer->segment_starts, writer->size);
    return writer;
}

static bool copy_tail(const struct file_writer *writer, uint64_t from, int to) {
    uint8_t buffer[32 << 10];
    for (uint64_t at = from; at < writer->size;) {
        ssize_t got = pread(writer->fd, buffer, sizeof buffer, (off_t)at);
        if (got <= 0 || !write_all(to, buffer, (size_t)got))
            return false;
        at += (uint64_t)got;
    }
    return true;
}

/* Copies the newest segments, at most a third of the limit, to a new file that then takes the old one's place. The old
 * one has at most two thirds, so the two together stay within the limit, and at every moment one of them is whole. */
static bool drop_old_segments(struct file_writer *writer) {
    size_t first = 0;
    while (first + 1 < writer->segment_starts.count &&
           writer->size - writer->segment_starts.items[first] + FILE_HEADER_BYTES > writer->max_size / 3)
        first++;
    if (!first)
        return true;
    uint64_t dropped = writer->segment_starts.items[first] - FILE_HEADER_BYTES;
    char *target = realpath(writer->path, NULL);
    if (!target)
        return false;
    char *temporary = format_string("%s.XXXXXX", target);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd >= 0)
        flock(fd, LOCK_EX | LOCK_NB); /* like the old file, against a second recorder */
    struct stat old;
    bool done = fd >= 0 && !fstat(writer->fd, &old) && !fchmod(fd, old.st_mode & 0777) && write_header(fd) &&
                copy_tail(writer, dropped + FILE_HEADER_BYTES, fd) && !fdatasync(fd) && !rename(temporary, target);
    int cause = errno;
    if (done) {
        close(writer->fd);
        writer->fd = fd;
        writer->size -= dropped;
        writer->dropped_bytes += dropped;
        ARRAY_REMOVE(writer->segment_starts, 0, first);
        ARRAY_EACH (start, writer->segment_starts)
            *start -= dropped;
    } else if (fd >= 0) {
        unlink(temporary);
        close(fd);
    }
    free(temporary);
    free(target);
    errno = cause;
    return done;
}

bool file_writer_add_chunk(struct file_writer *writer, uint32_t segment, const uint8_t *bytes, size_t size,
                           struct error *error) {
    if (writer->failed)
        return true;
    size_t room = ZSTD_compressBound(size);
    ARRAY_RESERVE(writer->packed, CHUNK_HEADER_BYTES + room);
    uint8_t *chunk = writer->packed.items;
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
                           size < USUAL_CHUNK_BYTES ? USUAL_LEVEL : FLOOD_LEVEL);
    size_t packed_size = ZSTD_compress2(writer->compressor, chunk + CHUNK_HEADER_BYTES, room, bytes, size);
    if (ZSTD_isError(packed_size))
        out_of_memory();                      /* with this much room, nothing else can go wrong */
    memcpy(chunk, CHUNK_MARKER, MAGIC_BYTES); // NOLINT(bugprone-not-null-terminated-result)
    put_u32(chunk + MAGIC_BYTES, (uint32_t)packed_size);
    put_u32(chunk + MAGIC_BYTES + 4, segment);
    put_u32(chunk + MAGIC_BYTES + 8, chunk_check((uint32_t)packed_size, segment));
    size_t chunk_size = CHUNK_HEADER_BYTES + packed_size;

    if (writer->max_size && writer->size + chunk_size > writer->max_size / 3 * 2 && !drop_old_segments(writer))
        return give_up(writer, error);
    if (segment != writer->segment) {
        writer->segment = segment;
        if (!writer->max_size)
            writer->segment_starts.count = 0;
        ARRAY_PUSH(writer->segment_starts, writer->size);
    }
    if (!write_all(writer->fd, chunk, chunk_size))
        return give_up(writer, error);
    writer->size += chunk_size;
    return true;
}

uint64_t file_writer_total_bytes(const struct file_writer *writer) {
    return writer->size + writer->dropped_bytes;
}

static uint64_t share_of_limit(const struct file_writer *writer, uint64_t divisor, uint64_t most) {
    return writer->max_size && writer->max_size / divisor < most ? writer->max_size / divisor : most;
}

size_t file_writer_chunk_size(const struct file_writer *writer) {
    return (size_t)share_of_limit(writer, 16, USUAL_CHUNK_BYTES);
}

bool file_writer_drops_segments(const struct file_writer *writer) {
    return writer->max_size;
}

bool file_writer_wants_segment(const struct file_writer *writer) {
    return !writer->failed &&
           writer->size - ARRAY_LAST(writer->segment_starts) >= share_of_limit(writer, 8, USUAL_SEGMENT_BYTES);
}

bool file_writer_close(struct file_writer *writer, struct error *error) {
    bool closed =
        !close(writer->fd) || writer->failed || fail(error, "cannot write %s: %s", writer->path, strerror(errno));
    ZSTD_freeCCtx(writer->compressor);
    ARRAY_FREE(writer->segment_starts);
    ARRAY_FREE(writer->packed);
    free(writer->path);
    free(writer);
    return closed;
}
