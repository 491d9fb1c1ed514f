/* A forwarder's handler must see all 13 arguments of a call, and the target must still get them. Prints both lists. */
#include <stdio.h>

#include "inprocess/agent/hooking/forward.h"

enum { ARGUMENTS = 13 };

typedef void many(int, int, int, int, int, int, int, int, int, int, int, int, int);

many forwarder; /* in forwarder.S */
uintptr_t handler(uintptr_t forwarder_number, const uintptr_t *arguments);

static void target(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l, int m) {
    printf("%d %d %d %d %d %d %d %d %d %d %d %d %d\n", a, b, c, d, e, f, g, h, i, j, k, l, m);
}

uintptr_t handler(uintptr_t forwarder_number, const uintptr_t *arguments) {
    (void)forwarder_number;
    for (int index = 0; index < ARGUMENTS; index++)
        printf("%d%c", (int)jd_forwarded_argument(arguments, index), index + 1 < ARGUMENTS ? ' ' : '\n');
    return (uintptr_t)target;
}

int main(void) {
    forwarder(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13);
}
