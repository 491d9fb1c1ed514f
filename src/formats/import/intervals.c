#include "formats/import/intervals.h"

#include "base/units.h"
#include "formats/import/fates.h"

/* Frame generation can be switched on and off in a run, so it is looked for anew in each block of rows. */
enum { BLOCK_ROWS = 64, LEAST_ROWS_TO_TELL = 16 };

void intervals_anchor(struct log_stream *stream, int64_t clock_ns, int64_t interval_ns) {
    if (!stream->presents && !stream->block.count)
        stream->time_ns = max_ns(clock_ns - max_ns(interval_ns, 0), 0);
}

/* A driver that generates frames presents two or more at once, and then spaces them out on the display. */
static bool has_generated_frames(const struct interval_row *rows, size_t count) {
    size_t displayed = 0;
    size_t bunched = 0;
    bool is_said = false;
    for (const struct interval_row *row = rows; row < rows + count; row++) {
        displayed += row->displayed_ns > 0;
        bunched += row->interval_ns >= 0 && row->interval_ns < row->displayed_ns / 3;
        is_said |= row->generated;
    }
    if (is_said)
        return displayed > 0;
    /* A program that outruns its display has short intervals too, but then many of its frames are never shown. */
    return count >= LEAST_ROWS_TO_TELL && 10 * displayed >= 9 * count && 3 * bunched >= count;
}

static void pass_on(struct import *import, struct log_stream *stream, size_t count) {
    bool by_display = has_generated_frames(stream->block.items, stream->block.count);
    struct entry entry = {.present.present = {.time_ns = stream->time_ns, .hold = 1, .moving = true}};
    struct present *present = &entry.present.present;
    for (size_t index = 0; index < count; index++) {
        const struct interval_row *row = &stream->block.items[index];
        if (by_display && !row->displayed_ns) {
            if (stream->has_shown)
                fates_add(import, stream, row, stream->time_ns, by_display);
            continue;
        }
        int64_t interval_ns = by_display ? row->displayed_ns : row->interval_ns;
        if (interval_ns < 0 || interval_ns > TIME_MAX - stream->time_ns) {
            import_skip(import, row->line, interval_ns < 0 ? "has no frame time" : "has an impossible frame time");
            continue;
        }
        if (!stream->presents)
            import_present(import, stream, &entry);
        present->time_ns += interval_ns;
        present->wait_ns = row->wait_ns;
        if (row->gpu_ns && !row->generated)
            import->on_entry(import->context, &(struct entry){ENTRY_GPU_FRAME, present->time_ns, .gpu_frame = {
                                                                  stream->id,
                                                                  min_ns(row->gpu_ns, TIME_MAX)
                                                              }});
        import_present(import, stream, &entry);
        /* A tool that does not follow pictures to the screen may write every one as dropped. */
        if (stream->has_shown)
            fates_add(import, stream, row, present->time_ns, by_display);
        import->summary->displayed_frames += by_display;
    }
    ARRAY_REMOVE(stream->block, 0, count);
}

void intervals_add(struct import *import, struct log_stream *stream, const struct interval_row *row) {
    ARRAY_PUSH(stream->block, *row);
    stream->has_shown |= row->fate.kind == FATE_SHOWN;
    /* Some stay behind, so that the last block is never too short to tell by. */
    if (stream->block.count == BLOCK_ROWS + LEAST_ROWS_TO_TELL)
        pass_on(import, stream, BLOCK_ROWS);
}

void intervals_finish(struct import *import) {
    ARRAY_EACH (stream, import->streams)
        if ((*stream)->block.count)
            pass_on(import, *stream, (*stream)->block.count);
}
