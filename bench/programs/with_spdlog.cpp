#include <spdlog/spdlog.h>

#include "bursts.h"

WORK(disabled, spdlog::debug("{} of {}", index, int{BURST}))

int main(int argc, char **argv) {
    static const work WORKS[] = {ROW(counter_read), ROW(flag_test), ROW(disabled)};
    return RUN_BURSTS(WORKS);
}
