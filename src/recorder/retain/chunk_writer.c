#include "recorder/retain/chunk_writer.h"

/* A segment also ends when its names and stacks take this much memory. */
enum { SEGMENT_CATALOG_BYTES = 3 << 20 };

void chunk_writer_start(struct chunk_writer *chunk_writer, struct file_writer *file, struct analysis *analysis) {
    chunk_writer->file = file;
    chunk_writer->chunk_bytes = file_writer_chunk_size(file);
    chunk_writer->decoder =
        (struct decoder){analysis_catalog(analysis), analysis_add, analysis, .without_traces = true};
}

void chunk_writer_flush(struct chunk_writer *chunk_writer) {
    const byte_array *chunk = &chunk_writer->encoder.chunk;
    if (!chunk->count)
        return;
    if (!file_writer_add_chunk(chunk_writer->file, chunk_writer->segment, chunk->items, chunk->count,
                               &chunk_writer->failure))
        say("%s; the recording ends here, and the program runs on", chunk_writer->failure.text);
    decoder_add_chunk(&chunk_writer->decoder, chunk_writer->segment, chunk->items, chunk->count);
    encoder_next_chunk(&chunk_writer->encoder);
    chunk_writer->chunks++;
}

void chunk_writer_write(struct chunk_writer *chunk_writer, const struct entry *entry, const struct raw_stack *stack) {
    if (stack) {
        struct entry named = *entry;
        *(entry->type == ENTRY_THREAD ? &named.thread.routine : &named.event.stack) =
            stack_symbolizer_name(&chunk_writer->stack_symbolizer, &chunk_writer->encoder.catalog, stack);
        encoder_add(&chunk_writer->encoder, &named);
    } else {
        encoder_add(&chunk_writer->encoder, entry);
    }
    if (chunk_writer->encoder.chunk.count >= chunk_writer->chunk_bytes)
        chunk_writer_flush(chunk_writer);
}

void chunk_writer_write_line(struct chunk_writer *chunk_writer, const struct series *series,
                             const struct held_line *line) {
    struct entry entry;
    unpack_line(series, line, &entry);
    encoder_add(&chunk_writer->encoder, &entry);
    if (chunk_writer->encoder.chunk.count >= chunk_writer->chunk_bytes) {
        chunk_writer_flush(chunk_writer);
        chunk_writer_turn_page(chunk_writer);
    }
}

bool chunk_writer_turn_page(struct chunk_writer *chunk_writer) {
    if (!file_writer_wants_segment(chunk_writer->file) &&
        catalog_bytes(&chunk_writer->encoder.catalog) < SEGMENT_CATALOG_BYTES)
        return false;
    chunk_writer_flush(chunk_writer);
    encoder_free(&chunk_writer->encoder);
    stack_symbolizer_forget(&chunk_writer->stack_symbolizer);
    chunk_writer->segment++;
    chunk_writer->open_segment(chunk_writer->context);
    return true;
}

void chunk_writer_free(struct chunk_writer *chunk_writer) {
    stack_symbolizer_free(&chunk_writer->stack_symbolizer);
    encoder_free(&chunk_writer->encoder);
    decoder_free(&chunk_writer->decoder);
}
