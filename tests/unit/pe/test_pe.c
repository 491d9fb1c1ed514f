/* Windows libraries are named, and 64-bit ones are run one instruction at a time and unwound at each. */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/launch/programs.h"
#include "recorder/symbols/pe/pe_file.h"
#include "recorder/symbols/symbols.h"
#include "recorder/symbols/unwind.h"
#include "testing.h"

static struct binary *open_fixture(const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, FIXTURE_FOLDER "/%s", name);
    if (access(path, R_OK))
        skip();
    struct binary *binary = binary_open(path, path, NULL, 0);
    assert_non_null(binary->kind);
    return binary;
}

static struct segment code_of(const char *name) {
    struct binary *binary = open_fixture(name);
    struct pe_file file;
    assert_true(pe_file_open(&file, binary));
    struct segment code = pe_section_named(&file, ".text")->stored;
    pe_file_close(&file);
    binary_close(binary);
    return code;
}

/* Each different name in the code, in the order of their addresses, with "?" for an offset. */
static void assert_functions(const char *file, struct segment code, const char *expected) {
    struct binary *binary = open_fixture(file);
    struct symbolizer *symbolizer = symbolizer_new();
    char listed[1024] = "";
    char last[256] = "";
    for (uint64_t address = code.address; address < code.address + code.size; address += 16) {
        struct source_frame frames[SYMBOLS_MAX_INLINED];
        const struct source_frame *outermost = &frames[symbolize(symbolizer, binary, address, frames) - 1];
        if (strcmp(last, outermost->function) != 0)
            snprintf(listed + strlen(listed), sizeof listed - strlen(listed), "%s%s", *listed ? " " : "",
                     outermost->named ? outermost->function : "?");
        snprintf(last, sizeof last, "%s", outermost->function);
    }
    assert_string_equal(listed, expected);
    symbolizer_free(symbolizer);
    binary_close(binary);
}

static void assert_inlined_line(const char *file, struct segment code) {
    enum { LINE_OF_STIR = 12 };
    struct binary *binary = open_fixture(file);
    struct symbolizer *symbolizer = symbolizer_new();
    bool found = false;
    for (uint64_t address = code.address; address < code.address + code.size && !found; address++) {
        struct source_frame frames[SYMBOLS_MAX_INLINED];
        found = symbolize(symbolizer, binary, address, frames) == 2 && frames[0].inlined && !frames[1].inlined &&
                !strcmp(frames[0].function, "stir") && strstr(frames[0].file, "/library.cpp") &&
                frames[0].line == LINE_OF_STIR && !strcmp(frames[1].function, "hidden_leaf");
    }
    assert_true(found);
    symbolizer_free(symbolizer);
    binary_close(binary);
}

#define ALL_NAMES "exported_leaf plugin_work hidden_caller hidden_leaf game::Pool<int>::update"

TEST(an_export_names_only_its_own_function) {
    assert_functions("msvc64.dll", code_of("msvc64.dll"), "exported_leaf plugin_work ? ? game::Pool<int>::update");
    assert_functions("msvc32.dll", code_of("msvc32.dll"), "exported_leaf plugin_work ? ? game::Pool<int>::update");
}

TEST(coff_symbols_name_every_function) {
    assert_functions("coff32.dll", code_of("coff32.dll"), ALL_NAMES);
}

TEST(dwarf_gives_lines_and_inlined_functions) {
    assert_inlined_line("gnu64.dll", code_of("gnu64.dll"));
    assert_inlined_line("gnu32.dll", code_of("gnu32.dll"));
}

TEST(a_pdb_has_the_id_and_the_names_of_its_library) {
    static const char *const PAIRS[][2] = {{"msvc64.dll", "msvc64.pdb"}, {"msvc32.dll", "msvc32.pdb"}};
    char tool[PATH_MAX];
    for (size_t index = 0; index < COUNT_OF(PAIRS); index++) {
        struct binary *library = open_fixture(PAIRS[index][0]);
        struct binary *pdb = open_fixture(PAIRS[index][1]);
        assert_string_equal(binary_build_id(library).text, binary_build_id(pdb).text);
        binary_close(library);
        binary_close(pdb);
        if (find_program("llvm-symbolizer", tool, sizeof tool))
            skip();
        assert_functions(PAIRS[index][1], code_of(PAIRS[index][0]), ALL_NAMES);
        assert_inlined_line(PAIRS[index][1], code_of(PAIRS[index][0]));
    }
}

