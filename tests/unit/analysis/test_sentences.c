/* Which causes share a row, and what the row says. */
#include "base/units.h"
#include "testing.h"
#include "ui/text/advice.h"
#include "ui/text/cause_name.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"

#define LIBRARIES "/usr/lib/x86_64-linux-gnu/"
#define IN_DRIVER "+0x10@swrast_dri.so +0x20@swrast_dri.so "
#define IN_LLVM "llvm::MCJIT::emitObject@libLLVM-15.so.1 " IN_DRIVER

static struct catalog catalog;
static group_array groups;
static uint64_t frame_number;

static const char *name(const char *text) {
    return catalog_string(&catalog, text);
}

/* Frames are written innermost first: "inflate@libz.so.1 load main". A name that starts with '+' is an address, a
 * library is the system's, and one whose name starts with '!' is preloaded. */
static const struct stack *stack_of(const char *frames) {
    if (!*frames)
        return NULL;
    size_t length = strcspn(frames, " ");
    size_t function_length = strcspn(frames, "@ ");
    char module[128] = "/opt/game/game";
    struct location location = {catalog_name(&catalog, frames, function_length), name(""), .build_id = name(""),
                                .flags = *frames == '+' ? LOCATION_UNNAMED : 0};
    if (function_length < length) {
        const char *library = frames + function_length + 1;
        location.flags |= *library == '!' ? LOCATION_PRELOADED : 0;
        library += *library == '!';
        snprintf(module, sizeof module, LIBRARIES "%.*s", (int)(frames + length - library), library);
    }
    location.module = name(module);
    const struct stack *caller = stack_of(frames + length + (frames[length] == ' '));
    return catalog_stack(&catalog, caller, catalog_location(&catalog, &location), false);
}

/* All but the outermost frame are unusual. */
static struct cause cause_of(enum kind kind, const char *frames) {
    const struct stack *stack = stack_of(frames);
    return (struct cause){kind, .thread_group = {.name = name("game")}, .stack = stack,
                          .unusual = stack ? ((uint64_t)1 << (stack->depth - 1)) - 1 : 0};
}

static struct cause work(const char *frames) {
    return cause_of(KIND_CPU, frames);
}

static struct cause reading(const char *file, const char *frames) {
    struct cause cause = cause_of(KIND_IO, frames);
    cause.wait = JD_WAIT_READ;
    cause.text = name(file);
    return cause;
}

/* The game waits on a condition in `waiting` for another thread, which did `cause`. */
static struct cause awaited(const char *waiting, const char *thread, const char *routine, struct cause cause) {
    cause.via[cause.via_count++] = (struct via_step){cause.thread_group, JD_WAIT_CONDITION, .stack = stack_of(waiting)};
    cause.thread_group = (struct thread_group){.name = name(thread), .routine = name(routine)};
    return cause;
}

static void add(struct cause cause, int64_t lost_ms) {
    assert_true(groups_add(&groups, &cause, ++frame_number, lost_ms * MILLISECOND));
}

static void assert_row(size_t index, uint64_t frames, const char *expected) {
    assert_true(index < groups.count);
    char *sentence = group_sentence(&groups.items[index]);
    assert_string_equal(sentence, expected);
    assert_int_equal(groups.items[index].frames, frames);
    free(sentence);
}

static void assert_says(struct cause cause, const char *expected) {
    char *sentence = cause_sentence(&cause);
    assert_string_equal(sentence, expected);
    free(sentence);
}

static int forget_all(void **state) {
    (void)state;
    ARRAY_FREE(groups);
    groups = (group_array){0};
    catalog_free(&catalog);
    catalog = (struct catalog){0};
    return 0;
}

