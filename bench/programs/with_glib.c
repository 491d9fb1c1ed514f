#include <glib.h>

#include "bursts.h"

WORK(disabled, g_debug("%d of %d", index, BURST))

int main(int argc, char **argv) {
    static const struct work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(disabled)};
    return RUN_BURSTS(WORKS);
}
