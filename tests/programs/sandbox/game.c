/* A second of a game that restricts its system calls, or runs in a sandbox. Some frames wait for `loader`, which holds
 * a lock in unpack_room; others sleep in read_disc, where only the recorder can see them.
 *
 *     game [RESTRICTION [HOW]]
 *
 * RESTRICTION is none, proton, libc, dispatch, dispatch-all, deny=NUMBERS or allow=NUMBERS. With HOW, the game is a
 * child that inherits the filter: by fork, exec, spawn or system. FRAMES in the environment shortens the game. */
#include <pthread.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/wait.h>

#include "restrictions.h"

void eglSwapBuffers(void (*during)(void), void *surface);

enum { FRAMES_IN_A_ROOM = 20, FRAMES_BETWEEN_READS = 11 };

static pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
static sem_t room_entered, world_taken, loader_is_ready;
static const char *restriction = "none";
static int64_t steps_in_a_ms;

/* With no system call, as Windows code runs under Wine. */
static inline __attribute__((always_inline)) void compute(int64_t steps) {
    selector = SELECTOR_BLOCKS;
    for (volatile int64_t step = 0; step < steps; step = step + 1) {
    }
    selector = SELECTOR_ALLOWS;
}

static NAMED void unpack_room(void) {
    compute(60 * steps_in_a_ms);
}

static void restrict_thread(void) {
    if (!strncmp(restriction, "dispatch", strlen("dispatch")))
        dispatch_calls(!strcmp(restriction, "dispatch"));
}

static void *load_rooms(void *unused) {
    prctl(PR_SET_NAME, "loader");
    restrict_thread();
    sem_post(&loader_is_ready);
    while (!sem_wait(&room_entered)) {
        pthread_mutex_lock(&world);
        sem_post(&world_taken);
        unpack_room();
        pthread_mutex_unlock(&world);
    }
    return unused;
}

static NAMED void read_disc(void) {
    struct timespec delay = to_timespec(100 * MS);
    syscall(SYS_nanosleep, &delay, NULL);
}

static void restrict_process(void) {
    if (!strcmp(restriction, "proton"))
        filter_as_proton();
    if (!strcmp(restriction, "libc"))
        filter_all_but_libc();
    if (!strncmp(restriction, "deny=", strlen("deny=")))
        filter_by_list(restriction + strlen("deny="), SECCOMP_RET_KILL_PROCESS, SECCOMP_RET_ALLOW);
    if (!strncmp(restriction, "allow=", strlen("allow=")))
        filter_by_list(restriction + strlen("allow="), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    restrict_thread();
}

/* Returns only in a child of fork that is to play. */
static void start_child(char *own_path, const char *how) {
    char *arguments[] = {own_path, NULL};
    int status = -1;
    pid_t child = 0;
    if (!strcmp(how, "system"))
        exit(system(own_path) != 0);
    if (!strcmp(how, "spawn"))
        REQUIRE(!posix_spawn(&child, own_path, NULL, NULL, arguments, (char *[]){NULL}));
    else
        child = fork();
    if (!child && !strcmp(how, "exec"))
        _exit(execv(own_path, arguments));
    if (child)
        exit(waitpid(child, &status, 0) != child || status);
}

static void *render(void *unused) {
    const char *wanted = getenv("FRAMES");
    long frames = wanted ? strtol(wanted, NULL, 10) : 70;
    for (int frame = 0; frame <= frames; frame++) {
        if (frame && frame % FRAMES_IN_A_ROOM == 0) {
            sem_post(&room_entered);
            sem_wait(&world_taken);
        }
        if (frame > FRAMES_IN_A_ROOM && frame % FRAMES_BETWEEN_READS == 0)
            read_disc();
        pthread_mutex_lock(&world);
        pthread_mutex_unlock(&world);
        wait_for_tick(10 * MS);
        eglSwapBuffers(NULL, NULL);
    }
    return unused;
}

/* The frames come from a second thread, whose id in a pid namespace is not the process's. */
static void *wait_and_render(void *may_start) {
    prctl(PR_SET_NAME, "render");
    sem_post(&loader_is_ready);
    sem_wait(may_start);
    render(NULL);
    exit(0);
}

int main(int count, char **words) {
    int64_t start_ns = read_clock(CLOCK_THREAD_CPUTIME_ID);
    compute(1000000);
    steps_in_a_ms = 1000000 * MS / (read_clock(CLOCK_THREAD_CPUTIME_ID) - start_ns + 1);
    restriction = count > 1 ? words[1] : restriction;
    if (count > 2) {
        restrict_process();
        start_child(words[0], words[2]);
    }
    pthread_t loader, renderer;
    sem_t may_start;
    REQUIRE(!sem_init(&may_start, 0, 0) && !pthread_create(&loader, NULL, load_rooms, NULL) &&
            !pthread_create(&renderer, NULL, wait_and_render, &may_start));
    sem_wait(&loader_is_ready);
    sem_wait(&loader_is_ready);
    if (count == 2)
        restrict_process();
    sem_post(&may_start);
    return pthread_join(renderer, NULL);
}
