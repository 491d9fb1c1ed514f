/* Any bytes as a CRIT file: it is refused in one line, or every frame's parts sum to its interval. */
#include "analysis/analysis.h"
#include "formats/import/crit.h"

static void require(bool condition) {
    if (!condition)
        abort();
}

static void add_interval(void *total_ns, const struct stream_report *stream, const struct frame *frame) {
    (void)stream;
    *(int64_t *)total_ns += frame_interval_ns(frame);
}

static void check_sums(const struct stream_report *stream, int64_t total_ns) {
    require(stream->path.frames == stream->totals.frames && stream->path.total_ns == total_ns);
    ARRAY_EACH (total, stream->path.totals) {
        require(total->ns > 0 && total->thread < stream->path.threads.count);
        total_ns -= total->ns;
    }
    require(!total_ns);
    ARRAY_EACH (hitch, stream->hitches) {
        int64_t left_ns = hitch->end_ns - hitch->start_ns;
        for (size_t index = 0; index < hitch->part_count; index++)
            left_ns -= hitch->parts[index].ns;
        require(!left_ns);
    }
}

static void read_bytes(const uint8_t *bytes, size_t size) {
    int64_t total_ns = 0;
    struct analysis *analysis = analysis_new(
        &(struct analysis_options){.path.range = {1, UINT64_MAX}, .on_frame = add_interval, .context = &total_ns});
    struct source source;
    struct error error = {""};
    source_from_bytes(&source, "input", bytes, size);
    if (is_crit(&source)) {
        if (read_crit(&source, analysis_catalog(analysis), analysis_add, analysis, &error))
            check_sums(analysis_finish(analysis)->streams.items[0], total_ns);
        else
            require(error.text[0] && !strchr(error.text, '\n'));
    }
    source_close(&source);
    analysis_free(analysis);
}

/* Few mutations leave the count of events right, so each input is read again with that mended. */
static void read_mended(const uint8_t *bytes, size_t size) {
    enum { HEADER_BYTES = 12, THREAD_BYTES = 16, EVENT_BYTES = 32 };
    size_t events_start = size < HEADER_BYTES ? SIZE_MAX : HEADER_BYTES + (size_t)bytes[4] * THREAD_BYTES;
    if (events_start > size)
        return;
    size_t events = (size - events_start) / EVENT_BYTES;
    uint8_t *mended = malloc(size);
    require(mended);
    memcpy(mended, bytes, size);
    for (size_t index = 0; index < 4; index++)
        mended[8 + index] = (uint8_t)(events >> 8 * index);
    if (memcmp(mended, bytes, HEADER_BYTES) != 0 || events_start + events * EVENT_BYTES != size)
        read_bytes(mended, events_start + events * EVENT_BYTES);
    free(mended);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    read_bytes(bytes, size);
    read_mended(bytes, size);
    return 0;
}
