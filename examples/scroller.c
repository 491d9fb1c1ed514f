/* A text scroller for a 128x32 LED panel, as a display service would be written, with a pretend panel.
 *
 *   JUDDER_RECORD="--stats-file /dev/shm/scroller.json" ./scroller &
 *   judder soak --duration 20 /dev/shm/scroller.json
 *   kill -USR1 $!      # from now on the strip is extended the slow way, and the soak fails
 *
 * An argument sets the panel's rate in Hz (100).
 */
#include <judder.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 128, HEIGHT = 32, COLUMNS_IN_A_WORD = 12, STRIP_COLUMNS = WIDTH + COLUMNS_IN_A_WORD };

static volatile sig_atomic_t slow, stopping;
static int64_t panel_period_ns;
static unsigned char strip[STRIP_COLUMNS][HEIGHT], panel[WIDTH][HEIGHT];

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void sleep_until(int64_t ns) {
    while (
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){ns / 1000000000, ns % 1000000000}, NULL)) {
    }
}

/* Blocks until the panel's next refresh, as a real driver's swap does. */
static void swap_on_vsync(void *unused) {
    (void)unused;
    sleep_until((now_ns() / panel_period_ns + 1) * panel_period_ns);
}

/* Draws the next word at the strip's end. The slow way waits for its font to come off an SD card. */
static void extend_strip(void) {
    memmove(strip, strip[COLUMNS_IN_A_WORD], sizeof panel);
    if (slow)
        sleep_until(now_ns() + panel_period_ns * 3 / 2);
    for (int column = WIDTH; column < STRIP_COLUMNS; column++)
        memset(strip[column], (int)(random() % 256), HEIGHT);
    jd_op("extend", COLUMNS_IN_A_WORD * HEIGHT);
}

static void show(int offset) {
    int64_t start_ns = now_ns();
    memcpy(panel, strip[offset], sizeof panel);
    int64_t copied_ns = now_ns();
    swap_on_vsync(NULL);
    int64_t shown_ns = now_ns();
    jd_frame_with(&(struct jd_frame_info){.size = sizeof(struct jd_frame_info),
                                          .time_ns = shown_ns,
                                          .blit_ns = copied_ns - start_ns,
                                          .wait_ns = shown_ns - copied_ns});
}

static void on_signal(int number) {
    if (number == SIGUSR1)
        slow = !slow;
    else
        stopping = 1;
}

int main(int count, char **words) {
    double hz = count > 1 ? strtod(words[1], NULL) : 100;
    if (!(hz >= 1 && hz <= 1000)) {
        fputs("usage: scroller [HZ]\n", stderr);
        return 2;
    }
    panel_period_ns = (int64_t)(1e9 / hz);
    signal(SIGUSR1, on_signal);
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);

    /* With the idle rate known, a scroller that only ever manages half of it shows as late, not as steady. */
    if (!jd_measure_refresh(swap_on_vsync, NULL, 0.5, &hz))
        jd_set_refresh(NULL, hz);
    jd_set_fact("panel", "128x32");

    for (int offset = 0; !stopping; offset = (offset + 1) % COLUMNS_IN_A_WORD) {
        if (!offset)
            extend_strip();
        show(offset);
    }

    struct jd_totals totals = {.size = sizeof totals};
    if (!jd_get_totals(NULL, &totals))
        printf("%llu of %llu frames were late\n", (unsigned long long)totals.late_frames,
               (unsigned long long)totals.frames);
    return 0;
}