TEST(a_shader_is_one_row_whether_it_ran_or_was_waited_for) {
    add(work(IN_DRIVER "draw_monster render main"), 90);
    add(work("llvm::SelectionDAG::Combine@libLLVM-15.so.1 " IN_LLVM "draw_monster render main"), 50);
    add(cause_of(KIND_FAULTS, "malloc@libc.so.6 " IN_LLVM "draw_monster render main"), 20);
    add(awaited(IN_DRIVER "draw_monster render main", "gl0", "+0x30", work(IN_LLVM "+0x30@swrast_dri.so")), 20);
    add(work(IN_LLVM "draw_sky render main"), 20);
    assert_int_equal(groups.count, 2);
    assert_row(0, 4, "game compiled a shader, for draw_monster < render");
    assert_row(1, 1, "game compiled a shader, for draw_sky < render");
    assert_string_equal(groups.items[0].cause.stack->location->function, "llvm::SelectionDAG::Combine");
    assert_non_null(strstr(cause_advice(&groups.items[0].cause), "shader"));
}

TEST(a_row_names_only_what_all_its_hitches_share) {
    add(work("png_read_info@libpng16.so.16 load_image open_menu main"), 20);
    assert_row(0, 1, "game decoded an image in png_read_info < load_image < open_menu");
    add(work("inflate@libz.so.1 png_read_row@libpng16.so.16 load_image spawn main"), 30);
    add(work("png_read_info@libpng16.so.16 load_image open_menu main"), 40);
    assert_row(0, 3, "game decoded an image in load_image");
}

TEST(the_activity_and_the_programs_function_lead) {
    assert_says(work("lseek@libc.so.6 PHYSFS_tell@libphysfs.so.1 +0x1 FT_Open_Face@libfreetype.so.6 "
                     "TTF_OpenFontRW@libSDL2_ttf-2.0.so.0 +0x2 wrap_to_width restart_level main"),
                "game loaded a font or its glyphs in wrap_to_width < restart_level");
    assert_says(reading("/a.ttf", "read@libc.so.6 FT_Open_Face@libfreetype.so.6 open_font main"),
                "game loaded a font or its glyphs in open_font, and waited to read /a.ttf");
    assert_says(awaited(IN_DRIVER "take_screenshot main", "llvmpipe-1", "+0x30", work(IN_DRIVER)),
                "game waited for rendering (llvmpipe, on the CPU) in take_screenshot");
    assert_says(awaited("swap main", "llvmpipe-1", "+0x30", cause_of(KIND_PREEMPTED, IN_DRIVER)),
                "game waited for rendering (llvmpipe, on the CPU) in swap, where llvmpipe-1 had no CPU");
    assert_says(awaited("wait_for_jobs main", "loader", "load_all", work("inflate unpack_level load_all")),
                "game waited on a condition for loader, which unpacked data in inflate < unpack_level");
    assert_says(work("llvm::MCJIT::emitObject@libLLVM-15.so.1 compile_script main"),
                "game compiled JIT code, for compile_script");
}

TEST(a_librarys_insides_are_left_out) {
    assert_says(work("lseek@libc.so.6 +0x1@libphysfs.so.1 seek_in@libphysfs.so.1 PHYSFS_tell@libphysfs.so.1 load main"),
                "game ran PHYSFS_tell < load < main");
}

TEST(a_slow_callback_is_not_the_librarys_activity) {
    assert_says(work("on_resize wl_display_roundtrip@libwayland-client.so.0 pump main"),
                "game ran on_resize < wl_display_roundtrip < pump");
}

TEST(a_preloaded_library_is_blamed_only_for_its_own_time) {
    assert_says(work("+0x1@!liboverlay.so SDL_PollEvent@!liboverlay.so read_input main"),
                "game ran the preloaded liboverlay.so, inside SDL_PollEvent < read_input < main");
    assert_says(work("SDL_PumpEvents@libSDL2-2.0.so.0 SDL_PollEvent@!liboverlay.so read_input main"),
                "game ran SDL_PollEvent < read_input < main");
    assert_says(cause_of(KIND_SLEEP, "__nanosleep@libc.so.6 nanosleep@!liboverlay.so nap main"),
                "game slept in nanosleep < nap < main");
    assert_says(work("save@libVkLayer_capture.so present main"),
                "game ran the Vulkan layer libVkLayer_capture.so, inside save < present < main");
}

TEST(a_read_is_one_row_whether_it_ran_or_blocked) {
    add(work("read@libc.so.6 load main"), 30);
    add(reading("/a.pak", "read@libc.so.6 load main"), 20);
    add(reading("/a.pak", "read@libc.so.6 load main"), 20);
    add(cause_of(KIND_SLEEP, "nanosleep@libc.so.6 load main"), 20);
    assert_int_equal(groups.count, 2);
    assert_row(0, 3, "game waited to read /a.pak in read < load < main");
}

