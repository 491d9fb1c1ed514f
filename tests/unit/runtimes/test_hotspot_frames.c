/* The walker on a made-up VM, whole and damaged. tests/heavy/test_managed.py holds it against real ones.
 * The stack has a compiled method, called by an interpreted one, called from native code. */
#include "testing.h"

#include <string.h>

#include "runtimes/hotspot/frames.h"
#include "runtimes/hotspot/methods.h"

/* Every field is a word, at the offset of its number, so an object fits in 0x200 bytes. */
enum {
    // clang-format off
    THREAD = 0x10000, HEAP = 0x10400, MAP = 0x10800, BLOB_TITLE = 0x10900, METHODS = 0x11000,
    CODE = 0x14000, BLOB = CODE + 0x200, COMPILED = CODE + 0x400, INTERPRETER = CODE + 0x800, ENTRY = CODE + 0xC00,
    STACK = 0x15000, SP = STACK + 0x100, FP = SP + 0x80, ENTRY_FP = FP + 0x80, WRAPPER = ENTRY_FP + 0x40, END = 0x15800,
    // clang-format on
    METHOD_BYTES = 0x1000,
    FRAME_WORDS = 4,
    MOST_READS = 2000000,
};

static uint64_t words[(END - THREAD) / 8];
static struct jd_hotspot_layout layout;
static uint64_t reads;
static char seen[256];

static uint64_t *at(uint64_t address) {
    return &words[(address - THREAD) / 8];
}

static void set(uint64_t object, enum jd_hotspot_field field, uint64_t value) {
    *at(object + layout.offsets[field]) = value;
}

static bool read_words(void *context, uint64_t address, void *to, size_t size) {
    (void)context;
    assert_true(++reads < MOST_READS);
    bool is_inside = address >= THREAD && address < END && size <= END - address;
    if (is_inside)
        memcpy(to, (const char *)words + (address - THREAD), size);
    return is_inside;
}

static uint64_t make_symbol(uint64_t symbol, const char *text) {
    set(symbol, SYMBOL_LENGTH, strlen(text));
    memcpy(at(symbol + layout.offsets[SYMBOL_TEXT]), text, strlen(text));
    return symbol;
}

/* One object serves as the method, its body, its pool and its class. */
static uint64_t make_method(uint64_t method, const char *name) {
    set(method, METHOD_BODY, method);
    set(method, BODY_POOL, method);
    set(method, POOL_CLASS, method);
    set(method, CLASS_POOL, method);
    set(method, CLASS_NAME, make_symbol(method + 0x400, "game/World"));
    *at(method + layout.pool_bytes) = make_symbol(method + 0x600, name);
    return method;
}

static void make_vm(void) {
    memset(words, 0, sizeof words);
    layout = (struct jd_hotspot_layout){.version = 17,
                                        .block_bytes = BLOB - CODE,
                                        .body_bytes = 0x200,
                                        .pool_bytes = 0x300,
                                        .pc_bytes = 16,
                                        .wrapper_slot = -6,
                                        .heaps = {HEAP},
                                        .interpreter_start = INTERPRETER,
                                        .interpreter_end = ENTRY,
                                        .entry_return = ENTRY,
                                        .jni_functions = 77,
                                        .jni_offset = 0x300};
    for (size_t field = 0; field < JD_HOTSPOT_FIELD_COUNT; field++) {
        layout.offsets[field] = (uint16_t)(8 * field);
        layout.sizes[field] = 8;
    }
    layout.offsets[HEAP_SEGMENT_MAP] = 0x200;
    *at(THREAD + layout.jni_offset) = layout.jni_functions;
    set(THREAD, THREAD_STATE, 8);
    set(THREAD, THREAD_STACK_BASE, END);
    set(THREAD, THREAD_STACK_SIZE, END - STACK);
    set(HEAP + layout.offsets[HEAP_MEMORY], SPACE_LOW, CODE);
    set(HEAP + layout.offsets[HEAP_MEMORY], SPACE_HIGH, STACK);
    set(HEAP + layout.offsets[HEAP_SEGMENT_MAP], SPACE_LOW, MAP);
    set(HEAP, HEAP_SEGMENT_SHIFT, 10);
    *at(MAP) = 0xFFFF0100;
    set(CODE, BLOCK_IS_USED, true);
    memcpy(at(BLOB_TITLE), "nmethod", sizeof "nmethod");
    set(BLOB, BLOB_NAME, BLOB_TITLE);
    set(BLOB, BLOB_SIZE, INTERPRETER - BLOB);
    set(BLOB, BLOB_CODE, COMPILED);
    set(BLOB, BLOB_FRAME_WORDS, FRAME_WORDS);
    set(BLOB, BLOB_FRAME_COMPLETE, 16);
    set(BLOB, CODE_METHOD, make_method(METHODS, "step"));
    *at(SP + 8 * (FRAME_WORDS - 2)) = FP;
    *at(SP + 8 * (FRAME_WORDS - 1)) = INTERPRETER + 64;
    *at(FP - 24) = make_method(METHODS + METHOD_BYTES, "update");
    *at(FP - 8) = FP + 16;
    *at(FP) = ENTRY_FP;
    *at(FP + 8) = ENTRY;
    *at(ENTRY_FP - 48) = WRAPPER;
}

