// Two functions with one name, in one file.
#include <ctime>

static volatile unsigned sink;

__attribute__((noipa)) void draw(int ms) {
    for (clock_t end = clock() + ms * 1000; clock() < end;)
        for (int turn = 0; turn < 200000; turn++)
            sink = sink * 3 + 1;
}

__attribute__((noipa)) void draw(double ms) {
    for (clock_t end = clock() + static_cast<clock_t>(ms * 1000); clock() < end;)
        for (int turn = 0; turn < 200000; turn++)
            sink = sink * 5 + 1;
}

int main() {
    draw(100);
    draw(100.0);
}
