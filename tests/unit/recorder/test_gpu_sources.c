/* GPU timestamps on simulated clocks, and DRM fdinfo on a stand-in /proc. */
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "testing.h"

#include "base/memory.h"
#include "base/units.h"
#include "recorder/sources/drm/others.h"
#include "recorder/sources/rings/gpu_frames.h"

enum { TIMER = 1, THREAD = 1, STREAM = 1, GAME = 100, OTHER = 200 };

static char root[32];
static struct sink sink;
static struct gpu_frames frames;
static struct drm_process game;
static struct drm_others others;

static int begin(void **state) {
    (void)state;
    sink = (struct sink){0};
    sink_start(&sink);
    frames = (struct gpu_frames){0};
    game = (struct drm_process){mkdtemp(strcpy(root, "/tmp/judder-drm-XXXXXX")), .pid = GAME};
    others = (struct drm_others){.root = root};
    return !game.root;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int end(void **state) {
    (void)state;
    gpu_frames_free(&frames);
    sink_free(&sink);
    ARRAY_FREE(game.clients);
    drm_others_free(&others);
    return nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* ---- Timestamps. Times are in ms. ---- */

static void work(int64_t submitted, uint64_t gpu_start_ns, int64_t length, int64_t read, uint32_t flags) {
    struct jd_record_gpu_work record = {
        {.word = TIMER}, .start_ns = gpu_start_ns, (uint64_t)(length * MILLISECOND), .flags = flags};
    gpu_frames_take_work(
        &frames, &sink, 1,
        &(struct gpu_reading){submitted * MILLISECOND, submitted * MILLISECOND, read * MILLISECOND, &record});
}

static void present(int64_t time, int64_t reported_until) {
    gpu_frames_take_progress(&frames, &sink, TIMER, THREAD, reported_until * MILLISECOND);
    gpu_frames_take_present(&frames,
                            &(struct gpu_present){STREAM, THREAD, time * MILLISECOND, time * MILLISECOND, false});
}

/* The last entry of the type, or null. */
static const struct entry *last(enum entry_type type) {
    const struct entry *found = NULL;
    ARRAY_EACH (item, sink.batch->items)
        found = item->entry.type == type ? &item->entry : found;
    return found;
}

TEST(a_frame_gets_the_union_of_its_work_once_all_of_it_is_in) {
    gpu_frames_take_clock(&frames, TIMER, 1000 * MILLISECOND, 0);
    work(1001, 2 * MILLISECOND, 6, 1010, 0);
    assert_int_equal(last(ENTRY_EVENT)->event.start_ns, 1002 * MILLISECOND);
    present(1010, 1003);
    present(1020, 1003);
    assert_null(last(ENTRY_GPU_FRAME));
    work(1003, 5 * MILLISECOND, 20, 1030, 0);
    work(1012, 25 * MILLISECOND, 1, 1030, 0);
    present(1030, 1013);
    assert_int_equal(last(ENTRY_GPU_FRAME)->time_ns, 1010 * MILLISECOND);
    assert_int_equal(last(ENTRY_GPU_FRAME)->gpu_frame.busy_ns, 23 * MILLISECOND);
}

TEST(with_no_reading_of_the_clock_work_stays_between_its_submit_and_its_read) {
    work(1000, UINT64_MAX - 30 * MILLISECOND, 5, 1020, 0);
    work(1001, UINT64_MAX - 25 * MILLISECOND, 5, 1020, 0);
    assert_int_equal(last(ENTRY_EVENT)->event.start_ns, 1005 * MILLISECOND);
    work(1030, 7 * SECOND, 5, 1040, 0); /* the clock has jumped */
    assert_int_equal(last(ENTRY_EVENT)->event.end_ns, 1040 * MILLISECOND);
}

TEST(a_frame_with_untimed_or_impossible_work_has_no_time) {
    work(1000, SECOND, 2, 1010, 0);
    work(1002, 0, 0, 1010, JD_GPU_UNTIMED);
    present(1010, 1010);
    work(1011, SECOND, 500, 1020, 0);
    present(1020, 1020);
    present(1030, 1030);
    assert_null(last(ENTRY_GPU_FRAME));
    assert_int_equal(sink.losses[LOSS_GPU_TIMES], 2);
}

/* ---- fdinfo ---- */

static char *path_of(uint32_t pid, const char *folder, int fd) {
    char *path = format_string("%s/proc/%u/%s/%d", root, pid, folder, fd);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return path;
}

static void put(uint32_t pid, int fd, const char *target, const char *text) {
    char *link = path_of(pid, "fd", fd), *path = path_of(pid, "fdinfo", fd);
    unlink(link);
    assert_int_equal(symlink(target, link), 0);
    FILE *file = fopen(path, "w");
    assert_true(file && fprintf(file, "pos:\t0\nflags:\t02100002\n%s", text) > 0 && !fclose(file));
    free(link);
    free(path);
}

static void put_amd(uint32_t pid, int fd, int slot, int client, int busy_ms, int evicted_mib) {
    char *text = format_string(
        "drm-driver:\tamdgpu\ndrm-client-id:\t%d\ndrm-pdev:\t0000:0%d:00.0\ndrm-memory-vram:\t3072 KiB\n"
        "drm-memory-gtt: \t1024 KiB\namd-evicted-vram:\t%d KiB\ndrm-engine-gfx:\t%d000000 ns\ndrm-engine-dec:\t5 ns\n",
        client, slot, evicted_mib << 10, busy_ms);
    put(pid, fd, "/dev/dri/renderD128", text);
    free(text);
}

static struct gpu_usage_entry read_at(int64_t seconds) {
    drm_process_search(&game);
    drm_others_search(&others, 100, seconds * SECOND);
    struct gpu_usage_entry usage = drm_process_read(&game, NULL, seconds * SECOND);
    drm_others_read(&others, &game, &usage, seconds * SECOND);
    return usage;
}

TEST(a_shared_file_counts_once_and_a_counter_that_steps_back_is_held) {
    static const int BUSY_MS[] = {100, 400, 350, 500}, RISE_MS[] = {0, 300, 0, 100};
    put(GAME, 3, "/tmp/dev/dri/x", "drm-driver:\tamdgpu\ndrm-client-id:\t9\ndrm-memory-vram:\t1 MiB\n");
    for (int index = 0; index < 4; index++) {
        put_amd(GAME, 4, 3, 7, BUSY_MS[index], index == 2 ? 30 : 10);
        put_amd(GAME, 5, 3, 7, BUSY_MS[index], index == 2 ? 30 : 10);
        struct gpu_usage_entry usage = read_at(1 + index);
        assert_int_equal(usage.busy_ns, RISE_MS[index] * MILLISECOND);
        assert_int_equal(usage.memory_bytes, 4 << 20);
        assert_int_equal(usage.evicted_bytes, index == 2 ? 20 << 20 : 0);
    }
}

TEST(only_another_client_of_the_same_gpu_is_a_rival) {
    struct gpu_usage_entry usage;
    for (int second = 1; second <= 2; second++) {
        put_amd(GAME, 4, 3, 7, 500 * second, 0);
        put_amd(GAME + 1, 4, 3, 7, 500 * second, 0); /* a child that inherited the file */
        put_amd(OTHER, 4, 3, 8, 300 * second, 0);
        put_amd(OTHER + 1, 4, 5, 8, 900 * second, 0);
        usage = read_at(second);
    }
    assert_int_equal(usage.other_pid, OTHER);
    assert_int_equal(usage.other_busy_ns, 300 * MILLISECOND);
    assert_true(usage.known & GPU_USAGE_OTHERS);
}

static struct gpu_usage_entry read_xe(int second, int cycles, int total_mib, int resident_mib) {
    char *text =
        format_string("drm-driver:\txe\ndrm-client-id:\t3\ndrm-total-vram0:\t%d MiB\ndrm-resident-vram0:\t%d MiB\n"
                      "drm-cycles-ccs:\t%d\ndrm-total-cycles-ccs:\t%d000\ndrm-engine-capacity-ccs:\t2\n",
                      total_mib, resident_mib, cycles, second);
    put(GAME, 4, "/dev/dri/card0", text);
    free(text);
    return read_at(second);
}

TEST(cycles_give_a_time_and_only_a_fall_in_resident_memory_is_an_eviction) {
    read_xe(1, 0, 100, 100);
    struct gpu_usage_entry usage = read_xe(2, 500, 150, 100);
    assert_true(usage.busy_ns == SECOND / 4 && usage.memory_bytes == 100 << 20 && !usage.evicted_bytes);
    assert_int_equal(read_xe(3, 500, 150, 60).evicted_bytes, 40 << 20);
    assert_int_equal(read_xe(4, 500, 110, 20).evicted_bytes, 0);
}

TEST(lines_in_unknown_forms_are_skipped) {
    struct drm_fdinfo info;
    assert_false(parse_drm_fdinfo("drm-driver:\tnvidia-drm\n", &info));
    assert_true(parse_drm_fdinfo(
        "drm-driver: x\n\n:\ndrm-client-id: 1\ndrm-engine-gfx: 12%\ndrm-engine-a: -1 ns\ndrm-engine-b:\n"
        "drm-memory-vram: 99999999999999999999 MiB\ndrm-engine-cut: 1",
        &info));
    assert_int_equal(info.known, 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_frame_gets_the_union_of_its_work_once_all_of_it_is_in),
        CASE(with_no_reading_of_the_clock_work_stays_between_its_submit_and_its_read),
        CASE(a_frame_with_untimed_or_impossible_work_has_no_time),
        CASE(a_shared_file_counts_once_and_a_counter_that_steps_back_is_held),
        CASE(only_another_client_of_the_same_gpu_is_a_rival),
        CASE(cycles_give_a_time_and_only_a_fall_in_resident_memory_is_an_eviction),
        CASE(lines_in_unknown_forms_are_skipped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
