#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "recorder/symbols/code/machine.h"
#include "self.h"
#include "testing.h"

#define PLAIN_CHAIN " hidden_leaf hidden_middle plain "

/* Stepping uses the trap flag, and unwinds inside the handler, where ThreadSanitizer forbids allocation. */
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define CAN_STEP 0
#endif
#endif
#if !defined(CAN_STEP) && defined(__SANITIZE_THREAD__)
#define CAN_STEP 0
#elif !defined(CAN_STEP)
#define CAN_STEP (MACHINE == EM_X86_64)
#endif

static const char *const with_tables[] = {"optimised.so",   "frame_pointers.so", "unoptimised.so",
                                          "debug_frame.so", "clang.so",          "gold.so"};

static void expect_in_each(const char *function, const char *names, bool only_sp) {
    for (size_t index = 0; index < COUNT_OF(with_tables); index++) {
        if (!fixture_exists(with_tables[index]))
            continue;
        fixture_run(with_tables[index], function);
        if (only_sp)
            forget_all_but_sp();
        expect_whole_with(with_tables[index], names);
    }
}

TEST(unwinds_with_and_without_frame_pointers) {
    expect_in_each("plain", " copy_here" PLAIN_CHAIN, false);
}

TEST(unwinds_a_realigned_stack) {
    expect_in_each("realigning", " copy_here realigned realigning ", false);
}

TEST(follows_frame_pointers_through_code_with_no_tables) {
    fixture_run("no_tables.so", "plain");
    struct trace trace = unwind_copied();
    assert_non_null(strstr(trace_names(&trace), " copy_here" PLAIN_CHAIN));
    /* On aarch64 the way back to the tables needs a frame pointer in the test itself. */
    assert_true(trace.whole || HAS_LINK_REGISTER);
}

static const struct binary *find_all_but(void *hidden, uint64_t pc, uint64_t *bias) {
    const struct binary *binary = self_find(NULL, pc, bias);
    return binary == hidden ? NULL : binary;
}

TEST(follows_frame_pointers_through_code_outside_any_binary) {
    fixture_run("frame_pointers.so", "plain");
    struct trace known = unwind_copied();
    struct trace trace;
    trace.count =
        unwind(unwinder, &copied, find_all_but, (void *)known.frames[1].binary, trace.frames, FRAMES_MAX, &trace.whole);
    assert_true(trace.count > 4);
    assert_null(trace.frames[3].binary);
    assert_int_equal(self_place(trace.frames[3].address).address, known.frames[3].address);
    assert_int_equal(trace.frames[4].address, known.frames[4].address);
}

TEST(needs_only_pc_and_sp) {
    expect_in_each("plain", " copy_here" PLAIN_CHAIN, true);
    expect_in_each("realigning", " copy_here realigned realigning ", true);
}

/* Starts in the callback's caller, since the callback may have saved the frame pointer where the tables find it. */
static void copy_from_caller(void) {
    copy_here();
    copied.pc = machine_plain_address((uintptr_t)__builtin_return_address(0));
    copied.registers[REGISTER_SP] = (uintptr_t)__builtin_dwarf_cfa();
    forget_all_but_sp();
}

TEST(scans_past_stale_frames) {
    static const char *const libraries[] = {"frame_pointers.so", "unoptimised.so", "clang.so"};
    static const char *const chains[][2] = {{"stale_fixed", " fixed_frame stale_fixed "},
                                            {"stale_varying", " varying_frame stale_varying "},
                                            {"realigning", " realigned realigning "},
                                            {"plain", PLAIN_CHAIN}};
    for (size_t library = 0; library < COUNT_OF(libraries); library++) {
        for (size_t chain = 0; chain < COUNT_OF(chains) && fixture_exists(libraries[library]); chain++) {
            ((chain_function *)fixture_symbol(libraries[library], chains[chain][0]))(copy_from_caller);
            expect_whole_with(libraries[library], chains[chain][1]);

            /* As for a thread, whose copy ends short of the root. */
            copied.size = (size_t)((uintptr_t)__builtin_dwarf_cfa() - copied.address);
            struct trace trace = unwind_copied();
            assert_false(trace.whole);
            assert_memory_equal(trace_names(&trace), chains[chain][1], strlen(chains[chain][1]));
        }
    }
}

static int pipe_ends[2];
static _Atomic long blocked_thread;
static _Atomic uint64_t thread_stack_end;

