/* Plays made-up runs through the retention thread, and reads the file back. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "testing.h"

#include "base/memory.h"
#include "base/units.h"
#include "formats/recording/file_reader.h"
#include "formats/recording/format.h"
#include "recorder/retain/retention.h"

enum { FRAMES_IN_BATCH = 10, LATE_EVERY = 97, WINDOW_PRESENTS = 40 };

static const int64_t PERIOD_NS = 10 * MILLISECOND;

struct script {
    uint64_t presents;
    uint64_t zones_in_frame;
    uint64_t max_size;
    bool keep_all;
    uint32_t windows; /* streams that come and go, one a batch, each with a drop at either end */
    uint64_t (*second_window)(uint64_t number); /* the frames from its present `number` to its next */
    bool always_late;
    bool brief;       /* the zones last a microsecond */
    int64_t delay_ns; /* of the collector, between taking a batch's time and reading the rings */
};

struct take {
    char path[32];
    struct totals live;
    uint64_t largest_size, events_written;
};

static void note_size(struct take *take) {
    struct stat file;
    assert_int_equal(stat(take->path, &file), 0);
    take->largest_size = (uint64_t)max_ns((int64_t)take->largest_size, file.st_size);
}

static void add_present(struct batch *batch, uint32_t stream, uint64_t number) {
    struct present present = {.time_ns = batch->time_ns, .hold = 1, .thread = 1, .moving = true};
    batch_add(batch, &(struct entry){ENTRY_PRESENT, batch->time_ns, .present = {stream, number, present}}, NULL);
}

static void add_frame(struct batch *batch, const struct script *script, uint64_t number, uint64_t *seed) {
    int64_t start_ns = batch->time_ns;
    batch->time_ns += PERIOD_NS * (number % LATE_EVERY && !script->always_late ? 1 : 3);
    for (uint64_t zone = 0; zone < script->zones_in_frame; zone++) {
        int64_t end_ns = random_between(seed, start_ns, batch->time_ns);
        int64_t from_ns = script->brief ? end_ns - 1000 : start_ns;
        batch_add_event(batch, &(struct event){from_ns, end_ns, 1, 1, EVENT_ZONE, .text = "work"}, NULL);
    }
    add_present(batch, 1, number);
}

static void add_window(struct batch *batch, uint32_t id, uint64_t *seed) {
    int64_t time_ns = batch->time_ns - SECOND / 2;
    batch_add(batch, &(struct entry){ENTRY_STREAM, time_ns, .stream = {.id = id, .process = 1}}, NULL);
    for (uint64_t number = 1; number <= 1 + id % WINDOW_PRESENTS; number++) {
        time_ns += random_between(seed, MILLISECOND, 10 * MILLISECOND);
        struct present present = {
            time_ns,       random_between(seed, 0, MILLISECOND), .hold = 1, .thread = 1, .dropped = number == 1,
            .moving = true};
        batch_add(batch, &(struct entry){ENTRY_PRESENT, time_ns, .present = {id, number, present}}, NULL);
    }
    batch_add(batch, &(struct entry){ENTRY_STREAM_END, time_ns, .stream = {.id = id, .dropped = 2}}, NULL);
}

static struct take play(struct script script) {
    struct take take = {.path = "/tmp/judder-test-XXXXXX"};
    struct error error;
    struct file_writer *file = file_writer_new(mkostemp(take.path, O_CLOEXEC), take.path, script.max_size, &error);
    assert_non_null(file);
    struct analysis *analysis = analysis_new(&(struct analysis_options){.summary_only = true});
    struct retention retention = {0};
    struct frame_range keep = {0, script.keep_all ? UINT64_MAX : 0};
    struct run_entry run = {.command = "", .refresh_hz = script.always_late ? SECOND / (double)PERIOD_NS : 0};
    retention_start(&retention, file, analysis, &(struct entry){ENTRY_RUN, SECOND, .run = run}, keep);
    uint64_t seed = 1;
    uint32_t windows = 0;
    uint64_t second_number = 0, second_due = 1;
    int64_t now_ns = SECOND;
    for (uint64_t number = 1; number <= script.presents;) {
        struct batch *batch = allocate(sizeof *batch);
        batch->time_ns = now_ns;
        for (uint32_t id = 1; number == 1 && id <= (script.second_window ? 2 : 1); id++) {
            enum jd_source source = script.second_window ? JD_SOURCE_X11 : JD_SOURCE_API;
            batch_add(batch, &(struct entry){ENTRY_STREAM, now_ns, .stream = {id, 1, .source = source}}, NULL);
        }
        for (int frame = 0; frame < FRAMES_IN_BATCH && number <= script.presents; frame++, number++) {
            add_frame(batch, &script, number, &seed);
            if (script.second_window && number == second_due) {
                add_present(batch, 2, ++second_number);
                second_due += script.second_window(second_number);
            }
        }
        now_ns = batch->time_ns;
        if (windows < script.windows)
            add_window(batch, 2 + windows++, &seed);
        if (number > script.presents)
            batch_add(batch, &(struct entry){ENTRY_STREAM_END, now_ns, .stream = {.id = 1}}, NULL);
        batch->time_ns -= script.delay_ns;
        retention_add(&retention, batch);
        note_size(&take);
    }
    retention_finish(&retention, &(struct end_entry){.processes = 1});
    note_size(&take);
    take.events_written = retention.pending.events_written;
    totals_merge(&take.live, &analysis_finish(analysis)->streams.items[0]->totals);
    assert_true(file_writer_close(file, &error));
    retention_free(&retention);
    analysis_free(analysis);
    return take;
}