/* Calls `damage` on a copy of the file's bytes, and opens that. */
static struct binary *open_changed(const char *name, void (*damage)(uint8_t *, size_t *, uint64_t), uint64_t argument) {
    struct binary *original = open_fixture(name);
    size_t size = (size_t)original->size;
    uint8_t *bytes = allocate(size);
    assert_true(binary_read(original, 0, bytes, size));
    binary_close(original);
    damage(bytes, &size, argument);
    char path[] = FIXTURE_FOLDER "/changed-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, bytes, size), size);
    struct binary *binary = binary_open(path, path, NULL, 0);
    close(fd);
    unlink(path);
    free(bytes);
    return binary;
}

static void flip_byte(uint8_t *bytes, size_t *size, uint64_t offset) {
    bytes[offset % *size] ^= 1;
}

TEST(with_no_codeview_record_the_code_is_the_id) {
    enum { IN_DOS_STUB = 0x50 };
    struct binary *original = open_fixture("prologues.dll");
    struct binary *same = open_changed("prologues.dll", flip_byte, IN_DOS_STUB);
    struct binary *other = open_changed("prologues.dll", flip_byte, code_of("prologues.dll").offset + 9);
    assert_string_equal(binary_build_id(original).text, binary_build_id(same).text);
    assert_string_not_equal(binary_build_id(original).text, binary_build_id(other).text);
    binary_close(original);
    binary_close(same);
    binary_close(other);
}

static void cut_short(uint8_t *bytes, size_t *size, uint64_t length) {
    (void)bytes;
    *size = (size_t)length;
}

TEST(a_file_that_is_cut_short_gives_offsets) {
    struct segment code = code_of("gnu64.dll");
    struct symbolizer *symbolizer = symbolizer_new();
    for (uint64_t length = 0; length <= code.offset + code.size; length += 97) {
        struct binary *binary = open_changed("gnu64.dll", cut_short, length);
        struct source_frame frames[SYMBOLS_MAX_INLINED];
        assert_int_equal(symbolize(symbolizer, binary, code.address, frames), 1);
        assert_true(!frames->named && strstr(frames->function, "+0x1000"));
        binary_close(binary);
    }
    symbolizer_free(symbolizer);
}

#ifdef __x86_64__

static void encrypt_code(uint8_t *bytes, size_t *size, uint64_t offset) {
    enum { CODE_BYTES_AT_LEAST = 8 << 10 };
    assert_true(offset + CODE_BYTES_AT_LEAST <= *size);
    uint64_t seed = 1;
    for (size_t at = 0; at < CODE_BYTES_AT_LEAST; at++)
        bytes[offset + at] = (uint8_t)random_next(&seed);
}

enum { MOST_STEPS = 256, COPY_BYTES = 8 << 10, IMAGE_BYTES = 64 << 10, TRAP_FLAG = 0x100 };

static struct {
    struct binary *binary;
    uint8_t *image;
    uint64_t outer_sp; /* just after the call into the image */
    size_t count;
    struct step {
        struct stack_copy stack;
        uint8_t bytes[COPY_BYTES];
        size_t depth; /* counted from the calls and returns that have run */
    } steps[MOST_STEPS];
} trace;

