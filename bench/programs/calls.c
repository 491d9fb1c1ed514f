/* Built with each way of counting calls. It times calls of one function, and of 1,000 in turn. */
#include "bursts.h"

#if __has_attribute(noipa) /* else equal functions become one */
#define APART __attribute__((noipa))
#else
#define APART __attribute__((noinline))
#endif
#define UNCOUNTED __attribute__((no_instrument_function))
#define EMPTY(name)                \
    static APART void name(void) { \
        __asm__ volatile("");      \
    }
#define CALL(name) name();
#define TEN(each, name)                                                                                             \
    each(name##0) each(name##1) each(name##2) each(name##3) each(name##4) each(name##5) each(name##6) each(name##7) \
        each(name##8) each(name##9)
#define HUNDRED(each, name) \
    TEN(each, name##0)      \
    TEN(each, name##1)      \
    TEN(each, name##2)      \
    TEN(each, name##3)      \
    TEN(each, name##4) TEN(each, name##5) TEN(each, name##6) TEN(each, name##7) TEN(each, name##8) TEN(each, name##9)
#define THOUSAND(each, name) \
    HUNDRED(each, name##0)   \
    HUNDRED(each, name##1)   \
    HUNDRED(each, name##2)   \
    HUNDRED(each, name##3)   \
    HUNDRED(each, name##4)   \
    HUNDRED(each, name##5) HUNDRED(each, name##6) HUNDRED(each, name##7) HUNDRED(each, name##8) HUNDRED(each, name##9)

_Static_assert(BURST == 1000, "each of the many is called once in a burst");

EMPTY(one)
THOUSAND(EMPTY, many_)

WORK(one, one())

// NOLINTNEXTLINE(readability-function-size): it is a thousand calls
static UNCOUNTED void work_many(void) {
    THOUSAND(CALL, many_)
}

int main(int argc, char **argv) {
    static const struct work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(one), ROW(many)};
    return RUN_BURSTS(WORKS);
}
