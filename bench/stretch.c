/* Makes a long recording by playing the entries of a short one over and over:   bench_stretch FROM TO SECONDS */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "formats/recording/encoder.h"
#include "formats/recording/file_reader.h"
#include "formats/recording/file_writer.h"

struct stretcher {
    struct encoder encoder;
    struct file_writer *file;
    int64_t shift_ns;
    int64_t first_present_ns, last_present_ns;
    bool is_first, is_last;
};

static void flush(struct stretcher *stretcher) {
    struct error error;
    byte_array *chunk = &stretcher->encoder.chunk;
    if (chunk->count && !file_writer_add_chunk(stretcher->file, 0, chunk->items, chunk->count, &error)) {
        say("%s", error.text);
        exit(2);
    }
    encoder_next_chunk(&stretcher->encoder);
}

static bool is_an_ending(enum entry_type type) {
    return type == ENTRY_END || type == ENTRY_PROCESS_END || type == ENTRY_STREAM_END || type == ENTRY_THREAD_END;
}

static void copy_entry(void *context, const struct entry *original) {
    struct stretcher *stretcher = context;
    struct entry entry = *original;
    if (entry.type == ENTRY_PRESENT) {
        bool opens = !stretcher->first_present_ns || entry.time_ns == stretcher->first_present_ns;
        stretcher->first_present_ns = opens ? entry.time_ns : stretcher->first_present_ns;
        stretcher->last_present_ns = entry.time_ns;
        entry.present.number = opens && stretcher->is_first;
        if (opens && !stretcher->is_first)
            return; /* the last of the round before stands in its place */
    }
    if (entry.type == ENTRY_TOTALS || entry.type == ENTRY_DISTRIBUTION ||
        (is_an_ending(entry.type) && !stretcher->is_last))
        return;
    entry.time_ns += stretcher->shift_ns;
    if (entry.type == ENTRY_EVENT)
        entry.event.start_ns += stretcher->shift_ns;
    if (entry.type == ENTRY_KEPT)
        entry.kept_from_ns += stretcher->shift_ns;
    encoder_add(&stretcher->encoder, &entry);
    if (entry.type == ENTRY_SETTLED)
        flush(stretcher);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    struct error error;
    struct stretcher stretcher = {.is_first = true};
    stretcher.file = file_writer_new(open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0600), argv[2], 0, &error);
    bool going = stretcher.file;
    while (going && !stretcher.is_last) {
        struct source source;
        stretcher.is_last = stretcher.shift_ns + stretcher.last_present_ns - stretcher.first_present_ns >=
                            strtol(argv[3], NULL, 10) * SECOND;
        going = source_open(&source, argv[1], &error);
        if (going) {
            going = read_recording(&source, &stretcher.encoder.catalog, copy_entry, &stretcher, &error);
            source_close(&source);
        }
        going = going && (stretcher.last_present_ns > stretcher.first_present_ns || fail(&error, "it has no frames"));
        stretcher.shift_ns += stretcher.last_present_ns - stretcher.first_present_ns;
        stretcher.is_first = false;
    }
    if (going)
        flush(&stretcher);
    if (going && file_writer_close(stretcher.file, &error))
        return 0;
    say("%s", error.text);
    return 2;
}
