/* A game that asks another process over each kind of Unix socket. It prints each scene's name and time.
 *
 *     unix_sockets SCENE...    address, exec, passed, shell; or client, which needs the next line's server
 *     unix_sockets listen      a server that hands its first connection to a worker */
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <judder.h>

#include "loop.h"

enum { INHERITED = 20, HITCH_MS = 200, QUICK = ' ', SLOW = '\n' };

static const struct sockaddr_un ADDRESS = {AF_UNIX, "socket"};

NAMED static void render(int fd, bool is_slow) {
    if (is_slow)
        usleep(HITCH_MS * 1000);
    REQUIRE(write(fd, "", 1) == 1);
}

static void serve(int fd) {
    for (char request; read(fd, &request, 1) == 1;)
        render(fd, request == SLOW);
    _exit(0);
}

static void ask(int fd, bool is_slow) {
    char byte = is_slow ? SLOW : QUICK;
    REQUIRE(write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1);
}

static bool is_child(void) {
    return !fork() && !prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* The address appears only when it can be connected to. */
static int listen_at_address(void) {
    struct sockaddr_un draft = {AF_UNIX, "draft"};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(!bind(fd, (void *)&draft, sizeof draft) && !listen(fd, 1) && !rename(draft.sun_path, ADDRESS.sun_path));
    return fd;
}

static int connect_to_address(void) {
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(!connect(fd, (const void *)&ADDRESS, sizeof ADDRESS));
    return fd;
}

/* Sends `fd`, or receives a descriptor if that is negative. */
static int pass(int over, int fd) {
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof fd)];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    memcpy(control.room + CMSG_LEN(0), &fd, sizeof fd);
    REQUIRE((fd < 0 ? recvmsg(over, &message, 0) : sendmsg(over, &message, 0)) == 1);
    memcpy(&fd, control.room + CMSG_LEN(0), sizeof fd);
    return fd;
}

static int open_channel(const char *scene, const char *program) {
    if (!strcmp(scene, "client"))
        return connect_to_address();
    if (!strcmp(scene, "address")) {
        int listener = listen_at_address();
        if (is_child())
            serve(accept(listener, NULL, NULL));
        return connect_to_address();
    }
    int ends[2], later[2];
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    if (!strcmp(scene, "shell")) {
        if (is_child() && dup2(ends[1], STDIN_FILENO) == STDIN_FILENO)
            _exit(execl("/bin/sh", "sh", "-c", "while read -r line; do sleep 0.2; echo >&0; done", NULL));
        return ends[0];
    }
    if (!strcmp(scene, "exec")) {
        if (is_child() && dup2(ends[1], INHERITED) == INHERITED)
            _exit(execl(program, program, "serve", NULL));
        return ends[0];
    }
    if (is_child())
        serve(pass(ends[1], -1));
    REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, later));
    pass(ends[0], later[1]);
    return later[0];
}

static void play_calm_frames(void) {
    for (int frame = 0; frame < 8; frame++) {
        wait_for_tick(20 * MS);
        jd_frame();
    }
}

static void listen_and_hand_over(void) {
    int fd = accept(listen_at_address(), NULL, NULL);
    int closed[2];
    REQUIRE(!pipe(closed));
    if (is_child()) {
        prctl(PR_SET_NAME, "worker");
        REQUIRE(read(closed[0], &(char){0}, 1) == 1);
        serve(fd);
    }
    REQUIRE(!close(fd) && write(closed[1], "", 1) == 1);
    pause();
}

int main(int count, char **words) {
    if (count > 1 && !strcmp(words[1], "serve"))
        serve(INHERITED);
    if (count > 1 && !strcmp(words[1], "listen"))
        listen_and_hand_over();
    for (int scene = 1; scene < count; scene++) {
        int fd = open_channel(words[scene], words[0]);
        ask(fd, !strcmp(words[scene], "shell")); /* a shell answers only whole lines */
        play_calm_frames();
        fprintf(stderr, "%s %jd\n", words[scene], now_ns() + 10 * MS);
        ask(fd, true);
        play_calm_frames();
    }
}
