#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "recorder/symbols/code/function_name.h"
#include "self.h"
#include "testing.h"

static struct source_frame frames[SYMBOLS_MAX_INLINED];

static size_t name_place(struct code_address place) {
    return symbolize(symbolizer, place.binary, place.address, frames);
}

/* The place from which a fixture's function calls its callback. */
static struct code_address callback_site(const char *library, const char *function) {
    fixture_run(library, function);
    return unwind_copied().frames[1];
}

static void expect_inlining(const char *library) {
    static const char *const names[] = {"inlined_inner", "inlined_outer", "inlining"};
    if (name_place(callback_site(library, "inlining")) != COUNT_OF(names))
        fail_msg("%s: no inlined frames in %s", library, frames[0].function);
    const int *lines = fixture_symbol(library, "marked_lines");
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        assert_string_equal(frames[index].function, names[index]);
        assert_non_null(strstr(frames[index].file, "fixtures/chain.c"));
        assert_int_equal(frames[index].line, lines[index]);
        assert_non_null(strstr(frames[index].function_file, "fixtures/chain.c"));
        assert_in_range(frames[index].function_line, lines[index] - 5, lines[index]);
        assert_int_equal(frames[index].inlined, index < 2);
        assert_int_equal(frames[index].entry, self_place((uintptr_t)fixture_symbol(library, "inlining")).address);
        assert_true(frames[index].named);
    }
}

TEST(gives_inlined_functions_with_their_lines) {
    static const char *const libraries[] = {"optimised.so", "unoptimised.so", "compressed.so", "dwarf4.so",
                                            "clang.so",     "gold.so",        "dwz.so",        "debug_sup.so",
                                            "dwo.so",       "dwo4.so",        "clang_dwo.so"};
    for (size_t index = 0; index < COUNT_OF(libraries); index++)
        if (fixture_exists(libraries[index]))
            expect_inlining(libraries[index]);
}

TEST(finds_separate_debug_files) {
    expect_inlining("split.so");
    expect_inlining("split_no_id.so");
}

TEST(keeps_lines_when_a_dwo_file_is_missing) {
    assert_int_equal(name_place(callback_site("dwo_lost.so", "plain")), 1);
    assert_string_equal(frames[0].function, "hidden_leaf");
    assert_int_not_equal(frames[0].line, 0);
}

TEST(keeps_names_when_debug_information_is_too_large) {
    struct code_address place = callback_site("optimised.so", "plain");
    struct symbolizer *frugal = symbolizer_new();
    struct binary *unread = binary_open(place.binary->path, NULL, NULL, 0);
    symbolizer_set_debug_budget(frugal, 100);
    assert_int_equal(symbolize(frugal, unread, place.address, frames), 1);
    assert_string_equal(frames[0].function, "hidden_leaf");
    assert_string_equal(frames[0].file, "");
    assert_int_equal(frames[0].line, 0);
    symbolizer_free(frugal);
    binary_close(unread);
}

TEST(names_a_stripped_function_by_its_start) {
    struct code_address place = callback_site("stripped.so", "plain");
    assert_int_equal(name_place(place), 1);
    assert_false(frames[0].named);
    uint64_t entry = frames[0].entry;
    assert_in_range(place.address - entry, 1, 64);

    char expected[64];
    snprintf(expected, sizeof expected, "stripped.so+0x%" PRIx64, entry);
    for (uint64_t address = entry; address <= place.address; address++) {
        name_place((struct code_address){place.binary, address});
        assert_string_equal(frames[0].function, expected);
    }
    expect_whole_with("stripped", " plain ");
}

TEST(qualifies_cxx_names) {
    if (!fixture_exists("scopes.so")) /* a cross build has no C++ compiler */
        skip();
    fixture_run("scopes.so", "scopes");
    expect_whole_with("C++", " game::(anonymous namespace)::Local::poke game::World<int>::advance game::update::");
    expect_whole_with("C++", "::operator() game::update scopes ");
}

TEST(prefers_public_names) {
    static const char *const names[] = {"read", "write", "malloc", "nanosleep", "pthread_mutex_lock", "poll", "open"};
    void *library = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        skip();
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        size_t count = name_place(self_place((uintptr_t)dlsym(library, names[index]) + 4));
        assert_string_equal(frames[count - 1].function, names[index]);
    }
}

TEST(names_functions_in_the_vdso) {
    void *library = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = library ? dlsym(library, "__vdso_clock_gettime") : NULL;
    if (!function)
        skip();
    name_place(self_place((uintptr_t)function));
    assert_string_equal(frames[0].function, "clock_gettime");
}

TEST(names_an_address_outside_any_binary) {
    assert_int_equal(name_place((struct code_address){NULL, 0xabc}), 1);
    assert_string_equal(frames[0].function, "0xabc");
    assert_false(frames[0].named);
}

TEST(demangles) {
    static const char *const cases[][2] = {
        {"draw.isra.0", "draw"},
        {"draw.part.0.constprop.1.cold", "draw"},
        {"draw.cold.llvm.123", "draw"},
        {"read@@GLIBC_2.2.5", "read"},
        {"main.partition", "main.partition"},
        {"_Z", "_Z"},
        {"_ZNK4game5World4drawEif.cold", "game::World::draw"},
        {"_ZN4game4nameB5cxx11Ev", "game::name"},
        {"_ZN12_GLOBAL__N_14tickEv", "(anonymous namespace)::tick"},
        {"_ZZN4game3runEiENKUlfE_clEf", "game::run::{lambda#1}::operator()"},
        {"_ZZNK1AltERKS_ENKUlvE_clEv", "A::operator<::{lambda#1}::operator()"},
        {"_ZNKSt8functionIFviEEclEi", "std::function<void (int)>::operator()"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN4game5world4step17h0123456789abcdefE.llvm.42", "game::world::step"},
        {"_ZN4game3run28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "game::run::{{closure}}"},
        {"_RNvNtCs1234_4game5world4step", "game::world::step"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct name_text name;
        demangle(cases[index][0], &name);
        assert_string_equal(name.text, cases[index][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_inlined_functions_with_their_lines),
        cmocka_unit_test(finds_separate_debug_files),
        cmocka_unit_test(keeps_lines_when_a_dwo_file_is_missing),
        cmocka_unit_test(keeps_names_when_debug_information_is_too_large),
        cmocka_unit_test(names_a_stripped_function_by_its_start),
        cmocka_unit_test(qualifies_cxx_names),
        cmocka_unit_test(prefers_public_names),
        cmocka_unit_test(names_functions_in_the_vdso),
        cmocka_unit_test(names_an_address_outside_any_binary),
        cmocka_unit_test(demangles),
    };
    return cmocka_run_group_tests(tests, self_set_up, self_tear_down);
}
