/* Tells a log's format, its separator and its columns from its header line. */
#pragma once

#include "formats/import/cells.h"

enum column {
    /* judder's own */
    COLUMN_TIME,
    COLUMN_BLIT,
    COLUMN_WAIT,
    COLUMN_HOLD,
    COLUMN_MOVING,
    COLUMN_OPS,
    COLUMN_STREAM,
    COLUMN_STREAM_ID,
    COLUMN_SOURCE,
    COLUMN_REFRESH,
    COLUMN_IDLE,
    COLUMN_LOST,
    COLUMN_DROPPED,
    COLUMN_DUE,
    COLUMN_PERIOD,
    COLUMN_WAKE,
    COLUMN_WORK,
    COLUMN_BUDGET,
    COLUMN_CYCLE_FLAGS,
    /* MangoHud's. PresentMon 2 has a FrameTime too. */
    COLUMN_FPS,
    COLUMN_FRAME_TIME,
    COLUMN_ELAPSED,
    /* PresentMon's */
    COLUMN_APPLICATION,
    COLUMN_PROCESS,
    COLUMN_SWAP_CHAIN,
    COLUMN_BETWEEN_PRESENTS,
    COLUMN_BETWEEN_STARTS,
    COLUMN_BETWEEN_DISPLAYS,
    COLUMN_DISPLAYED_TIME,
    COLUMN_IN_PRESENT,
    COLUMN_CPU_BUSY,
    COLUMN_CPU_WAIT,
    COLUMN_FRAME_TYPE,
    COLUMN_SYNC_INTERVAL,
    COLUMN_SECONDS,
    COLUMN_MILLISECONDS,
    COLUMN_CPU_START,
    /* FRAPS's */
    COLUMN_FRAME_NUMBER,
    COLUMN_FRAPS_TIME,
    /* PresentMon's about the screen and the GPU, without which a row is still a frame */
    COLUMN_DROPPED_FLAG,
    COLUMN_UNTIL_DISPLAYED,
    COLUMN_DISPLAY_LATENCY,
    COLUMN_UNTIL_RENDERED,
    COLUMN_RENDER_LATENCY,
    COLUMN_GPU_LATENCY,
    COLUMN_GPU_TIME,
    COLUMN_GPU_ACTIVE,
    COLUMN_GPU_BUSY,
    COLUMN_MS_GPU_BUSY,
    COLUMNS,
};

enum { FIRST_OPTIONAL_COLUMN = COLUMN_DROPPED_FLAG };

enum family { FAMILY_JUDDER, FAMILY_MANGOHUD, FAMILY_PRESENTMON, FAMILY_FRAPS };

struct header {
    enum family family;
    const char *format;
    char separator; /* as split_cells takes it */
    size_t cell_count;
    size_t places[COLUMNS]; /* ROW_MAX_CELLS for a column that is absent */
    enum column repeated;   /* one that stands twice, or COLUMNS */
};

enum header_match { HEADER_NONE, HEADER_NO_UNIT, HEADER_FOUND };

extern const char *const COLUMN_NAMES[COLUMNS];

/* `cells` is scratch. HEADER_NO_UNIT is a frame time with nothing beside it to tell whose it is. */
enum header_match match_header(struct span line, struct cells *cells, struct header *header);

static inline bool header_has(const struct header *header, enum column column) {
    return header->places[column] < ROW_MAX_CELLS;
}
