// Leaving a hooked call by cancellation, an exception or longjmp.
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <stdexcept>

#include "scene.h"

struct Farewell {
    ~Farewell() {
        puts("destroyed");
    }
};

static int never_written[2];
static sem_t never_posted;

static void wait_on_condition() {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&condition, &mutex);
}

static void *block_in(void *call) {
    Farewell farewell;
    reinterpret_cast<void (*)()>(call)();
    return nullptr;
}

static void cancel_waits() {
    REQUIRE(!pipe(never_written) && !sem_init(&never_posted, 0, 0));
    void (*const calls[])() = {
        [] { sleep(1000); },
        [] { poll(nullptr, 0, -1); },
        [] { sem_wait(&never_posted); },
        [] {
            char byte;
            REQUIRE(read(never_written[0], &byte, 1));
        },
        [] { eglSwapBuffers([] { pause(); }, nullptr); },
        wait_on_condition,
    };
    for (auto call : calls) {
        pthread_t thread = start_thread(block_in, reinterpret_cast<void *>(call));
        usleep(3000);
        pthread_cancel(thread);
        SEE(join(thread) == PTHREAD_CANCELED);
    }
}

static void *work_while_cancelled(void *reached_end) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_cancel(pthread_self());
    pthread_mutex_lock(&mutex);
    get_sampled();
    pthread_mutex_unlock(&mutex);
    pthread_setname_np(pthread_self(), "cancelled");
    sem_post(&never_posted);
    *static_cast<bool *>(reached_end) = true;
    pthread_testcancel();
    return nullptr;
}

static void no_new_cancellation_point() {
    bool reached_end = false;
    sem_init(&never_posted, 0, 0);
    SEE(join(start_thread(work_while_cancelled, &reached_end)) == PTHREAD_CANCELED);
    SEE(reached_end);
}

static void throw_from_present() {
    try {
        Farewell farewell;
        eglSwapBuffers([] { throw std::runtime_error("device lost"); }, nullptr);
    } catch (const std::runtime_error &error) {
        puts(error.what());
    }
}

static sigjmp_buf way_out;

static void jump_from_present() {
    if (!sigsetjmp(way_out, 1))
        eglSwapBuffers([] { siglongjmp(way_out, 1); }, nullptr);
    puts("landed");
}

// So many that some leave judder in the middle of writing a record.
static void jump_from_signals() {
    static volatile sig_atomic_t jumps;
    static const itimerval SOON = {{0, 0}, {0, 230}};
    signal(SIGALRM, [](int) { siglongjmp(way_out, 1); });
    sigsetjmp(way_out, 1);
    jumps = jumps + 1;
    if (jumps < 500) {
        setitimer(ITIMER_REAL, &SOON, nullptr);
        for (;;)
            usleep(0);
    }
    usleep(300000);
    for (int wakes = 0, nobody_waits = 0; wakes < 100000; wakes++)
        syscall(SYS_futex, &nobody_waits, FUTEX_WAKE_PRIVATE, 1);
}

PLAY(SCENE(cancel_waits), SCENE(no_new_cancellation_point), SCENE(throw_from_present), SCENE(jump_from_present),
     SCENE(jump_from_signals))
