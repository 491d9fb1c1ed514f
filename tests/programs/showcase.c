/* A program with one of everything that exports and live views show, under names that try to be more than text.
 *
 *     showcase FRAMES      a FRAMES of 0 runs until standard input ends
 *
 * Every 20th frame waits for a thread that holds a lock for 50 ms of work. */
#include <judder.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "loop.h"

#define SLY_THREAD "\033]0;x\a\"lo\\der"
#define SLY_STREAM "=cmd|' /C calc'!A0;+1,\"é\"\n\033[2J "

JD_TRACE_RECORDED(net, "Connections");
JD_TRACE(wire, "Bytes \033[31mread");
JD_TWEAK(stall_ms, 0, "Sleep this long in the next frame");
JD_COUNTER(steps, "Steps \"taken\"\nso far");
JD_GAUGE(debt, "What is owed");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, held;

static NAMED void decode_texture(void) {
    JD_ZONE("decode");
    work_for(50 * MS);
}

static void *load(void *unused) {
    pthread_setname_np(pthread_self(), SLY_THREAD);
    for (;;) {
        sem_wait(&wanted);
        pthread_mutex_lock(&lock);
        sem_post(&held);
        decode_texture();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static NAMED void update(int frame) {
    JD_ZONE("update");
    {
        JD_ZONE("physics");
        JD_ZONE("<b>contacts</b>");
        work_for(MS / 4);
    }
    if (frame % 20 == 10) {
        jd_op("@SUM(1,2)|\"x\":3", 4096);
        jd_trace(net, "frame %d loads \033[1m\"this\"", frame);
        sem_post(&wanted);
        sem_wait(&held);
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
    if (frame % 20 == 15) {
        jd_pause_begin_generation("gc", 1);
        work_for(MS);
        jd_pause_end();
    }
    jd_count(steps, 3);
    jd_gauge_set(debt, -frame);
}

static int input_has_ended(void) {
    return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
}

int main(int count, char **words) {
    REQUIRE(count >= 2);
    int frames = atoi(words[1]);
    pthread_t loader;
    REQUIRE(!sem_init(&wanted, 0, 0) && !sem_init(&held, 0, 0) && !pthread_create(&loader, NULL, load, NULL));
    for (int frame = 0; frames ? frame <= frames : !input_has_ended(); frame++) {
        update(frame);
        if (frame && jd_value(stall_ms)) {
            usleep((useconds_t)jd_value(stall_ms) * 1000);
            jd_traces_set("stall_ms=0");
        }
        jd_trace(wire, "frame %d", frame);
        wait_for_tick(10 * MS);
        jd_frame_with(&(struct jd_frame_info){sizeof(struct jd_frame_info), .stream = count > 2 ? SLY_STREAM : NULL});
    }
    return 0;
}