static struct analysis *analyse(struct source *source) {
    struct analysis *analysis = analysis_new(&(struct analysis_options){0});
    assert_true(read_recording(source, analysis_catalog(analysis), analysis_add, analysis, &(struct error){""}));
    source_close(source);
    return analysis;
}

static void load(struct source *source, const struct take *take) {
    assert_true(source_open(source, take->path, &(struct error){""}));
    source_fill(source, SIZE_MAX);
    unlink(take->path);
}

static void check_limit(struct script script) {
    struct take take = play(script);
    struct source source;
    load(&source, &take);
    /* The rest of the limit is for the copy that takes the file's place. */
    assert_in_range(take.largest_size, 1, script.max_size / 3 * 2);
    struct analysis *analysis = analyse(&source);
    const struct report *report = analysis_finish(analysis);
    const struct totals *totals = &report->streams.items[0]->totals;
    assert_true(report->whole && report->run.segment);
    assert_int_equal(totals->frames, script.presents - 1);
    assert_int_equal(totals->duration_ns, take.live.duration_ns);
    assert_int_equal(totals->late_frames, take.live.late_frames);
    assert_int_equal(totals->missed_refreshes, take.live.missed_refreshes);
    analysis_free(analysis);
    totals_free(&take.live);
}

TEST(a_long_run_stays_under_its_limit_with_exact_totals) {
    for (uint64_t presents = 20000; presents < 24000; presents += 1013)
        check_limit((struct script){presents, 20, MAX_SIZE_LEAST, false, .windows = 0});
}

TEST(so_does_one_whose_last_seconds_standalone_are_over_the_limit) {
    check_limit((struct script){400, 400, MAX_SIZE_LEAST, false, .windows = 0});
}

TEST(so_does_one_whose_segments_pass_faster_than_its_verdicts) {
    for (uint64_t presents = 61; presents < 300; presents += 47)
        check_limit((struct script){presents, 400, MAX_SIZE_LEAST, true, .windows = 0});
}

TEST(or_whose_windows_come_and_go_by_the_thousand) {
    check_limit((struct script){21000, 1, MAX_SIZE_LEAST, false, .windows = 2000});
}

TEST(drops_at_either_end_of_a_stream_count_once) {
    enum { WINDOWS = 2 * WINDOW_PRESENTS };
    for (uint64_t max_size = 0; max_size <= MAX_SIZE_LEAST; max_size += MAX_SIZE_LEAST) {
        struct take take = play((struct script){4000, 20, max_size, true, .windows = WINDOWS});
        struct source source;
        load(&source, &take);
        struct analysis *analysis = analyse(&source);
        const struct report *report = analysis_finish(analysis);
        assert_int_equal(report->run.segment > 0, max_size > 0);
        assert_int_equal(report->streams.count, 1 + WINDOWS);
        ARRAY_EACH (stream, report->streams)
            assert_int_equal((*stream)->totals.dropped_frames, (*stream)->id == 1 ? 0 : 3);
        analysis_free(analysis);
        totals_free(&take.live);
    }
}

TEST(the_frames_of_a_damaged_chunk_count_as_lost) {
    enum { PRESENTS = 1000 };
    struct take take = play((struct script){PRESENTS, 1, 0, false, .windows = 0});
    struct source whole;
    load(&whole, &take);
    const uint8_t *bytes = whole.buffer.items;
    size_t chunks_with_frames = 0;
    for (size_t at = FILE_HEADER_BYTES, end; at < whole.buffer.count; at = end) {
        end = at + CHUNK_HEADER_BYTES + get_u32(bytes + at + MAGIC_BYTES);
        struct source source;
        source_from_bytes(&source, "damaged", bytes, whole.buffer.count);
        source.buffer.items[end - 1] ^= 1;
        struct analysis *analysis = analyse(&source);
        const struct report *report = analysis_finish(analysis);
        const struct totals *totals = &report->streams.items[0]->totals;
        assert_int_equal(report->losses[LOSS_DAMAGED_CHUNKS], 1);
        assert_int_equal(totals->frames, PRESENTS - 1);
        assert_true(totals->worst_interval_ns <= 3 * PERIOD_NS);
        chunks_with_frames += totals->lost_frames > 0;
        analysis_free(analysis);
    }
    assert_true(chunks_with_frames > 15);
    source_close(&whole);
    totals_free(&take.live);
}

