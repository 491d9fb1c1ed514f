#include "formats/import/header.h"

#include <ctype.h>

#include "base/array.h"

const char *const COLUMN_NAMES[COLUMNS] = {
    [COLUMN_TIME] = "time_s",
    [COLUMN_BLIT] = "blit_ms",
    [COLUMN_WAIT] = "wait_ms",
    [COLUMN_HOLD] = "hold",
    [COLUMN_MOVING] = "moving",
    [COLUMN_OPS] = "ops",
    [COLUMN_STREAM] = "stream",
    [COLUMN_STREAM_ID] = "stream_id",
    [COLUMN_SOURCE] = "source",
    [COLUMN_REFRESH] = "refresh_hz",
    [COLUMN_IDLE] = "awaited_input",
    [COLUMN_LOST] = "lost_frames",
    [COLUMN_DROPPED] = "dropped_frames",
    [COLUMN_DUE] = "due_s",
    [COLUMN_PERIOD] = "period_ms",
    [COLUMN_WAKE] = "wake_ms",
    [COLUMN_WORK] = "work_ms",
    [COLUMN_BUDGET] = "budget_ms",
    [COLUMN_CYCLE_FLAGS] = "cycle_flags",
    [COLUMN_FPS] = "fps",
    [COLUMN_FRAME_TIME] = "frametime",
    [COLUMN_ELAPSED] = "elapsed",
    [COLUMN_APPLICATION] = "Application",
    [COLUMN_PROCESS] = "ProcessID",
    [COLUMN_SWAP_CHAIN] = "SwapChainAddress",
    [COLUMN_BETWEEN_PRESENTS] = "MsBetweenPresents",
    [COLUMN_BETWEEN_STARTS] = "MsBetweenAppStart",
    [COLUMN_BETWEEN_DISPLAYS] = "MsBetweenDisplayChange",
    [COLUMN_DISPLAYED_TIME] = "DisplayedTime",
    [COLUMN_IN_PRESENT] = "MsInPresentAPI",
    [COLUMN_CPU_BUSY] = "CPUBusy",
    [COLUMN_CPU_WAIT] = "CPUWait",
    [COLUMN_FRAME_TYPE] = "FrameType",
    [COLUMN_SYNC_INTERVAL] = "SyncInterval",
    [COLUMN_SECONDS] = "TimeInSeconds",
    [COLUMN_MILLISECONDS] = "TimeInMs",
    [COLUMN_CPU_START] = "CPUStartTime",
    [COLUMN_FRAME_NUMBER] = "Frame",
    [COLUMN_FRAPS_TIME] = "Time_ms",
    [COLUMN_DROPPED_FLAG] = "Dropped",
    [COLUMN_UNTIL_DISPLAYED] = "MsUntilDisplayed",
    [COLUMN_DISPLAY_LATENCY] = "DisplayLatency",
    [COLUMN_UNTIL_RENDERED] = "MsUntilRenderComplete",
    [COLUMN_RENDER_LATENCY] = "MsRenderPresentLatency",
    [COLUMN_GPU_LATENCY] = "GPULatency",
    [COLUMN_GPU_TIME] = "GPUTime",
    [COLUMN_GPU_ACTIVE] = "MsGPUActive",
    [COLUMN_GPU_BUSY] = "GPUBusy",
    [COLUMN_MS_GPU_BUSY] = "MsGPUBusy",
};

/* Whatever its case, and whether its words are joined by underscores, spaces or brackets. */
static bool names_column(struct span cell, enum column column) {
    /* Without its underscore, time_s is a word that says nothing of a unit. */
    if (span_is(cell, "times"))
        return false;
    const char *name = COLUMN_NAMES[column];
    for (size_t index = 0; index < cell.length; index++) {
        unsigned char character = (unsigned char)cell.text[index];
        if (!isalnum(character))
            continue;
        name += *name == '_';
        if (tolower(character) != tolower((unsigned char)*name++))
            return false;
    }
    return !*name;
}

static void place_columns(const struct cells *cells, struct header *header) {
    header->cell_count = cells->count;
    header->repeated = COLUMNS;
    while (header->cell_count && !cells->items[header->cell_count - 1].length)
        header->cell_count--;
    for (enum column column = 0; column < COLUMNS; column++) {
        header->places[column] = ROW_MAX_CELLS;
        for (size_t place = 0; place < header->cell_count; place++) {
            if (!names_column(cells->items[place], column))
                continue;
            if (header_has(header, column) && (int)column < FIRST_OPTIONAL_COLUMN)
                header->repeated = column;
            header->places[column] = place;
        }
    }
}

static bool has_cell(const struct cells *cells, const char *name) {
    for (size_t place = 0; place < cells->count; place++)
        if (span_is(cells->items[place], name))
            return true;
    return false;
}

/* The tools that are built on PresentMon show by the columns that they add. */
static const char *presentmon_format(const struct cells *cells, const struct header *header) {
    if (has_cell(cells, "Resolution") && has_cell(cells, "GPU") && has_cell(cells, "CPU"))
        return "FrameView";
    if (has_cell(cells, "Motherboard"))
        return "OCAT";
    return has_cell(cells, "PresentRuntime") || !header_has(header, COLUMN_BETWEEN_PRESENTS) ? "PresentMon 2"
                                                                                             : "PresentMon 1";
}

static enum header_match identify(const struct cells *cells, struct header *header) {
    bool has_frame_time = header_has(header, COLUMN_FRAME_TIME);
    bool has_process = header_has(header, COLUMN_APPLICATION) || header_has(header, COLUMN_PROCESS) ||
                       header_has(header, COLUMN_SWAP_CHAIN);
    if (header_has(header, COLUMN_TIME)) {
        header->family = FAMILY_JUDDER;
        header->format = "judder";
    } else if (header_has(header, COLUMN_BETWEEN_PRESENTS) || header_has(header, COLUMN_BETWEEN_STARTS) ||
               (has_frame_time && has_process) ||
               (header_has(header, COLUMN_CPU_BUSY) && header_has(header, COLUMN_CPU_WAIT))) {
        header->family = FAMILY_PRESENTMON;
        header->format = presentmon_format(cells, header);
    } else if (has_frame_time && header_has(header, COLUMN_FPS)) {
        header->family = FAMILY_MANGOHUD;
        header->format = "MangoHud";
    } else if (header_has(header, COLUMN_FRAME_NUMBER) && header_has(header, COLUMN_FRAPS_TIME)) {
        header->family = FAMILY_FRAPS;
        header->format = "FRAPS";
    } else {
        return has_frame_time ? HEADER_NO_UNIT : HEADER_NONE;
    }
    return HEADER_FOUND;
}

static size_t known_columns(const struct header *header) {
    size_t count = 0;
    for (enum column column = 0; column < COLUMNS; column++)
        count += header_has(header, column);
    return count;
}

enum header_match match_header(struct span line, struct cells *cells, struct header *header) {
    static const char SEPARATORS[] = {',', ';', '\t', '|', ' ', '\0'};
    enum header_match best = HEADER_NONE;
    for (size_t index = 0; index < COUNT_OF(SEPARATORS); index++) {
        struct header tried = {.separator = SEPARATORS[index]};
        split_cells(line, tried.separator, cells);
        if (tried.separator && cells->count == 1)
            continue;
        place_columns(cells, &tried);
        /* A title may mention a column among its words. */
        if (tried.separator == ' ' && 2 * known_columns(&tried) <= tried.cell_count && known_columns(&tried) < 3)
            continue;
        enum header_match match = identify(cells, &tried);
        if (match > best) {
            best = match;
            *header = tried;
        }
    }
    return best;
}
