/* Prints the time at which main began. */
#include <stdio.h>
#include <time.h>

int main(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    printf("main_s %.6f\n", (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    return 0;
}
