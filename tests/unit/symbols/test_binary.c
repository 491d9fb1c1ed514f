/* Files that are missing, replaced, changed or corrupt. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/memory.h"
#include "recorder/symbols/helper.h"
#include "self.h"
#include "testing.h"

static char folder[] = "/tmp/judder-binary-XXXXXX";
static char *path;

/* A place in hidden_leaf, in the fixture that a test copies. */
static struct code_address leaf;

struct contents {
    uint8_t bytes[256 << 10];
    size_t size;
};

static struct contents *read_fixture(const char *file) {
    static struct contents contents;
    FILE *in = fopen(fixture_path(file), "re");
    assert_non_null(in);
    contents.size = fread(contents.bytes, 1, sizeof contents.bytes, in);
    fclose(in);
    return &contents;
}

static void write_file(const char *to, const struct contents *contents) {
    FILE *out = fopen(to, "we");
    assert_non_null(out);
    assert_int_equal(fwrite(contents->bytes, 1, contents->size, out), contents->size);
    fclose(out);
}

static void start_with(const char *library) {
    fixture_run(library, "plain");
    leaf = unwind_copied().frames[1];
    unlink(path);
    write_file(path, read_fixture(library));
}

static struct binary *open_copy(void) {
    return binary_open("/lib/game.so", path, leaf.binary->build_id, leaf.binary->build_id_size);
}

static const struct binary *find_with_copy(void *copy, uint64_t pc, uint64_t *bias) {
    const struct binary *binary = self_find(NULL, pc, bias);
    return binary == leaf.binary ? copy : binary;
}

static void *unwinds_whole(void *copy) {
    struct trace trace;
    struct unwinder *fresh = unwinder_new();
    unwind(fresh, &copied, find_with_copy, copy, trace.frames, FRAMES_MAX, &trace.whole);
    unwinder_free(fresh);
    return trace.whole ? copy : NULL;
}

/* Checks the leaf's name, and closes the binary. */
static void expect_named(struct binary *binary, bool named) {
    struct source_frame frames[SYMBOLS_MAX_INLINED];
    struct symbolizer *fresh = symbolizer_new();
    assert_int_equal(symbolize(fresh, binary, leaf.address, frames), 1);
    assert_int_equal(frames[0].named, named);
    const char *expected = named ? "hidden_leaf" : "game.so+0x";
    assert_memory_equal(frames[0].function, expected, strlen(expected));
    symbolizer_free(fresh);
    binary_close(binary);
}

TEST(a_deleted_file_stays_readable) {
    start_with("optimised.so");
    struct binary *binary = open_copy();
    assert_true(fcntl(binary->fd, F_GETFD) & FD_CLOEXEC);
    unlink(path);
    assert_non_null(unwinds_whole(binary));
    expect_named(binary, true);
}

TEST(a_replaced_file_is_not_used) {
    static const char *const others[] = {"unoptimised.so", "split_no_id.so"};
    start_with("optimised.so");
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        write_file(path, read_fixture(others[index]));
        struct binary *binary = open_copy();
        assert_int_equal(binary->fd, -1);
        expect_named(binary, false);
    }
}

TEST(a_file_overwritten_after_opening_is_not_used) {
    start_with("optimised.so");
    struct binary *binary = open_copy();
    /* With its size and time as they were, only the build id gives it away. */
    write_file(path, read_fixture("unoptimised.so"));
    assert_int_equal(truncate(path, (off_t)binary->size), 0);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){binary->modified, binary->modified}, 0), 0);
    unwinds_whole(binary);
    expect_named(binary, false);
}

TEST(a_file_truncated_while_in_use_gives_offsets) {
    start_with("no_tables.so");
    struct binary *binary = open_copy();
    struct source_frame frames[SYMBOLS_MAX_INLINED];
    struct symbolizer *fresh = symbolizer_new();
    symbolize(fresh, binary, leaf.address, frames);
    assert_true(frames[0].named);
    assert_int_equal(truncate(path, 100), 0);
    symbolize(fresh, binary, leaf.address, frames);
    assert_false(frames[0].named);
    symbolizer_free(fresh);
    binary_close(binary);
}

TEST(only_regular_files_are_opened) {
    start_with("optimised.so");
    unlink(path);
    expect_named(open_copy(), false);
    assert_int_equal(mkfifo(path, 0600), 0);
    expect_named(open_copy(), false);
    unlink(path);
    assert_int_equal(mkdir(path, 0700), 0);
    expect_named(open_copy(), false);
    rmdir(path);
}

TEST(a_debug_file_must_match) {
    static const char *const pairs[][2] = {{"split.so", "split.debug"}, {"split_no_id.so", "split_no_id.debug"}};
    for (size_t index = 0; index < COUNT_OF(pairs); index++) {
        start_with(pairs[index][0]);
        char *debug_path = format_string("%s/%s", folder, pairs[index][1]);
        write_file(debug_path, read_fixture("unoptimised.so"));
        expect_named(open_copy(), false);
        write_file(debug_path, read_fixture(pairs[index][1]));
        expect_named(open_copy(), true);
        unlink(debug_path);
        free(debug_path);
    }
}

