/* Programs that meet the agent's system calls at their worst. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/landlock.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "scene.h"

static __attribute__((noinline)) void work_deep_down(void) {
    volatile char room[100 << 10];
    memset((char *)room, 1, sizeof room);
    get_sampled();
    usleep(5000);
    room[0]++;
}

static void *work_on_thread(void *unused) {
    work_deep_down();
    return unused;
}

static void each_kind_of_stack(void) {
    static ucontext_t caller, fiber;
    static char stack[200 << 10];
    work_deep_down();
    join(start_thread(work_on_thread, NULL));
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, work_deep_down, 0);
    swapcontext(&caller, &fiber);
}

static void *work_and_stay(void *unused) {
    for (int round = 0; round < 10; round++)
        usleep(3000);
    pause();
    return unused;
}

/* In a /dev/shm of 32 MiB. */
static void most_shared_memory(void) {
    enum { WANTED_BYTES = 25 << 20 };
    for (int thread = 0; thread < 300; thread++)
        start_thread(work_and_stay, NULL);
    usleep(300000);
    SEE(posix_fallocate(open("/dev/shm", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), 0, WANTED_BYTES));
}

static void locked_kibibytes(void) {
    char status[4096] = "";
    REQUIRE(!mlockall(MCL_CURRENT | MCL_FUTURE));
    REQUIRE(read(open("/proc/self/status", O_RDONLY | O_CLOEXEC), status, sizeof status - 1) > 0);
    printf("%ld\n", strtol(strstr(status, "VmLck:") + strlen("VmLck:"), NULL, 10));
}

/* Each call uses CPU time in the kernel for a read, and then waits for a timeout. */
static void wait_on_io_uring(long (*enter)(int ring)) {
    static char data[1 << 20];
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 2, &layout);
    if (ring < 0)
        return;
    char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *requests = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    unsigned *order = (unsigned *)(queues + layout.sq_off.array);
    unsigned *consumed = (unsigned *)(queues + layout.cq_off.head);
    volatile unsigned *completed = (unsigned *)(queues + layout.cq_off.tail);
    struct __kernel_timespec timeout = {0, 500000};
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    requests[0] = (struct io_uring_sqe){.opcode = IORING_OP_READ, .fd = zeros, .addr = (long)data, .len = sizeof data};
    requests[1] = (struct io_uring_sqe){.opcode = IORING_OP_TIMEOUT, .addr = (long)&timeout, .len = 1};
    order[1] = 1;
    int whole_waits = 0;
    for (; whole_waits < 1000; whole_waits++, *consumed += 2) {
        *(unsigned *)(queues + layout.sq_off.tail) += 2;
        if (enter(ring) != 2 || *completed - *consumed != 2)
            break;
    }
    SEE(whole_waits);
}

static long enter_by_syscall(int ring) {
    return syscall(SYS_io_uring_enter, ring, 2, 2, IORING_ENTER_GETEVENTS, NULL, 0);
}

static long enter_by_liburing(int ring) {
    static int (*enter)(int, unsigned, unsigned, unsigned, void *);
    if (!enter)
        REQUIRE(enter = dlsym(dlopen("liburing.so.2", RTLD_NOW), "io_uring_enter"));
    return enter(ring, 2, 2, IORING_ENTER_GETEVENTS, NULL);
}

static void io_uring(void) {
    wait_on_io_uring(enter_by_syscall);
}

static void liburing(void) {
    wait_on_io_uring(enter_by_liburing);
}

static void landlock(void) {
    struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE};
    long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        exit(77);
    struct landlock_path_beneath_attr allowed = {LANDLOCK_ACCESS_FS_READ_FILE, open("/usr", O_PATH | O_CLOEXEC)};
    REQUIRE(!syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &allowed, 0));
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !syscall(SYS_landlock_restrict_self, rules, 0));
    pid_t child = fork();
    if (!child)
        _exit(execl("/bin/true", "true", NULL));
    SEE(status_of(child));
}

static __attribute__((noinline)) void stepped_through(void) {
    volatile int count = 0;
    // clang-format off
    while (count < 1500) count++;
    while (count < 3000) count++;
    // clang-format on
    count = 0;
}

PLAY(SCENE(each_kind_of_stack), SCENE(most_shared_memory), SCENE(locked_kibibytes), SCENE(io_uring), SCENE(liburing),
     SCENE(landlock), SCENE(stepped_through))
