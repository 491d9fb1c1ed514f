/* What every unit test includes: cmocka, and random numbers that repeat from run to run. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* base/error.h has a function of this name */
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t random_next(uint64_t *seed) {
    uint64_t value = (*seed += 0x9E3779B97F4A7C15u);
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9u;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBu;
    return value ^ (value >> 31);
}

/* From `low` to `high`, both included. */
static inline int64_t random_between(uint64_t *seed, int64_t low, int64_t high) {
    return low + (int64_t)(random_next(seed) % (uint64_t)(high - low + 1));
}