TEST(unwinds_without_section_headers) {
    start_with("optimised.so");
    struct contents *contents = read_fixture("optimised.so");
    enum { OFFSET_FIELD = 40, COUNT_FIELDS = 60 };
    memset(contents->bytes + OFFSET_FIELD, 0, 8);
    memset(contents->bytes + COUNT_FIELDS, 0, 4);
    write_file(path, contents);
    struct binary *binary = open_copy();
    assert_non_null(unwinds_whole(binary));
    expect_named(binary, false);
}

TEST(two_threads_share_a_binary) {
    start_with("optimised.so");
    struct binary *binary = open_copy();
    pthread_t thread;
    void *whole = NULL;
    struct source_frame frames[SYMBOLS_MAX_INLINED];
    struct symbolizer *fresh = symbolizer_new();
    assert_int_equal(pthread_create(&thread, NULL, unwinds_whole, binary), 0);
    symbolize(fresh, binary, leaf.address, frames);
    pthread_join(thread, &whole);
    assert_non_null(whole);
    assert_string_equal(frames[0].function, "hidden_leaf");
    symbolizer_free(fresh);
    binary_close(binary);
}

TEST(survives_corrupt_files) {
    static const char *const libraries[] = {"optimised.so", "compressed.so", "debug_frame.so"};
    uint64_t seed = 3;
    for (size_t round = 0; round < 300; round++) {
        const char *library = libraries[round % COUNT_OF(libraries)];
        start_with(library);
        struct contents *contents = read_fixture(library);
        for (int damage = 0; damage < 30; damage++)
            contents->bytes[random_next(&seed) % contents->size] = (uint8_t)random_next(&seed);
        if (round % 10 == 0)
            contents->size = (size_t)(random_next(&seed) % contents->size);
        write_file(path, contents);

        struct binary *binary = open_copy();
        struct symbolizer *fresh = symbolizer_new();
        unwinds_whole(binary);
        for (uint64_t address = leaf.address - 64; address < leaf.address + 512; address += 16) {
            struct source_frame frames[SYMBOLS_MAX_INLINED];
            assert_in_range(symbolize(fresh, binary, address, frames), 1, SYMBOLS_MAX_INLINED);
        }
        symbolizer_free(fresh);
        binary_close(binary);
    }
    /* A crash would cost only names, but in a build with sanitizers this is how their findings show. */
    assert_int_equal(helper_running(), 1);
}

static void kill_helper(void) {
    pid_t pid = helper_usage().pid;
    assert_true(pid > 0);
    assert_int_equal(kill(pid, SIGKILL), 0);
    assert_int_equal(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
}

TEST(cached_rules_need_no_helper) {
    fixture_run("frame_pointers.so", "plain");
    forget_all_but_sp(); /* so that the frame pointer must be searched for */
    assert_true(unwind_copied().whole);
    unsigned before = helper_running();
    kill_helper();
    assert_true(unwind_copied().whole);
    assert_int_equal(helper_running(), before);
}

TEST(a_new_helper_reads_a_deleted_file) {
    start_with("optimised.so");
    struct binary *binary = open_copy();
    unlink(path);
    kill_helper();
    struct source_frame frames[SYMBOLS_MAX_INLINED];
    symbolize(symbolizer, binary, leaf.address, frames);
    assert_true(frames[0].line > 0);
    assert_true(helper_usage().ended_cpu_ns > 0);
    binary_close(binary);
}

static size_t hang(struct loaded_binary *loaded, const struct query *query, void *reply) {
    (void)loaded, (void)query, (void)reply;
    return (size_t)pause();
}

TEST(a_hang_over_names_leaves_unwinding_alone) {
    start_with("optimised.so");
    struct binary *binary = open_copy();
    unsigned before = helper_running();
    assert_int_equal(binary_query(binary, (struct query){hang, QUERY_NAMES, .timeout_ms = 1}, NULL, 0), 0);
    assert_non_null(unwinds_whole(binary));
    assert_int_equal(helper_running(), before + 2);
    expect_named(binary, false);
    expect_named(open_copy(), true);
}

/* No helper is left after this test. */
TEST(helpers_are_started_only_so_often) {
    start_with("optimised.so");
    while (helper_running() < HELPER_MAX_STARTS) {
        kill_helper();
        expect_named(open_copy(), true);
    }
    kill_helper();
    expect_named(open_copy(), false);
    assert_int_equal(helper_running(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deleted_file_stays_readable),
        cmocka_unit_test(a_replaced_file_is_not_used),
        cmocka_unit_test(a_file_overwritten_after_opening_is_not_used),
        cmocka_unit_test(a_file_truncated_while_in_use_gives_offsets),
        cmocka_unit_test(only_regular_files_are_opened),
        cmocka_unit_test(a_debug_file_must_match),
        cmocka_unit_test(unwinds_without_section_headers),
        cmocka_unit_test(two_threads_share_a_binary),
        cmocka_unit_test(survives_corrupt_files),
        cmocka_unit_test(cached_rules_need_no_helper),
        cmocka_unit_test(a_new_helper_reads_a_deleted_file),
        cmocka_unit_test(a_hang_over_names_leaves_unwinding_alone),
        cmocka_unit_test(helpers_are_started_only_so_often),
    };
    if (!mkdtemp(folder))
        return 1;
    path = format_string("%s/game.so", folder);
    int failures = cmocka_run_group_tests(tests, self_set_up, self_tear_down);
    unlink(path);
    rmdir(folder);
    free(path);
    return failures;
}
