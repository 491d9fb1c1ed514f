/* A game that processes outside the recording hold up.
 *
 *     outside stage judder run -- outside play SCENE...
 *
 * `stage` starts the other processes, and then runs its arguments. `play` prints each scene's name and time. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <judder.h>

#include "loop.h"

enum { NEIGHBOUR = 20, SPAWNER, WORKER, SLEEPER, SLEEPER_REPLIES, STOPPER, LOCKER, ECHO, OUTPUT };
enum { HOGS = 6, HITCH_MS = 150 };

static void stay_on(int place) {
    cpu_set_t allowed, one;
    REQUIRE(!sched_getaffinity(0, sizeof allowed, &allowed));
    int cpu = 0;
    for (place %= CPU_COUNT(&allowed); !CPU_ISSET(cpu, &allowed) || place--;)
        cpu++;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    REQUIRE(!sched_setaffinity(0, sizeof one, &one));
}

static void tell(int fd) {
    REQUIRE(write(fd, "", 1) == 1);
}

static void hear(int fd) {
    char byte;
    if (read(fd, &byte, 1) != 1)
        exit(0);
}

static void *hog(void *name) {
    if (name)
        prctl(PR_SET_NAME, name);
    for (int64_t end_ns = now_ns() + HITCH_MS * MS; now_ns() < end_ns;) {
    }
    return NULL;
}

static void start_hogs(pthread_t *threads, const char *name) {
    for (int index = 0; index < HOGS; index++)
        REQUIRE(!pthread_create(&threads[index], NULL, hog, (void *)name));
}

static void join_hogs(const pthread_t *threads) {
    for (int index = 0; index < HOGS; index++)
        pthread_join(threads[index], NULL);
}

/* ---- The other processes ---- */

static void take_the_cpu(int fd) {
    pthread_t threads[HOGS];
    stay_on(0);
    start_hogs(threads, NULL);
    tell(fd);
    join_hogs(threads);
}

static void spawn_a_hog(int fd) {
    if (!fork()) {
        prctl(PR_SET_NAME, "short-lived");
        take_the_cpu(fd);
        _exit(0);
    }
    wait(NULL);
}

static void work_and_reply(int fd) {
    work_for(HITCH_MS * MS);
    tell(fd);
}

static void sleep_and_reply(int fd) {
    usleep(HITCH_MS * 1000);
    tell(fd);
}

static void stop_and_reply(int fd) {
    timer_t timer;
    REQUIRE(!timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGCONT, .sigev_notify = SIGEV_SIGNAL},
                          &timer));
    struct timespec period = to_timespec(HITCH_MS * MS);
    REQUIRE(!timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL));
    raise(SIGSTOP);
    timer_delete(timer);
    tell(fd);
}

static void hold_the_lock(int fd) {
    int file = open("save.lock", O_CREAT | O_RDWR, 0600);
    REQUIRE(!flock(file, LOCK_EX));
    tell(fd);
    usleep(HITCH_MS * 1000);
    close(file);
}

static void echo(int fd) {
    usleep(300);
    tell(fd);
}

static void read_slowly(int fd) {
    static char text[1 << 16];
    usleep(HITCH_MS * 1000);
    REQUIRE(read(fd, text, sizeof text) >= 0);
}

/* It calls `serve` for each byte on `requests`. The stage keeps neither descriptor. */
static void start_server(const char *name, int requests, int replies, void (*serve)(int fd)) {
    if (!fork()) {
        prctl(PR_SET_NAME, name);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int fd = 0; fd <= OUTPUT; fd++)
            if (fd != requests && fd != replies)
                close(fd);
        for (;;) {
            hear(requests);
            serve(replies);
        }
    }
    close(requests);
    if (replies != requests)
        close(replies);
}

static void move_to(int fd, int number) {
    REQUIRE(dup2(fd, number) == number && !close(fd));
}

static void serve_on_pair(const char *name, int number, void (*serve)(int fd)) {
    int ends[2];
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    move_to(ends[0], number);
    start_server(name, ends[1], ends[1], serve);
}

