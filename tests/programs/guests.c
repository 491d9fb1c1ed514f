/* Programs whose critical path is known.
 *
 *   guests handles    two real threads run fibers, one of which is made anew for every frame
 *   guests crowd      more fibers than the recorder follows
 *   guests nice       real threads alone, one of which lowers its priority after it began
 *   guests long       frames for longer than a recording keeps in detail
 */
#include <errno.h>
#include <judder.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "loop.h"

enum { FRAMES = 40, GAME = 0x101, NAMELESS = 0x102, UNTOUCHED = 12345 };

static const uint32_t JOB = UINT32_MAX;
static sem_t asked, answered;

static void wait_on(sem_t *semaphore) {
    while (sem_wait(semaphore)) {
    }
}

static void *run_jobs(void *unused) {
    for (int frame = 0; frame <= FRAMES; frame++) {
        wait_on(&asked);
        errno = UNTOUCHED;
        jd_fiber_state(JOB, jd_fiber_declare_state("decode", 0));
        REQUIRE(errno == UNTOUCHED);
        work_for(MS);
        jd_fiber_wake(GAME, JOB);
        jd_fiber_end(JOB);
        sem_post(&answered);
    }
    return unused;
}

static void reuse_handles(void) {
    pthread_t worker;
    REQUIRE(!pthread_create(&worker, NULL, run_jobs, NULL));
    jd_fiber_name(GAME, "a name of over sixteen bytes", -3, JD_ROLE_MAIN);
    jd_fiber_name(0, "the host", 0, 0);
    jd_fiber_state(NAMELESS, JD_STATE_HOST);
    for (int frame = 0; frame <= FRAMES; frame++) {
        jd_fiber_name(JOB, frame % 2 ? "odd job" : "even job", 7, 0);
        jd_fiber_state(JOB, JD_STATE_WAIT_SYNC);
        jd_fiber_state(GAME, jd_fiber_declare_state("vblank", 1));
        wait_for_tick(10 * MS);
        jd_fiber_wake(GAME, 0);
        jd_fiber_state(GAME, JD_STATE_WAIT_CV);
        jd_fiber_wake(JOB, GAME);
        sem_post(&asked);
        wait_on(&answered);
        jd_fiber_state(GAME, JD_STATE_RUN);
        errno = UNTOUCHED;
        jd_fiber_frame(GAME);
        REQUIRE(errno == UNTOUCHED);
    }
    pthread_join(worker, NULL);
    jd_fiber_state(NAMELESS, 11);
    for (int frame = 0; frame < 2; frame++) {
        wait_for_tick(10 * MS);
        jd_frame_with(
            &(struct jd_frame_info){.size = sizeof(struct jd_frame_info), .stream = "second", .fiber = NAMELESS});
    }
}

static void make_a_crowd(void) {
    for (uint32_t handle = 1; handle <= 20000; handle++) {
        jd_fiber_name(handle, "extra", 0, 0);
        if (handle % 500 == 0) {
            wait_for_tick(10 * MS);
            jd_fiber_state(1, JD_STATE_RUN);
            jd_fiber_frame(1);
        }
    }
}

static void *help(void *unused) {
    pthread_setname_np(pthread_self(), "helper");
    for (int frame = 0;; frame++) {
        wait_on(&asked);
        if (frame == 10)
            REQUIRE(!setpriority(PRIO_PROCESS, (id_t)gettid(), 19));
        usleep(5000);
        sem_post(&answered);
    }
    return unused;
}

static void run_until(int64_t end_ns, int least_frames, int has_helper) {
    pthread_t helper;
    REQUIRE(!has_helper || !pthread_create(&helper, NULL, help, NULL));
    for (int frame = 0; frame <= least_frames || now_ns() < end_ns; frame++) {
        if (has_helper) {
            sem_post(&asked);
            wait_on(&answered);
        }
        wait_for_tick(10 * MS);
        jd_frame();
    }
}

int main(int count, char **words) {
    REQUIRE(count == 2 && !sem_init(&asked, 0, 0) && !sem_init(&answered, 0, 0));
    if (!strcmp(words[1], "handles"))
        reuse_handles();
    else if (!strcmp(words[1], "crowd"))
        make_a_crowd();
    else if (!strcmp(words[1], "nice"))
        run_until(now_ns() + 2000 * MS, 150, 1);
    else
        run_until(now_ns() + 4500 * MS, 450, 0);
    return 0;
}
