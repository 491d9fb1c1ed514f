#include "recorder/retain/chunk_writer.h"

/* A segment also ends when its names and stacks take this much memory. */
enum { SEGMENT_CATALOG_BYTES = 3 << 20 };

void chunk_writer_start(struct chunk_writer *writer, struct file_writer *file, struct analysis *analysis) {
    writer->file = file;
    writer->chunk_bytes = file_writer_chunk_size(file);
    writer->decoder = (struct decoder){analysis_catalog(analysis), analysis_add, analysis, .without_traces = true};
}

void chunk_writer_flush(struct chunk_writer *writer) {
    const byte_array *chunk = &writer->encoder.chunk;
    if (!chunk->count)
        return;
    if (!file_writer_add_chunk(writer->file, writer->segment, chunk->items, chunk->count, &writer->failure))
        say("%s; the recording ends here, and the program runs on", writer->failure.text);
    decoder_add_chunk(&writer->decoder, writer->segment, chunk->items, chunk->count);
    encoder_next_chunk(&writer->encoder);
    writer->chunks++;
}

void chunk_writer_write(struct chunk_writer *writer, const struct entry *entry, const struct raw_stack *stack) {
    if (stack) {
        struct entry named = *entry;
        *(entry->type == ENTRY_THREAD ? &named.thread.routine : &named.event.stack) =
            stack_symbolizer_name(&writer->stack_symbolizer, &writer->encoder.catalog, stack);
        encoder_add(&writer->encoder, &named);
    } else {
        encoder_add(&writer->encoder, entry);
    }
    if (writer->encoder.chunk.count >= writer->chunk_bytes)
        chunk_writer_flush(writer);
}

void chunk_writer_write_line(struct chunk_writer *writer, const struct series *series, const struct held_line *line) {
    struct entry entry;
    unpack_line(series, line, &entry);
    encoder_add(&writer->encoder, &entry);
    if (writer->encoder.chunk.count >= writer->chunk_bytes) {
        chunk_writer_flush(writer);
        chunk_writer_rotate_segment(writer);
    }
}

bool chunk_writer_rotate_segment(struct chunk_writer *writer) {
    if (!file_writer_wants_segment(writer->file) && catalog_bytes(&writer->encoder.catalog) < SEGMENT_CATALOG_BYTES)
        return false;
    chunk_writer_flush(writer);
    encoder_free(&writer->encoder);
    stack_symbolizer_forget(&writer->stack_symbolizer);
    writer->segment++;
    writer->open_segment(writer->context);
    return true;
}

void chunk_writer_free(struct chunk_writer *writer) {
    stack_symbolizer_free(&writer->stack_symbolizer);
    encoder_free(&writer->encoder);
    decoder_free(&writer->decoder);
}
