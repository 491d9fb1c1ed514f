/* What a process holds: errno, descriptors, threads, children and its locale. */
#include <dirent.h>
#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <wchar.h>

#include "scene.h"

#define SEE_ERRNO(call) (errno = EDOM, (void)!(call), printf("%s: errno %d\n", #call, errno))

static int errno_at_start;

__attribute__((constructor)) static void keep_errno(void) {
    errno_at_start = errno;
}

static void fail_inside(void) {
    errno = ERANGE;
}

static void *errno_of_new_thread(void *unused) {
    SEE(errno);
    return unused;
}

static void error_number(void) {
    int ends[2];
    sem_t never_posted;
    sem_init(&never_posted, 0, 0);
    SEE(errno_at_start);
    SEE_ERRNO(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
    SEE_ERRNO(read(ends[0], &(char){0}, 1));
    SEE_ERRNO(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 5));
    SEE_ERRNO(pipe(ends));
    SEE_ERRNO(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 5));
    SEE_ERRNO(write(ends[1], "", 1));
    SEE_ERRNO(write(-1, "", 1));
    SEE_ERRNO(usleep(5000));
#ifdef __LP64__ /* a 32-bit C library reads the time itself, and crashes */
    SEE_ERRNO(nanosleep(NULL, NULL));
#endif
    SEE_ERRNO(sem_timedwait(&never_posted, &(struct timespec){0, 0}));
    SEE_ERRNO(execl("/no/such/program", "program", NULL));
    SEE_ERRNO((get_sampled(), 0));
    SEE_ERRNO((eglSwapBuffers(fail_inside, NULL), 0));
    SEE_ERRNO(join(start_thread(errno_of_new_thread, NULL)));
}

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    REQUIRE(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void descriptors(void) {
    for (int fd = 0; fd < 64; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d is open, with flags %d and %o\n", fd, fcntl(fd, F_GETFD), fcntl(fd, F_GETFL));
    SEE(count_entries("/proc/self/fd"));
    closefrom(STDERR_FILENO + 1);
    present_some();
    SEE(open("/dev/null", O_RDONLY | O_CLOEXEC));
}

static void no_company(void) {
    SEE(count_entries("/proc/self/task"));
    SEE(waitpid(-1, NULL, WNOHANG | __WALL));
}

static void locale(void) {
    puts(setlocale(LC_ALL, NULL));
    SEE(fwide(stderr, 0));
    puts(setlocale(LC_ALL, "") ? setlocale(LC_ALL, NULL) : "no such locale");
    get_sampled();
    SEE(MB_CUR_MAX);
    printf("%.1f\n", 1.5);
}

PLAY(SCENE(error_number), SCENE(descriptors), SCENE(no_company), SCENE(locale))
