#include "recorder/retain/results.h"

#include <judder.h>
#include <unistd.h>

#include "analysis/profile/calls.h"
#include "base/memory.h"
#include "wire/profile.h"

/* The text of the rows. Each name and file is there once. */
struct text {
    struct map offsets; /* 1 + the offset, by pointer */
    ARRAY(char) bytes;
};

static uint32_t offset_of(struct text *text, const char *string) {
    if (!map_get(&text->offsets, (uintptr_t)string)) {
        size_t size = strlen(string) + 1;
        map_put(&text->offsets, (uintptr_t)string, text->bytes.count + 1);
        ARRAY_RESERVE(text->bytes, text->bytes.count + size);
        memcpy(text->bytes.items + text->bytes.count, string, size);
        text->bytes.count += size;
    }
    return (uint32_t)map_get(&text->offsets, (uintptr_t)string) - 1;
}

static struct jd_result_row row_of(const struct profile_function *function, struct text *text) {
    const struct location *location = function->location;
    return (struct jd_result_row){offset_of(text, function->name),
                                  offset_of(text, location ? function_file(location) : ""),
                                  location ? function_line(location) : 0,
                                  function->counted                                      ? JD_CALLS_COUNTED
                                  : function->uncounted_reason == UNCOUNTED_BEFORE_START ? JD_CALLS_BEFORE_START
                                                                                         : JD_CALLS_NOT_INSTRUMENTED,
                                  function->self.ns,
                                  function->total.ns,
                                  function->self.samples,
                                  function->calls};
}

static bool write_at(int fd, const void *bytes, size_t size, size_t offset) {
    return pwrite(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

void results_write(const struct results *results, const struct request *request) {
    struct jd_results *answer = allocate(sizeof *answer + results->rows.count * sizeof *answer->rows);
    struct text text = {0};
    size_t text_size = offset_of(&text, "") + 1;
    uint32_t count = 0;
    for (; count < results->rows.count; count++) {
        answer->rows[count] = row_of(&results->rows.items[count], &text);
        if (sizeof *answer + (count + 1) * sizeof *answer->rows + text.bytes.count > request->room)
            break;
        text_size = text.bytes.count;
    }
    uint32_t text_offset = (uint32_t)(sizeof *answer + count * sizeof *answer->rows);
    for (struct jd_result_row *row = answer->rows; row < answer->rows + count; row++) {
        row->name += text_offset;
        row->file += text_offset;
    }
    *answer = (struct jd_results){.size = text_offset + (uint32_t)text_size,
                                  .row_count = count,
                                  .rows_left_out = (uint32_t)results->rows.count - count,
                                  .wall_ns = results->wall_ns,
                                  .cpu_ns = results->all.ns,
                                  .counting_ns = results->counting.ns,
                                  .samples = results->all.samples + results->counting.samples,
                                  .calls_lost = results->calls_lost};
    /* Through the file, so that a full /dev/shm is an error and not a signal. The ticket goes last. */
    if (!write_at(request->fd, answer, text_offset, request->offset) ||
        !write_at(request->fd, text.bytes.items, text_size, request->offset + text_offset))
        write_at(request->fd, &(struct jd_results){0}, sizeof *answer, request->offset);
    write_at(request->fd, &request->number, sizeof request->number, request->offset);
    close(request->fd);
    map_free(&text.offsets);
    ARRAY_FREE(text.bytes);
    free(answer);
}