TEST(two_jobs_of_a_stripped_program_stay_apart) {
    add(work("+0x1 +0x2 +0x1 main"), 50);
    add(work("+0x4 +0x1 +0x2 +0x1 main"), 50);
    add(work("+0x9 +0x8 +0x7 +0x1 +0x2 +0x1 main"), 50);
    assert_int_equal(groups.count, 2);
    assert_int_equal(groups.items[0].frames, 2);
    assert_non_null(strstr(cause_advice(&groups.items[0].cause), "--symbols"));
}

TEST(an_interpreters_loop_does_not_swallow_what_scripts_call) {
    add(work("execute call execute tick main"), 50);
    add(work("load_resource execute call execute tick main"), 50);
    assert_int_equal(groups.count, 2);
}

TEST(a_pool_is_one_role_whatever_its_names) {
    add(awaited("wait main", "ant", "start", work("autosave run_job start")), 50);
    add(awaited("wait main", "bee", "start", work("autosave run_job start")), 20);
    add(awaited("wait main", "audio", "start", work("mix start")), 20);
    assert_int_equal(groups.count, 2);
    assert_row(0, 2,
               "game waited on a condition for ant (or another of its pool), which ran autosave < run_job < start");
}

TEST(a_row_of_round_trips_gives_a_count_that_is_true_of_each_frame) {
    static const uint32_t TRIPS[] = {90, 20, 60, 0};
    struct cause cause = work("ask main");
    cause.kind = KIND_IO;
    cause.peer.process = "server";
    for (size_t index = 0; index < COUNT_OF(TRIPS); index++) {
        cause.round_trips = TRIPS[index];
        groups_add(&groups, &cause, index, MILLISECOND);
        assert_int_equal(groups.items[0].cause.round_trips, index ? 20 : 90);
        char *text = group_sentence(&groups.items[0]);
        assert_non_null(strstr(text, TRIPS[index] ? "or more round trips in a frame" : "round trips in some frames"));
        free(text);
    }
}

TEST(a_frame_counts_once_in_a_row) {
    struct cause ran = work("read@libc.so.6 load main");
    struct cause blocked = reading("/a.pak", "read@libc.so.6 load main");
    groups_add(&groups, &ran, 1, 30 * MILLISECOND);
    groups_add(&groups, &ran, 2, 20 * MILLISECOND);
    groups_add(&groups, &blocked, 2, 20 * MILLISECOND);
    assert_int_equal(groups.items[0].frames, 2);
    assert_int_equal(groups.items[0].lost_ns, 70 * MILLISECOND);
    assert_int_equal(groups.items[0].worst_frame, 2);
}

TEST(a_vague_cause_is_kept_from_a_named_one) {
    struct cause vague = work("update main");
    vague.vague = true;
    add(vague, 90);
    add(work("physics update main"), 20);
    add(vague, 10);
    assert_int_equal(groups.count, 2);
    assert_row(0, 2, "game ran longer than usual, somewhere in update < main");
    assert_row(1, 1, "game ran physics < update < main");
}

TEST(a_sentence_says_what_the_cause_rests_on) {
    struct cause cause = awaited("wait main", "loader", "start", work("load_chunk start"));
    cause.via[0].wait = JD_WAIT_SPIN;
    cause.via[0].inferred = true;
    cause.via[0].or_thread.name = name("audio");
    cause.earlier_ns = 33 * MILLISECOND;
    cause.pooled_hitches = 40;
    assert_says(cause, "game waited in a spin loop for loader or audio (inferred), of which the first ran load_chunk < "
                       "start, 33 ms before the frame began (from the samples of 40 hitches)");
    cause = work("update main");
    cause.several[cause.several_count++] = stack_of("spawn_a update main");
    cause.several[cause.several_count++] = stack_of("spawn_b update main");
    assert_says(cause, "game had many small costs in update < main, most of all spawn_a, spawn_b");
    cause = cause_of(KIND_SLEEP, "limit main");
    cause.frame_cap = true;
    assert_says(cause, "game slept in limit < main, a frame cap that made the frame miss vsync");
    cause = cause_of(KIND_FAULTS, "update main");
    cause.after_fork = true;
    assert_says(cause, "game took page faults after a fork, in update < main");
    cause = cause_of(KIND_FAULTS, "rasterize main");
    cause.text = name("/a.ttf");
    assert_says(cause, "game took page faults on /a.ttf in rasterize < main");
}