static void block_in_read(void) {
    char byte = 0;
    blocked_thread = syscall(SYS_gettid);
    if (read(pipe_ends[0], &byte, 1) != 1)
        abort();
}

static void *run_blocking_chain(void *chain) {
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    thread_stack_end = (uintptr_t)start + size;
    ((chain_function *)chain)(block_in_read);
    return NULL;
}

/* The file has a call's number, its six arguments, the stack pointer and the pc. */
static bool copy_if_in_read(long thread) {
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%ld/syscall", thread);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    char *at = fgets(text, sizeof text, file);
    fclose(file);
    uint64_t fields[9] = {0};
    for (size_t index = 0; at && index < COUNT_OF(fields); index++)
        fields[index] = strtoull(at, &at, 0);
    if (fields[0] != SYS_read || !fields[8])
        return false;
    copy_stack(fields[8], fields[7], thread_stack_end);
    return true;
}

TEST(unwinds_a_blocked_thread_from_proc) {
    pthread_t thread;
    assert_int_equal(pipe(pipe_ends), 0);
    void *chain = fixture_symbol("frame_pointers.so", "stale_varying");
    assert_int_equal(pthread_create(&thread, NULL, run_blocking_chain, chain), 0);
    bool seen = false;
    for (int tries = 0; tries < 2000 && !seen; tries++) {
        usleep(1000);
        seen = copy_if_in_read(blocked_thread);
    }
    assert_int_equal(write(pipe_ends[1], "", 1), 1);
    pthread_join(thread, NULL);
    close(pipe_ends[0]);
    close(pipe_ends[1]);
    if (!seen)
        skip(); /* a sandbox or an emulator */
    expect_whole_with("thread", " block_in_read varying_frame stale_varying run_blocking_chain ");
}

static void handle_with(int number, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    assert_int_equal(sigaction(number, &action, NULL), 0);
}

static void copy_context(int number, siginfo_t *info, void *context) {
    (void)number;
    (void)info;
    copy_interrupted(context);
}

static void copy_in_handler(int number, siginfo_t *info, void *context) {
    (void)number;
    (void)info;
    (void)context;
    copy_here();
}

static void raise_signal(void) {
    raise(SIGUSR1);
}

TEST(unwinds_from_a_signal_context) {
    handle_with(SIGUSR1, copy_context);
    ((chain_function *)fixture_symbol("optimised.so", "plain"))(raise_signal);
    expect_whole_with("context", PLAIN_CHAIN);
}

TEST(unwinds_through_a_signal_handler) {
    handle_with(SIGUSR1, copy_in_handler);
    ((chain_function *)fixture_symbol("frame_pointers.so", "plain"))(raise_signal);
    expect_whole_with("handler", PLAIN_CHAIN);
}

static int compare_and_copy(const void *left, const void *right) {
    copy_here();
    return *(const int *)left - *(const int *)right;
}

static void sort_numbers(void) {
    int numbers[] = {5, 3, 8, 1, 9, 2, 7};
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, compare_and_copy);
}

TEST(unwinds_through_the_c_library) {
    ((chain_function *)fixture_symbol("optimised.so", "plain"))(sort_numbers);
    expect_whole_with("qsort", " sort_numbers" PLAIN_CHAIN);
    forget_all_but_sp();
    expect_whole_with("qsort, from sp alone", " sort_numbers" PLAIN_CHAIN);
}

#if CAN_STEP
static struct trace stepping_caller;
static volatile int steps, bad_steps;
static volatile bool stepping;

/* Each stack must be whole, and end as the one taken before stepping does. */
static void check_step(int number, siginfo_t *info, void *context) {
    enum { TRAP_FLAG = 0x100 };
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    copy_context(number, info, context);
    struct trace trace = unwind_copied();
    size_t shared = stepping_caller.count - 2;
    steps++;
    bad_steps += !trace.whole || trace.count < shared ||
                 memcmp(trace.frames + trace.count - shared, stepping_caller.frames + 2, shared * sizeof *trace.frames);
}

static void do_nothing(void) {
}

