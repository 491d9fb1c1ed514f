#include "testing.h"

#include <string.h>

#include "recorder/symbols/code/spin_loop.h"

/* Whether the place at `offset` in the code is a spin. Breakpoints surround the code. */
#define SPINS(offset, ...) spins_at(offset, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static bool spins_at(size_t offset, const uint8_t *bytes, size_t size) {
    uint8_t code[2 * SPIN_REACH_BYTES];
    memset(code, 0xCC, sizeof code);
    memcpy(code + SPIN_REACH_BYTES - offset, bytes, size);
    return is_spin_loop(code);
}

TEST(a_loop_that_waits_for_memory_is_a_spin_and_a_loop_that_works_is_not) {
#if MACHINE == EM_X86_64
    /* pause; dec %eax; jnz */
    assert_true(SPINS(2, 0xF3, 0x90, 0xFF, 0xC8, 0x75, 0xFA));
    /* mov (%rdi),%eax; test %eax,%eax; je: at each instruction, and after the loop */
    for (size_t offset = 0; offset <= 6; offset += 2)
        assert_int_equal(SPINS(offset, 0x8B, 0x07, 0x85, 0xC0, 0x74, 0xFA), offset < 6);
    /* cmpb $0,flag(%rip); je */
    assert_true(SPINS(0, 0x80, 0x3D, 1, 2, 3, 4, 0, 0x74, 0xF7));
    /* A list: mov (%r8),%r8; test %r8,%r8; jne */
    assert_false(SPINS(0, 0x4D, 0x8B, 0x00, 0x4D, 0x85, 0xC0, 0x75, 0xF8));
    /* A chain of indexes: mov (%rdi,%rax,4),%eax; test %eax,%eax; jne */
    assert_false(SPINS(0, 0x8B, 0x04, 0x87, 0x85, 0xC0, 0x75, 0xF9));
    /* A search: inc %rax; cmpb $0,(%rax); jne */
    assert_false(SPINS(3, 0x48, 0xFF, 0xC0, 0x80, 0x38, 0x00, 0x75, 0xF8));
    /* A loop that nothing can end: jmp . */
    assert_false(SPINS(0, 0xEB, 0xFE));
#else
    /* yield; ldr w0,[x1]; cbz, and then the same with an add in place of the yield */
    assert_true(SPINS(4, 0x3F, 0x20, 0x03, 0xD5, 0x20, 0x00, 0x40, 0xB9, 0xC0, 0xFF, 0xFF, 0x34));
    assert_false(SPINS(4, 0x21, 0x10, 0x00, 0x91, 0x20, 0x00, 0x40, 0xB9, 0xC0, 0xFF, 0xFF, 0x34));
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_that_waits_for_memory_is_a_spin_and_a_loop_that_works_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
