/* FRAPS's frametimes file: one row a present, with its number and the time since the capture began. */
#include "base/units.h"
#include "formats/import/formats.h"

void read_fraps(struct table *table) {
    struct import *import = table->import;
    struct entry entry = {.present.present = {.hold = 1, .moving = true}};
    struct log_stream *stream = NULL;
    int64_t last_number = 0;
    while (table_next_row(table)) {
        int64_t number, time_ns;
        if (table_number(table, COLUMN_FRAME_NUMBER, (struct number_style){0, true}, &number) != NUMBER_READ ||
            table_number(table, COLUMN_FRAPS_TIME, (struct number_style){FROM_MILLISECONDS, false}, &time_ns) !=
                NUMBER_READ ||
            number > UINT32_MAX) {
            table_skip_row(table, "has no frame number or no time");
            continue;
        }
        if (!stream) {
            stream = import_stream(import, 0, (struct span){"", 0}, table->text->line);
        } else if (number > last_number && time_ns >= stream->time_ns) {
            /* Missing rows count as lost presents, or the interval across them would pass for a late frame. */
            stream->presents += (uint64_t)(number - last_number - 1);
        } else if (table->unended) {
            table_skip_row(table, "is cut off");
            continue;
        } else {
            import_fail(import, table->text->line,
                        "Frame or Time (ms) does not go up; a FRAPS log holds one capture, and times each frame from "
                        "the start of it");
            return;
        }
        last_number = number;
        entry.present.present.time_ns = time_ns;
        import_present(import, stream, &entry);
    }
}