/* This covers prologues, epilogues, the PLT and the dynamic linker's lazy binding. */
TEST(unwinds_at_every_instruction) {
    chain_function *first = fixture_symbol("optimised.so", "realigning");
    chain_function *second = fixture_symbol("frame_pointers.so", "plain");
    copy_here();
    stepping_caller = unwind_copied();
    handle_with(SIGTRAP, check_step);
    stepping = true;
    __asm__ volatile("int3" ::: "memory");
    first(do_nothing);
    second(do_nothing);
    stepping = false;
    assert_true(steps > 100);
    assert_int_equal(bad_steps, 0);
}
#endif

TEST(a_cut_copy_gives_the_start_of_the_stack) {
    fixture_run("frame_pointers.so", "plain");
    struct trace full = unwind_copied();
    while (copied.size--) {
        struct trace trace = unwind_copied();
        assert_in_range(trace.count, 1, full.count);
        assert_int_equal(trace.whole, trace.count == full.count);
        assert_memory_equal(trace.frames, full.frames, trace.count * sizeof *trace.frames);
    }
}

TEST(stops_at_its_capacity) {
    fixture_run("optimised.so", "plain");
    struct trace full = unwind_copied();
    for (size_t capacity = 0; capacity <= full.count; capacity++) {
        struct trace trace;
        assert_int_equal(unwind(unwinder, &copied, self_find, NULL, trace.frames, capacity, &trace.whole), capacity);
        assert_int_equal(trace.whole, capacity == full.count);
    }
}

/* Fills the copy with noise, pointers into itself and, if `code` is not 0, addresses near that. */
static void scramble(uint64_t *seed, uint64_t code) {
    static uint64_t words[512];
    copied = (struct stack_copy){.address = 0x7000000, .bytes = (const uint8_t *)words, .size = sizeof words};
    for (size_t index = 0; index < COUNT_OF(words); index++) {
        uint64_t choices[] = {random_next(seed), copied.address + 8 * (random_next(seed) % COUNT_OF(words)),
                              code ? code + random_next(seed) % 65536 : 0};
        words[index] = choices[random_next(seed) % COUNT_OF(choices)];
    }
    memcpy(copied.registers, words, sizeof copied.registers);
    copied.registers[REGISTER_SP] = copied.address;
    copied.known = (uint32_t)random_next(seed) | 1u << REGISTER_SP;
}

TEST(junk_gives_no_callers) {
    uint64_t seed = 1;
    uint64_t code = (uintptr_t)fixture_symbol("frame_pointers.so", "plain");
    for (int round = 0; round < 2000; round++) {
        scramble(&seed, 0);
        copied.pc = round % 4 ? code + random_next(&seed) % 256 : random_next(&seed);
        struct trace trace = unwind_copied();
        assert_int_equal(trace.count, 1);
        assert_false(trace.whole);
    }
}

TEST(survives_junk_that_points_at_code) {
    uint64_t seed = 2;
    uint64_t code = (uintptr_t)fixture_symbol("optimised.so", "killpg") - 32768; /* near the signal trampoline */
    for (int round = 0; round < 5000; round++) {
        scramble(&seed, code);
        copied.pc = code + random_next(&seed) % 65536;
        if (round % 8 == 0)
            copied.address = copied.registers[REGISTER_SP] = UINT64_MAX - random_next(&seed) % 4096;
        assert_in_range(unwind_copied().count, 1, 8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
#if CAN_STEP
        cmocka_unit_test(unwinds_at_every_instruction), /* first, before anything is bound */
#endif
        cmocka_unit_test(unwinds_with_and_without_frame_pointers),
        cmocka_unit_test(unwinds_a_realigned_stack),
        cmocka_unit_test(follows_frame_pointers_through_code_with_no_tables),
        cmocka_unit_test(follows_frame_pointers_through_code_outside_any_binary),
        cmocka_unit_test(needs_only_pc_and_sp),
        cmocka_unit_test(scans_past_stale_frames),
        cmocka_unit_test(unwinds_a_blocked_thread_from_proc),
        cmocka_unit_test(unwinds_from_a_signal_context),
        cmocka_unit_test(unwinds_through_a_signal_handler),
        cmocka_unit_test(unwinds_through_the_c_library),
        cmocka_unit_test(a_cut_copy_gives_the_start_of_the_stack),
        cmocka_unit_test(stops_at_its_capacity),
        cmocka_unit_test(junk_gives_no_callers),
        cmocka_unit_test(survives_junk_that_points_at_code),
    };
    return MACHINE == EM_NONE ? 0 : cmocka_run_group_tests(tests, self_set_up, self_tear_down);
}
