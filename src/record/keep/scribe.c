#include "record/keep/scribe.h"

/* A segment also ends when its names and stacks take this much memory. */
enum { SEGMENT_CATALOG_BYTES = 3 << 20 };

void scribe_start(struct scribe *scribe, struct file_writer *file, struct analysis *analysis) {
    scribe->file = file;
    scribe->chunk_bytes = file_writer_chunk_size(file);
    scribe->decoder = (struct decoder){analysis_catalog(analysis), analysis_add, analysis, .without_traces = true};
}

void scribe_flush(struct scribe *scribe) {
    const byte_array *chunk = &scribe->encoder.chunk;
    if (!chunk->count)
        return;
    if (!file_writer_add_chunk(scribe->file, scribe->segment, chunk->items, chunk->count, &scribe->failure))
        say("%s; the recording ends here, and the program runs on", scribe->failure.text);
    decoder_add_chunk(&scribe->decoder, scribe->segment, chunk->items, chunk->count);
    encoder_next_chunk(&scribe->encoder);
    scribe->chunks++;
}

void scribe_write(struct scribe *scribe, const struct entry *entry, const struct raw_stack *stack) {
    if (stack) {
        struct entry named = *entry;
        *(entry->type == ENTRY_THREAD ? &named.thread.routine : &named.event.stack) =
            namer_name(&scribe->namer, &scribe->encoder.catalog, stack);
        encoder_add(&scribe->encoder, &named);
    } else {
        encoder_add(&scribe->encoder, entry);
    }
    if (scribe->encoder.chunk.count >= scribe->chunk_bytes)
        scribe_flush(scribe);
}

void scribe_write_line(struct scribe *scribe, const struct series *series, const struct held_line *line) {
    struct entry entry;
    unpack_line(series, line, &entry);
    encoder_add(&scribe->encoder, &entry);
    if (scribe->encoder.chunk.count >= scribe->chunk_bytes) {
        scribe_flush(scribe);
        scribe_turn_page(scribe);
    }
}

bool scribe_turn_page(struct scribe *scribe) {
    if (!file_writer_wants_segment(scribe->file) && catalog_bytes(&scribe->encoder.catalog) < SEGMENT_CATALOG_BYTES)
        return false;
    scribe_flush(scribe);
    encoder_free(&scribe->encoder);
    namer_forget(&scribe->namer);
    scribe->segment++;
    scribe->open_segment(scribe->context);
    return true;
}

void scribe_free(struct scribe *scribe) {
    namer_free(&scribe->namer);
    encoder_free(&scribe->encoder);
    decoder_free(&scribe->decoder);
}
