/* Uses the frame API.   announce CASE
 *
 * Most cases give their own timestamps, so that their totals are exact however busy the machine is.
 */
#include <errno.h>
#include <judder.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "loop.h"

#define INFO(...) (&(struct jd_frame_info){.size = sizeof(struct jd_frame_info), __VA_ARGS__})

static const int64_t PERIOD_NS = 10 * MS;
static int64_t clock_ns;

static void present_after(int refreshes, struct jd_frame_info *info) {
    info->time_ns = clock_ns += refreshes * PERIOD_NS;
    REQUIRE(!jd_frame_with(info));
}

static void smooth(int frames) {
    while (frames--)
        present_after(1, INFO());
}

static void *note_from_afar(void *unused) {
    jd_op("patch", 5);
    return unused;
}

static void print_totals(const char *stream) {
    struct jd_totals totals = {.size = sizeof totals};
    REQUIRE(!jd_get_totals(stream, &totals));
    printf("%d frames, %d late, %.0f Hz\n", (int)totals.frames, (int)totals.late_frames, totals.refresh_hz);
}

static void counts(void) {
    REQUIRE(!jd_set_fact("panel", "old") && !jd_set_fact("panel", "128x64"));
    smooth(101);
    present_after(3, INFO(.hold = 3, .blit_ns = MS, .wait_ns = 2 * MS));
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, note_from_afar, NULL) && !pthread_join(thread, NULL));
    jd_op("patch", 7);
    jd_op("mistake", 1);
    jd_op_withdraw("mistake");
    present_after(2, INFO());
    print_totals(NULL);
    smooth(10);
    jd_op("handover", 0);
    present_after(60, INFO());
    smooth(10);
    present_after(1, INFO(.flags = JD_FRAME_STATIC));
    present_after(200, INFO(.flags = JD_FRAME_STATIC));
    smooth(11);
    REQUIRE(!jd_set_moving(NULL, 0) && !jd_set_moving(NULL, 1));
    present_after(100, INFO());
    smooth(10);
}

static void video(void) {
    REQUIRE(!jd_set_refresh("film", 100) && !jd_set_refresh("half", 200));
    for (int frame = 0; frame <= 100; frame++) {
        present_after(1, INFO(.stream = "film", .due_ns = clock_ns + PERIOD_NS - 2 * MS,
                              .flags = frame == 50 ? JD_FRAME_DROPPED : 0));
        present_after(0, INFO(.stream = "half"));
    }
    print_totals("half");
}

static void mistakes(void) {
    double hz;
    errno = EDOM;
    REQUIRE(jd_frame_with(NULL) == -EINVAL && jd_frame_with(INFO(.hold = 70000)) == -EINVAL);
    REQUIRE(jd_frame_with(INFO(.wait_ns = -1)) == -EINVAL && jd_frame_with(INFO(.flags = 64)) == -EINVAL);
    REQUIRE(jd_set_refresh(NULL, -1) == -EINVAL && jd_set_fact("", "x") == -EINVAL &&
            jd_set_fact("x", NULL) == -EINVAL);
    REQUIRE(jd_measure_refresh(free, NULL, 0.01, &hz) == -EAGAIN);
    REQUIRE(jd_get_totals(NULL, &(struct jd_totals){.size = sizeof(struct jd_totals)}) == -ENOTCONN);
    REQUIRE(jd_start_recorder((const char *[]){"-o", "no/such/folder", NULL}) == -EIO);
    jd_op(NULL, 0);
    jd_pause_end();
    REQUIRE(errno == EDOM);
}

static void own_recorder(void) {
    REQUIRE(!jd_set_refresh(NULL, 200) && !jd_set_fact("said", "before"));
    smooth(5);
    REQUIRE(!jd_start_recorder((const char *[]){"-q", "-o", "run.judder", NULL}));
    REQUIRE(jd_start_recorder(NULL) == -EALREADY);
    smooth(21);
    print_totals(NULL);
}

static void real_frames(int frames) {
    while (frames--) {
        wait_for_tick(PERIOD_NS);
        jd_frame();
    }
}

static NAMED void collect(void) {
    jd_pause_begin_generation("gc", 2);
    jd_pause_begin("inner");
    usleep(200000);
    jd_pause_end();
    jd_pause_end();
}

static void pauses(void) {
    real_frames(30);
    jd_pause_begin("gc");
    jd_pause_end();
    collect();
    real_frames(10);
}

static void on_demand(void) {
    int ends[2];
    REQUIRE(!pipe(ends));
    real_frames(30);
    poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 1200);
    real_frames(10);
    usleep(400000);
    real_frames(10);
}

static NAMED void await_line(void) {
    REQUIRE(puts("running") >= 0 && !fflush(stdout) && getchar() != EOF);
}

/* Presents until there is input, which makes it hang until there is more. */
static void service(void) {
    REQUIRE(!jd_set_fact("said", "before") && puts("ready") >= 0 && !fflush(stdout));
    while (!poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0))
        real_frames(1);
    getchar();
    real_frames(20);
    await_line();
    real_frames(5);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        void (*run)(void);
    } CASES[] = {{"counts", counts}, {"video", video},         {"mistakes", mistakes}, {"own_recorder", own_recorder},
                 {"pauses", pauses}, {"on_demand", on_demand}, {"service", service}};
    clock_ns = now_ns();
    for (size_t index = 0; count > 1 && index < sizeof CASES / sizeof *CASES; index++)
        if (!strcmp(words[1], CASES[index].name))
            CASES[index].run();
    return 0;
}
