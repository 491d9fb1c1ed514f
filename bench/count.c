/* What each kind of statistic costs while two threads use it at once. */
#include <judder.h>
#include <pthread.h>
#include <time.h>

enum { CALLS = 10000000, THREADS = 2 };

JD_COUNTER(counter, "A sum");
JD_MAXIMUM(maximum, "A maximum");
JD_HISTOGRAM(histogram, "A histogram");
JD_SECONDS(timer, "A scoped timer");

enum kind { COUNTER, MAXIMUM, HISTOGRAM, TIMER, KINDS };

static void *use(void *argument) {
    enum kind kind = *(const enum kind *)argument;
    for (uint64_t call = 0; kind == COUNTER && call < CALLS; call++)
        jd_count(counter, 1);
    for (uint64_t call = 0; kind == MAXIMUM && call < CALLS; call++)
        jd_observe(maximum, call % 1000);
    for (uint64_t call = 0; kind == HISTOGRAM && call < CALLS; call++)
        jd_observe(histogram, call % 1000);
    for (uint64_t call = 0; kind == TIMER && call < CALLS; call++) {
        JD_TIMED(timer);
    }
    return NULL;
}

int main(void) {
    static const char *const NAMES[KINDS] = {"counter", "maximum", "histogram", "timer"};
    for (enum kind kind = COUNTER; kind < KINDS; kind++) {
        pthread_t threads[THREADS];
        clock_t start = clock();
        for (int index = 0; index < THREADS; index++)
            if (pthread_create(&threads[index], NULL, use, &kind))
                return 2;
        for (int index = 0; index < THREADS; index++)
            pthread_join(threads[index], NULL);
        printf("%s %.1f ns\n", NAMES[kind], (double)(clock() - start) / CLOCKS_PER_SEC * 1e9 / CALLS / THREADS);
    }
    return 0;
}