/* The copy ends below the return address into this test. */
__attribute__((no_sanitize("address", "thread"))) static void on_step(int number, siginfo_t *information,
                                                                      void *context) {
    static const int BY_NUMBER[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
                                    REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    (void)number, (void)information;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    uint64_t pc = (uint64_t)registers[REG_RIP];
    uint64_t sp = (uint64_t)registers[REG_RSP];
    if (pc - (uintptr_t)trace.image >= IMAGE_BYTES || trace.count == MOST_STEPS) {
        registers[REG_EFL] &= trace.count ? ~TRAP_FLAG : -1;
        return;
    }
    struct step *step = &trace.steps[trace.count++];
    const uint8_t *last = trace.count > 1 ? (const uint8_t *)step[-1].stack.pc : NULL;
    trace.outer_sp = last ? trace.outer_sp : sp;
    step->depth = last ? step[-1].depth + (*last == 0xE8) - (*last == 0xC3) : 1;
    step->stack = (struct stack_copy){pc, .known = 0xFFFF, .address = sp, step->bytes, trace.outer_sp - sp};
    for (size_t index = 0; index < COUNT_OF(BY_NUMBER); index++)
        step->stack.registers[index] = (uint64_t)registers[BY_NUMBER[index]];
    for (size_t at = 0; at < step->stack.size; at++)
        step->bytes[at] = ((const volatile uint8_t *)sp)[at];
}

static const struct binary *find_image(void *context, uint64_t pc, uint64_t *bias) {
    (void)context;
    *bias = (uintptr_t)trace.image;
    return pc - *bias < IMAGE_BYTES ? trace.binary : NULL;
}

static void run_in_steps(const char *name) {
    struct pe_file file;
    trace.binary = open_fixture(name);
    trace.image = mmap(NULL, IMAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pe_file_open(&file, trace.binary));
    ARRAY_EACH (section, file.sections)
        pe_read(&file, section->stored.address, trace.image + section->stored.address, section->stored.size);
    void(__attribute__((ms_abi)) * run)(void) = (__typeof__(run))(trace.image + file.entry_point);
    pe_file_close(&file);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    __asm__ volatile("pushf\n orw %0, (%%rsp)\n popf" : : "i"(TRAP_FLAG) : "memory");
    run();
}

TEST(every_instruction_is_unwound) {
#ifdef __SANITIZE_THREAD__
    skip(); /* which runs much code of its own around a handler */
#endif
    run_in_steps("prologues.dll");
    struct unwinder *unwinder = unwinder_new();
    struct symbolizer *symbolizer = symbolizer_new();
    size_t deepest = 0;
    for (const struct step *step = trace.steps; step < trace.steps + trace.count; step++) {
        static const char *const CHAIN[] = {"run", "with_alloca", "saves_at_home", "chained", "tail_calls"};
        struct code_address frames[16];
        size_t count = unwind(unwinder, &step->stack, find_image, NULL, frames, COUNT_OF(frames), &(bool){false});
        if (count != step->depth)
            fail_msg("%zu frames and not %zu at 0x%lx", count, step->depth, frames->address);
        for (size_t depth = 1; depth < count; depth++) {
            struct source_frame named[SYMBOLS_MAX_INLINED];
            symbolize(symbolizer, trace.binary, frames[depth].address, named);
            assert_string_equal(named->function, CHAIN[count - 1 - depth]);
        }
        deepest = count > deepest ? count : deepest;
    }
    assert_int_equal(deepest, 6);

    /* With the code encrypted in the file, no return address can be checked, and the tables must do. */
    struct binary *plain = trace.binary;
    trace.binary = open_changed("prologues.dll", encrypt_code, code_of("prologues.dll").offset);
    const struct step *step = trace.steps;
    while (step->depth < deepest)
        step++;
    struct code_address frames[16];
    assert_int_equal(unwind(unwinder, &step->stack, find_image, NULL, frames, COUNT_OF(frames), &(bool){false}),
                     deepest);
    symbolizer_free(symbolizer);
    unwinder_free(unwinder);
    binary_close(trace.binary);
    binary_close(plain);
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_export_names_only_its_own_function),
        cmocka_unit_test(coff_symbols_name_every_function),
        cmocka_unit_test(dwarf_gives_lines_and_inlined_functions),
        cmocka_unit_test(a_pdb_has_the_id_and_the_names_of_its_library),
        cmocka_unit_test(with_no_codeview_record_the_code_is_the_id),
        cmocka_unit_test(a_file_that_is_cut_short_gives_offsets),
#ifdef __x86_64__
        cmocka_unit_test(every_instruction_is_unwound),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
