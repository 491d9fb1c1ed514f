/* Writes numbers two digits at a time. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { JD_DECIMAL_BYTES = 10 };

/* Writes it so that it ends at `end`, and returns its start. */
static inline char *jd_prepend_decimal(char *end, uint32_t value) {
    static const char PAIRS[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    for (; value >= 10; value /= 100) {
        end = memcpy(end - 2, &PAIRS[2 * (size_t)(value % 100)], 2);
        if (value < 100)
            return end;
    }
    *--end = (char)('0' + value);
    return end;
}

/* Returns its end. */
static inline char *jd_put_decimal(char *start, uint32_t value) {
    char *end = start + 1;
    for (uint64_t power = 10; value >= power; power *= 10)
        end++;
    jd_prepend_decimal(end, value);
    return end;
}