static bool note(void *context, struct jd_hotspot *vm, uint64_t method, uint64_t position, uint64_t anchor) {
    struct jd_hotspot_method found;
    if (!jd_hotspot_describe(vm, method, position, &found) || strlen(seen) + strlen(found.name) + 2 > sizeof seen)
        return false;
    *(uint64_t *)context = anchor;
    memcpy(stpcpy(seen + strlen(seen), found.name), " ", 2);
    return true;
}

/* Returns the last frame's anchor, or 0 if the walk was cut short. */
static uint64_t walk(struct jd_hotspot_registers registers) {
    struct jd_hotspot vm = {&layout, .memory = {.read = read_words}};
    uint64_t anchor = 0;
    reads = 0;
    seen[0] = '\0';
    bool is_whole = jd_hotspot_open(&vm, THREAD) &&
                    jd_hotspot_walk(&vm, THREAD, &registers, &(struct jd_hotspot_visitor){note, &anchor});
    return is_whole ? anchor : 0;
}

TEST(a_method_is_found_at_each_stage_of_making_its_frame) {
    make_vm();
    const struct jd_hotspot_registers stages[] = {
        {COMPILED, SP + 8 * (FRAME_WORDS - 1), .fp = FP},     /* at its entry */
        {COMPILED + 8, SP + 8 * (FRAME_WORDS - 2), .fp = FP}, /* after pushing rbp */
        {COMPILED + 64, SP, .fp = 12345},                     /* in its body, where rbp holds data */
    };
    for (size_t index = 0; index < sizeof stages / sizeof *stages; index++) {
        assert_int_equal(walk(stages[index]), ENTRY_FP + 16 + JD_ANCHOR_AT_ENTRY);
        assert_string_equal(seen, "World.step World.update ");
    }
}

TEST(frames_that_reach_no_entry_get_no_names) {
    make_vm();
    *at(FP + 8) = INTERPRETER + 64;
    *at(FP) = FP;
    walk((struct jd_hotspot_registers){COMPILED + 64, SP, .fp = 0});
    assert_string_equal(seen, "");
}

TEST(any_damage_is_survived) {
    uint64_t seed = 1;
    int changed = 0;
    for (int round = 0; round < 3000; round++) {
        make_vm();
        for (size_t index = 0; index < sizeof words / sizeof *words; index++)
            if (random_next(&seed) % (words[index] ? 20 : 200) == 0)
                words[index] = round % 2 ? random_next(&seed) : (uint64_t)random_between(&seed, THREAD, END) & ~7u;
        walk((struct jd_hotspot_registers){COMPILED + 64, SP, .fp = FP});
        changed += strcmp(seen, "World.step World.update ") != 0;
    }
    assert_in_range(changed, 1000, 2900);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_is_found_at_each_stage_of_making_its_frame),
        cmocka_unit_test(frames_that_reach_no_entry_get_no_names),
        cmocka_unit_test(any_damage_is_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
