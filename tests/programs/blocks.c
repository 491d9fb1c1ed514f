/* A 20 Hz program whose frames end at getppid, and that blocks where no wrapper of a lock or a read would see it.
 *
 *   blocks NAME...
 *
 * For each name it makes one frame late, and prints the name and a time in that frame. Built with -DSLOW_DEVICE, this
 * is a library whose ioctl stands in for a slow device's.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "loop.h"

/* A short block and the frame's usual nap miss the refresh together, but the block is over before the frame is due. */
enum { PERIOD_MS = 50, USUAL_MS = 25, SHORT_MS = 35, LONG_MS = 200 };

int ioctl(int fd, unsigned long request, ...);

#ifdef SLOW_DEVICE
int ioctl(int fd, unsigned long request, ...) {
    (void)fd, (void)request;
    return (int)syscall(SYS_ppoll, NULL, 0, &(struct timespec){0, SHORT_MS * MS}, NULL, 8);
}
#else
static bool fork_helper(const char *name) {
    if (fork())
        return false;
    prctl(PR_SET_NAME, name);
    return true;
}

/* ---- Short blocks ---- */

static int start_slow_writer(void) {
    int ends[2];
    REQUIRE(!pipe(ends));
    if (fork_helper("sensor")) {
        usleep(SHORT_MS * 1000);
        _exit(write(ends[1], "77\n", 3) != 3);
    }
    close(ends[1]);
    return ends[0];
}

static NAMED void scans(void) {
    FILE *sensor = fdopen(start_slow_writer(), "r");
    char word[8];
    REQUIRE(fscanf(sensor, "%7s", word) == 1 && !strcmp(word, "77") && !fclose(sensor));
}

static NAMED void gets_unlocked(void) {
    FILE *sensor = fdopen(start_slow_writer(), "r");
    REQUIRE(getc_unlocked(sensor) == '7' && !fclose(sensor));
}

static NAMED void controls(void) {
    int device = open("/dev/zero", O_RDONLY);
    REQUIRE(!ioctl(device, 0) && !close(device));
}

/* A lingering socket's close waits until the peer has taken all that was sent. */
static NAMED void closes(void) {
    static char bytes[1 << 16];
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(!bind(listener, any, size) && !listen(listener, 1) && !getsockname(listener, any, &size));
    if (fork_helper("server")) {
        int peer = accept(listener, NULL, NULL);
        for (usleep(SHORT_MS * 1000); read(peer, bytes, sizeof bytes) > 0;) {
        }
        _exit(0);
    }
    int client = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(!setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 10}, sizeof(struct linger)));
    REQUIRE(!connect(client, any, size));
    while (send(client, bytes, sizeof bytes, MSG_DONTWAIT) > 0) {
    }
    REQUIRE(!close(client) && !close(listener));
}

static NAMED void calls_kernel(void) {
    REQUIRE(!syscall(SYS_ppoll, NULL, 0, &(struct timespec){0, SHORT_MS * MS}, NULL, 8));
}

/* ---- The address space's lock ---- */

static atomic_bool done;

static NAMED void make_scratch(void) {
    REQUIRE(!munmap(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096));
}

/* Filling the page tables with the zero page holds the lock, and takes next to no memory. */
static NAMED void *map_archive(size_t size) {
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_NORESERVE, -1, 0);
    REQUIRE(bytes != MAP_FAILED);
    return bytes;
}

static const size_t ARCHIVE_BYTES = (size_t)1 << 30;

static void *stream(void *unused) {
    pthread_setname_np(pthread_self(), "streamer");
    for (int64_t start_ns = now_ns(); now_ns() - start_ns < 2 * LONG_MS * MS;)
        munmap(map_archive(ARCHIVE_BYTES), ARCHIVE_BYTES);
    done = true;
    return unused;
}

static void waits_for_thread(void) {
    pthread_t streamer;
    done = false;
    REQUIRE(!pthread_create(&streamer, NULL, stream, NULL));
    for (; !done; usleep(100))
        make_scratch();
    pthread_join(streamer, NULL);
}

static pid_t start_monitor(void) {
    char text[4096];
    pid_t program = getpid();
    pid_t monitor = fork();
    if (monitor)
        return monitor;
    prctl(PR_SET_NAME, "monitor");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    snprintf(text, sizeof text, "/proc/%d/smaps_rollup", program); /* new kernels lock less for smaps */
    int fd = open(text, O_RDONLY);
    for (raise(SIGSTOP);; lseek(fd, 0, SEEK_SET))
        while (read(fd, text, sizeof text) > 0) {
        }
}

static pid_t monitor;

static void prepare_monitor(void) {
    monitor = start_monitor();
    map_archive(4 * ARCHIVE_BYTES);
}

static void waits_for_monitor(void) {
    kill(monitor, SIGCONT);
    for (int64_t start_ns = now_ns(); now_ns() - start_ns < 2 * LONG_MS * MS; usleep(100))
        make_scratch();
    kill(monitor, SIGKILL);
}

/* ---- Major faults ---- */

enum { FONT_PAGES = 8192 };
static volatile char *font;

static void prepare_font(void) {
    static char page[4096] = {1};
    int fd = open("cold.ttf", O_RDWR | O_CREAT, 0600);
    for (int count = 0; count < FONT_PAGES; count++)
        REQUIRE(write(fd, page, sizeof page) == sizeof page);
    REQUIRE(!fsync(fd) && !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
    font = mmap(NULL, FONT_PAGES * sizeof page, PROT_READ, MAP_SHARED, fd, 0);
    REQUIRE(!madvise((void *)font, FONT_PAGES * sizeof page, MADV_RANDOM));
}

/* Ends with status 77 where the file has no disk behind it. */
static NAMED void rasterizes(void) {
    struct rusage usage;
    int64_t start_ns = now_ns();
    for (long page = 0; page < FONT_PAGES && now_ns() - start_ns < LONG_MS * MS; page++)
        (void)font[page * 7919 % FONT_PAGES * 4096];
    if (getrusage(RUSAGE_THREAD, &usage) || usage.ru_majflt < 10)
        exit(77);
}

static const struct hitch {
    const char *name;
    void (*provoke)(void), (*prepare)(void);
} HITCHES[] = {
    {"scans", scans, NULL},
    {"gets_unlocked", gets_unlocked, NULL},
    {"controls", controls, NULL},
    {"closes", closes, NULL},
    {"calls_kernel", calls_kernel, NULL},
    {"waits_for_thread", waits_for_thread, NULL},
    {"waits_for_monitor", waits_for_monitor, prepare_monitor},
    {"rasterizes", rasterizes, prepare_font},
};

static const struct hitch *find(const char *name) {
    const struct hitch *hitch = HITCHES;
    while (strcmp(hitch->name, name) != 0)
        REQUIRE(++hitch < HITCHES + sizeof HITCHES / sizeof *HITCHES);
    return hitch;
}

static void draw(int frames) {
    while (frames--) {
        usleep(USUAL_MS * 1000);
        wait_for_tick(PERIOD_MS * MS);
        getppid();
    }
}

int main(int count, char **words) {
    for (int word = 1; word < count; word++) {
        const struct hitch *hitch = find(words[word]);
        if (hitch->prepare)
            hitch->prepare();
    }
    draw(12);
    for (int word = 1; word < count; word++) {
        int64_t start_ns = now_ns();
        find(words[word])->provoke();
        printf("%s %lld\n", words[word], (long long)(start_ns + now_ns()) / 2);
        draw(4);
    }
    return 0;
}
#endif