static void assert_named(struct cause cause, const char *expected) {
    char *text = group_name(&(struct group){.cause = cause, .site = call_site_of(&cause)});
    assert_string_equal(text, expected);
    free(text);
}

TEST(a_wait_for_the_display_server_is_not_called_io) {
    struct cause cause = reading("/run/user/1000/wayland-0", "poll@libc.so.6 draw main");
    cause.wait = JD_WAIT_POLL;
    assert_named(cause, "a wait for the display server in draw");
    cause.text = NULL;
    cause.outsider = (struct outsider){OUTSIDER_BUSY_PEER, .flags = OUTSIDER_IS_DISPLAY, .name = name("Xorg")};
    assert_named(cause, "a wait for the display server in draw");
    assert_string_equal(advice_for_cause(&cause)->key, "display server");
    cause.kind = KIND_PRESENT;
    assert_named(cause, "a wait for the display server in draw");
}

TEST(nor_are_other_waits_for_a_process) {
    struct cause cause = reading("a pipe", "read@libc.so.6 ask main");
    assert_named(cause, "I/O in ask");
    cause.wait = JD_WAIT_SYNC;
    cause.outsider = (struct outsider){OUTSIDER_BUSY_PEER, .name = name("server")};
    assert_named(cause, "a sync to disk in ask");
    assert_string_equal(advice_for_cause(&cause)->key, "fsync");
    cause.wait = JD_WAIT_READ;
    assert_named(cause, "a wait for another process in ask");
    cause.round_trips = 20;
    assert_named(cause, "round trips to another process in ask");
    cause.outsider.flags = OUTSIDER_HOLDS_LOCK;
    assert_named(cause, "a wait for a file lock in ask");
    cause.outsider.flags = OUTSIDER_READS_OUTPUT;
    assert_named(cause, "writing to standard output in ask");
}

TEST(a_librarys_timer_is_named_by_its_thread) {
    assert_named(awaited("next_event main", "TimerQueue", "+0x30", cause_of(KIND_TIMEOUT, "park@a.so run@a.so")),
                 "a timeout in the thread TimerQueue");
}

TEST(a_pause_for_the_collector_is_called_that) {
    struct cause cause = cause_of(KIND_PAUSE, "spawn main");
    cause.text = name("safepoint");
    assert_named(cause, "a runtime pause in spawn");
    cause.text = name("gc");
    assert_named(cause, "garbage collection in spawn");
}

/* The cause, called from a script's function. One with no line is built into the runtime. */
static struct cause from_script(struct cause cause, const char *function, uint32_t line) {
    struct location location = {name(function), name("main.lua"), name("[script]"),
                                name(""),       .line = line,     .flags = LOCATION_SCRIPT};
    const struct stack *stack = catalog_stack(&catalog, NULL, catalog_location(&catalog, &location), false);
    const struct location *inner[8];
    size_t count = 0;
    for (const struct stack *frame = cause.stack; frame; frame = frame->caller)
        inner[count++] = frame->location;
    while (count)
        stack = catalog_stack(&catalog, stack, inner[--count], false);
    cause.stack = stack;
    return cause;
}

TEST(a_wait_is_named_by_the_script_and_not_by_its_runtime) {
    struct cause asleep = from_script(cause_of(KIND_SLEEP, ""), "Thread.sleep", 0);
    assert_named(from_script(asleep, "Battle.pace", 7), "a sleep in Battle.pace");
    assert_named(awaited("next_event main", "TimerQueue", "+0x30", asleep), "a sleep in the thread TimerQueue");
}

TEST(a_script_in_a_stripped_engine_needs_no_debug_files) {
    struct cause cause = work("+0x10 +0x20");
    assert_string_equal(advice_for_cause(&cause)->key, "stripped");
    cause = from_script(cause, "play", 58);
    assert_string_equal(advice_for_cause(&cause)->key, "cpu");
}

