// Inlined functions that only their own file can see. GCC describes those with no symbol, and a lambda with no line.
#include <ctime>

#define INLINED __attribute__((always_inline))

static volatile unsigned sink;

template <typename Count> static inline INLINED void burn(Count ms) {
    for (clock_t end = clock() + ms * 1000; clock() < end;)
        for (int turn = 0; turn < 200000; turn++)
            sink = sink * 3 + 1;
}

int main() {
    auto first = []() INLINED { burn(100L); };
    auto second = []() INLINED { burn(100L); };
    first();
    second();
}