static void serve_on_loopback(const char *name, int number, void (*serve)(int fd)) {
    struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(!bind(listener, (void *)&address, sizeof address) && !listen(listener, 1));
    REQUIRE(!getsockname(listener, (void *)&address, &(socklen_t){sizeof address}));
    REQUIRE(!connect(client, (void *)&address, sizeof address));
    move_to(client, number);
    int served = accept(listener, NULL, NULL);
    close(listener);
    start_server(name, served, served, serve);
}

static int stage(char **command) {
    serve_on_pair("neighbour", NEIGHBOUR, take_the_cpu);
    serve_on_pair("spawner", SPAWNER, spawn_a_hog);
    serve_on_pair("worker", WORKER, work_and_reply);
    serve_on_pair("locker", LOCKER, hold_the_lock);
    serve_on_pair("echo", ECHO, echo);
    serve_on_loopback("stopper", STOPPER, stop_and_reply);
    int requests[2], replies[2], output[2];
    REQUIRE(!pipe(requests) && !pipe(replies));
    move_to(requests[1], SLEEPER);
    move_to(replies[0], SLEEPER_REPLIES);
    start_server("sleeper", requests[0], replies[1], sleep_and_reply);
    REQUIRE(!pipe(output));
    move_to(output[1], OUTPUT);
    start_server("launcher", output[0], output[0], read_slowly);
    return execv(command[0], command);
}

/* ---- The game ---- */

NAMED static void ask(int requests, int replies) {
    tell(requests);
    hear(replies);
}

NAMED static void ask_in_event_loop(int fd) {
    int wake_up[2];
    REQUIRE(!pipe(wake_up));
    tell(fd);
    REQUIRE(poll((struct pollfd[]){{fd, POLLIN, 0}, {wake_up[0], POLLIN, 0}}, 2, -1) == 1);
    hear(fd);
}

NAMED static void save_game(void) {
    ask(LOCKER, LOCKER);
    int file = open("save.lock", O_RDWR);
    REQUIRE(!flock(file, LOCK_EX) && !close(file));
}

NAMED static void write_log(void) {
    static char text[96 << 10];
    int own_output = dup(STDOUT_FILENO);
    dup2(OUTPUT, STDOUT_FILENO);
    REQUIRE(write(STDOUT_FILENO, text, sizeof text) > 0);
    move_to(own_output, STDOUT_FILENO);
}

/* The game gets a seventh of its CPU until the hogs have finished. */
static void lose_the_cpu(int server) {
    pthread_t threads[HOGS];
    if (server)
        ask(server, server);
    else
        start_hogs(threads, "streamer");
    work_for(15 * MS);
    if (!server)
        join_hogs(threads);
}

static void play_scene(const char *name) {
    if (!strcmp(name, "neighbour") || !strcmp(name, "short-lived"))
        lose_the_cpu(name[0] == 'n' ? NEIGHBOUR : SPAWNER);
    else if (!strcmp(name, "streamer"))
        lose_the_cpu(0);
    else if (!strcmp(name, "worker"))
        ask(WORKER, WORKER);
    else if (!strcmp(name, "sleeper"))
        ask(SLEEPER, SLEEPER_REPLIES);
    else if (!strcmp(name, "stopper"))
        ask_in_event_loop(STOPPER);
    else if (!strcmp(name, "locker"))
        save_game();
    else if (!strcmp(name, "launcher"))
        write_log();
    else if (!strcmp(name, "echo"))
        for (int trip = 0; trip < 300; trip++)
            ask(ECHO, ECHO);
    else
        work_for(HITCH_MS * MS / 2);
}

int main(int count, char **words) {
    if (count > 2 && !strcmp(words[1], "stage"))
        return stage(words + 2);
    const char *calm = getenv("CALM_FRAMES");
    int calm_frames = calm ? (int)strtol(calm, NULL, 10) : 6;
    if (getenv("PINNED"))
        stay_on(0);
    for (int scene = 2; scene <= count; scene++) {
        for (int frame = 0; frame < calm_frames; frame++) {
            wait_for_tick(20 * MS);
            jd_frame();
        }
        if (scene < count) {
            fprintf(stderr, "%s %jd\n", words[scene], now_ns() + 10 * MS);
            play_scene(words[scene]);
        }
    }
}