TEST(an_activity_that_lacked_a_cpu_keeps_its_contender_and_its_row) {
    struct cause starved = awaited("swap main", "llvmpipe-1", "+0x30", cause_of(KIND_PREEMPTED, IN_DRIVER));
    starved.outsider = (struct outsider){OUTSIDER_PROCESS, .name = name("indexer")};
    add(starved, 90);
    add(awaited("swap main", "llvmpipe-1", "+0x30", work(IN_DRIVER)), 20);
    add(starved, 50);
    assert_int_equal(groups.count, 1);
    assert_row(0, 3,
               "game waited for rendering (llvmpipe, on the CPU) in swap, where llvmpipe-1 had no CPU: the process "
               "indexer used it");
    assert_named(starved, "software rendering in swap, short of CPU (indexer)");
}

TEST(a_stall_alarm_leaves_out_the_insides_and_idle_threads_of_libraries) {
    struct stall_thread threads[] = {
        {1,
         {.name = name("game")},
         .running = true,
         .stack = stack_of("+0x1@a.so +0x2@a.so +0x3@a.so +0x4@a.so link@a.so +0x5 +0x6 +0x7 +0x8 +0x9 draw main")},
        {2, {.name = name("pool")}, .wait = JD_WAIT_SLEEP, .stack = stack_of("idle@a.so")},
        {3, {.name = name("music")}, .wait = JD_WAIT_SLEEP, .stack = stack_of("play")},
        {4, {.name = name("compiler")}, .running = true, .stack = stack_of("compile@a.so")},
    };
    struct stall stall = {.presenter = 1, .threads = {.items = threads, .count = COUNT_OF(threads)}};
    struct text_buffer buffer;
    print_stall_alarm(text_buffer_open(&buffer), &(struct stream_report){.name = "game"}, &stall);
    char *text = text_buffer_close(&buffer);
    assert_string_equal(strchr(text, '\n') + 1, "  game is at work\n"
                                                "      +0x1\n"
                                                "      (3 more frames in a.so)\n"
                                                "      link (a.so)\n"
                                                "      +0x5\n"
                                                "      (3 more frames in game)\n"
                                                "      +0x9\n"
                                                "      draw (game)\n"
                                                "      main (game)\n"
                                                "  music sleeps, in play\n"
                                                "  compiler is at work, in compile\n"
                                                "  judder report --stalls shows 1 more waiting thread\n");
    free(text);
}

#define CASE(test) cmocka_unit_test_teardown(test, forget_all)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_shader_is_one_row_whether_it_ran_or_was_waited_for),
        CASE(a_row_names_only_what_all_its_hitches_share),
        CASE(the_activity_and_the_programs_function_lead),
        CASE(a_librarys_insides_are_left_out),
        CASE(a_slow_callback_is_not_the_librarys_activity),
        CASE(a_preloaded_library_is_blamed_only_for_its_own_time),
        CASE(a_read_is_one_row_whether_it_ran_or_blocked),
        CASE(two_jobs_of_a_stripped_program_stay_apart),
        CASE(an_interpreters_loop_does_not_swallow_what_scripts_call),
        CASE(a_pool_is_one_role_whatever_its_names),
        CASE(a_row_of_round_trips_gives_a_count_that_is_true_of_each_frame),
        CASE(a_frame_counts_once_in_a_row),
        CASE(a_vague_cause_is_kept_from_a_named_one),
        CASE(a_sentence_says_what_the_cause_rests_on),
        CASE(a_wait_for_the_display_server_is_not_called_io),
        CASE(nor_are_other_waits_for_a_process),
        CASE(a_librarys_timer_is_named_by_its_thread),
        CASE(a_pause_for_the_collector_is_called_that),
        CASE(a_wait_is_named_by_the_script_and_not_by_its_runtime),
        CASE(a_script_in_a_stripped_engine_needs_no_debug_files),
        CASE(an_activity_that_lacked_a_cpu_keeps_its_contender_and_its_row),
        CASE(a_stall_alarm_leaves_out_the_insides_and_idle_threads_of_libraries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