TEST(a_flood_in_frames_that_are_all_late_is_shed_and_counts_stay_exact) {
    enum { PRESENTS = 1000, ZONES = 3000, SECONDS = 30 };
    struct take take = play((struct script){PRESENTS, ZONES, .always_late = true});
    /* The burst, the steady rate, and the last moments, of 3 million in all. */
    assert_in_range(take.events_written, 1000000, 1000000 + SECONDS * 20000 + 200000);
    struct source source;
    load(&source, &take);
    struct analysis *analysis = analyse(&source);
    const struct report *report = analysis_finish(analysis);
    assert_int_equal(report->streams.items[0]->totals.late_frames, PRESENTS - 1);
    assert_in_range(report->losses[LOSS_DETAIL], PRESENTS / 4, PRESENTS * 2 / 3);
    assert_true(report->cost.file_bytes > 1000000 && report->cost_over_ns > (SECONDS - 1) * SECOND);
    analysis_free(analysis);
    totals_free(&take.live);
}

TEST(a_flood_of_brief_zones_is_thinned_and_takes_no_hitch_with_it) {
    enum { PRESENTS = 500, ZONES = 5000, SECONDS = 15 };
    struct take take = play((struct script){PRESENTS, ZONES, .always_late = true, .brief = true});
    assert_in_range(take.events_written, 200000, 200000 + SECONDS * 10000);
    struct source source;
    load(&source, &take);
    struct analysis *analysis = analyse(&source);
    const struct report *report = analysis_finish(analysis);
    assert_int_equal(report->losses[LOSS_DETAIL], 0);
    assert_in_range(report->losses[LOSS_BRIEF_ZONES] + take.events_written, (PRESENTS - 1) * ZONES, PRESENTS * ZONES);
    analysis_free(analysis);
    totals_free(&take.live);
}

static uint64_t on_demand(uint64_t number) {
    return number % 10 == 1 ? 40 : 3;
}

static uint64_t animated_with_freezes(uint64_t number) {
    return number % 25 ? 3 : 40;
}

/* The totals of the second window, read from a file that has lost its oldest segments. */
static struct totals totals_after_drop(uint64_t presents, uint64_t (*second_window)(uint64_t)) {
    struct take take = play((struct script){presents, 20, MAX_SIZE_LEAST, .second_window = second_window});
    struct source source;
    load(&source, &take);
    struct analysis *analysis = analyse(&source);
    const struct stream_report *second = analysis_finish(analysis)->streams.items[1];
    assert_int_equal(second->id, 2);
    assert_true(second->frames_dropped > 0);
    struct totals totals = {0};
    totals_merge(&totals, &second->totals);
    analysis_free(analysis);
    totals_free(&take.live);
    return totals;
}

TEST(a_window_that_is_drawn_on_demand_is_unjudged_in_the_stored_totals_too) {
    /* A round has 10 intervals, and lasts 67 frames. */
    for (uint64_t rounds = 300; rounds < 360; rounds += 17) {
        struct totals totals = totals_after_drop(1 + 67 * rounds, on_demand);
        assert_int_equal(totals.frames, 10 * rounds);
        assert_int_equal(totals.static_frames, 10 * rounds);
        assert_int_equal(totals.freezes, 0);
        totals_free(&totals);
    }
}

TEST(an_animated_window_keeps_its_first_freeze_after_a_drop) {
    /* A round has 25 intervals, and lasts 112 frames. */
    struct totals totals = totals_after_drop(1 + 112 * 180, animated_with_freezes);
    assert_int_equal(totals.static_frames, 0);
    assert_int_equal(totals.freezes, 180);
    totals_free(&totals);
}

TEST(keeping_all_keeps_what_began_after_its_batchs_time) {
    struct take take = play((struct script){100, 1, .keep_all = true, .delay_ns = 3 * PERIOD_NS});
    assert_int_equal(take.events_written, 100);
    unlink(take.path);
    totals_free(&take.live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_run_stays_under_its_limit_with_exact_totals),
        cmocka_unit_test(so_does_one_whose_last_seconds_standalone_are_over_the_limit),
        cmocka_unit_test(so_does_one_whose_segments_pass_faster_than_its_verdicts),
        cmocka_unit_test(or_whose_windows_come_and_go_by_the_thousand),
        cmocka_unit_test(drops_at_either_end_of_a_stream_count_once),
        cmocka_unit_test(the_frames_of_a_damaged_chunk_count_as_lost),
        cmocka_unit_test(a_flood_in_frames_that_are_all_late_is_shed_and_counts_stay_exact),
        cmocka_unit_test(a_flood_of_brief_zones_is_thinned_and_takes_no_hitch_with_it),
        cmocka_unit_test(a_window_that_is_drawn_on_demand_is_unjudged_in_the_stored_totals_too),
        cmocka_unit_test(an_animated_window_keeps_its_first_freeze_after_a_drop),
        cmocka_unit_test(keeping_all_keeps_what_began_after_its_batchs_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
