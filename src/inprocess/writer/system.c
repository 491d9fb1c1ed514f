#include "inprocess/writer/system.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "inprocess/writer/restrictions.h"

#ifdef SYS_mmap2
#define CALL_MMAP SYS_mmap2
#else
#define CALL_MMAP SYS_mmap
#endif

/* A function that enters the kernel does so within this many bytes of its start. */
enum { ENTRY_BYTES = 96 };

static jd_libc_entry *libc_entry;
static uint32_t calls_under_way;
static uint32_t *refusal_flags, refusal_flag;
static bool has_refused;

#ifdef __i386__
/* A call takes every register, the frame pointer too, so it is a function of its own, in system_i386.S. */
long jd_enter_kernel(long number, long a, long b, long c, long d, long e, long f) __attribute__((visibility("hidden")));
#endif

/* Not through syscall(), whose wrapper in the agent would take these for the program's own calls. It is called through
 * a volatile pointer, so that the compiler makes no copy of it at another address. */
static long enter_kernel(long number, long a, long b, long c, long d, long e, long f) {
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__i386__)
    return jd_enter_kernel(number, a, b, c, d, e, f);
#elif defined(__aarch64__)
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f, x8 __asm__("x8") = number;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8) : "memory");
    return x0;
#elif defined(__arm__)
    /* The number goes in r7, which the compiler may keep for Thumb's frame pointer. */
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
    register long r3 __asm__("r3") = d, r4 __asm__("r4") = e, r5 __asm__("r5") = f, r6 __asm__("r6") = number;
    __asm__ volatile("mov ip, r7\n mov r7, r6\n svc #0\n mov r7, ip"
                     : "+r"(r0)
                     : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r5), "r"(r6)
                     : "ip", "memory");
    return r0;
#else /* where there is no agent */
    int saved = errno;
    long result = syscall(number, a, b, c, d, e, f);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
#endif
}

static __typeof__(enter_kernel) *const volatile own_entry = enter_kernel;

static struct jd_call_site site_of(uintptr_t function) {
#ifdef __i386__ /* where every call goes through the same code of the kernel's */
    __asm__("mov %%gs:0x10, %0" : "=r"(function));
#endif
    return (struct jd_call_site){function, function + ENTRY_BYTES};
}

static bool passes(long number, const long *arguments, struct jd_call_site site) {
    return (jd_dispatch_exempts(site) || jd_dispatch_is_idle()) && jd_filters_allow(number, arguments, site, false) &&
           (number != SYS_openat || jd_filters_allow(SYS_close, (long[JD_CALL_ARGUMENTS]){3}, site, false));
}

static __attribute__((noinline)) long call_if_allowed(long number, const long *words) {
    if (passes(number, words, site_of((uintptr_t)own_entry)))
        return own_entry(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    if (!libc_entry || !passes(number, words, site_of((uintptr_t)libc_entry))) {
        jd_note_refusal();
        return -EPERM;
    }
    int saved = errno;
    long result = libc_entry(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    result = result == -1 ? -errno : result;
    errno = saved;
    return result;
}

long jd_system_call(long number, long a, long b, long c, long d, long e, long f) {
    jd_call_begins();
    long result = LIKELY(!ACQUIRE(jd_has_restrictions)) ? own_entry(number, a, b, c, d, e, f)
                                                        : call_if_allowed(number, (long[]){a, b, c, d, e, f});
    jd_call_ends();
    return result;
}

void jd_use_libc_entry(jd_libc_entry *entry) {
    libc_entry = entry;
}

bool jd_may_always_call(long number) {
    return jd_filters_allow(number, NULL, site_of((uintptr_t)own_entry), true) ||
           (libc_entry && jd_filters_allow(number, NULL, site_of((uintptr_t)libc_entry), true));
}

/* Restrictions treat all of the C library alike. */
bool jd_libc_may_call(long number, const long *arguments) {
    return !ACQUIRE(jd_has_restrictions) || passes(number, arguments, site_of((uintptr_t)libc_entry));
}

void jd_report_refusals(uint32_t *flags, uint32_t flag) {
    refusal_flag = flag;
    RELEASE(refusal_flags, flags);
    if (LOAD(has_refused))
        jd_note_refusal();
}

void jd_note_refusal(void) {
    uint32_t *flags = ACQUIRE(refusal_flags);
    STORE(has_refused, true);
    if (flags && !(LOAD(*flags) & refusal_flag))
        __atomic_fetch_or(flags, refusal_flag, __ATOMIC_RELAXED);
}

bool jd_has_refused_calls(void) {
    return LOAD(has_refused);
}

void jd_call_begins(void) {
    FETCH_ADD(calls_under_way, 1);
}

void jd_call_ends(void) {
    FETCH_ADD(calls_under_way, -1u);
}

/* The wait has a limit, since a fork or a longjmp can leave a call counted for ever. It spins, as the filter that is
 * coming may forbid sleeping. */
void jd_wait_for_calls_under_way(void) {
    enum { LONGEST_WAIT_MS = 100 };
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &start);
    do
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    while (__atomic_load_n(&calls_under_way, __ATOMIC_SEQ_CST) &&
           (now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < LONGEST_WAIT_MS);
}

void *jd_map(void *address, size_t size, int flags, int fd) {
    int saved = errno;
    jd_call_begins();
    void *memory =
        jd_libc_may_call(CALL_MMAP, (long[]){(long)address, (long)size, PROT_READ | PROT_WRITE, flags, fd, 0})
            ? mmap(address, size, PROT_READ | PROT_WRITE, flags, fd, 0)
            : MAP_FAILED;
    jd_call_ends();
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

void *jd_map_anonymous(size_t size) {
    return jd_map(NULL, size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

void jd_unmap(void *start, size_t size) {
    jd_call_begins();
    if (jd_libc_may_call(SYS_munmap, (long[JD_CALL_ARGUMENTS]){(long)start, (long)size}))
        munmap(start, size);
    jd_call_ends();
}

long jd_read_and_close(long fd, void *buffer, size_t size) {
    if (fd < 0)
        return fd;
    long length = SYSTEM_CALL(SYS_read, fd, buffer, size);
    SYSTEM_CALL(SYS_close, fd);
    return length;
}

const char *jd_read_text(const char *path, char *text, size_t size) {
    long length = jd_read_and_close(SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* Before Linux 5.14, or where madvise is forbidden: has the kernel add 0 to a word of each page, which fails with
 * EFAULT where a write would fault. */
static bool touch_pages(uintptr_t start, uintptr_t end, uintptr_t page) {
    uint32_t nobody_waits = 0;
    for (uintptr_t at = start; at < end; at += page)
        if (SYSTEM_CALL(SYS_futex, &nobody_waits, FUTEX_WAKE_OP_PRIVATE, 0, 0, at,
                        FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) < 0)
            return false;
    return true;
}

bool jd_populate_pages(void *start, size_t size) {
    uintptr_t page = (uintptr_t)getpagesize();
    uintptr_t first = (uintptr_t)start & ~(page - 1);
    uintptr_t end = (uintptr_t)start + size;
    long result = SYSTEM_CALL(SYS_madvise, first, end - first, MADV_POPULATE_WRITE);
    return result == -EINVAL || result == -EPERM ? touch_pages(first, end, page) : result == 0;
}

void jd_nap(void) {
    const long seconds_and_nanoseconds[2] = {0, 20000};
    SYSTEM_CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, seconds_and_nanoseconds);
}

uint32_t jd_own_tid(void) {
    long tid = SYSTEM_CALL(SYS_gettid);
    clockid_t clock = 0; /* the C library makes it from the id that it keeps */
    return tid > 0 ? (uint32_t)tid : pthread_getcpuclockid(pthread_self(), &clock) ? 0 : ~(uint32_t)(clock >> 3);
}

uint64_t jd_clock_ns(clockid_t clock) {
    struct {
        long seconds, nanoseconds;
    } time = {0, 0};
    SYSTEM_CALL(SYS_clock_gettime, clock, &time);
    return (uint64_t)time.seconds * 1000000000u + (uint64_t)time.nanoseconds;
}

void jd_append_text(char *buffer, size_t size, const char *text) {
    size_t at = 0;
    while (buffer[at])
        at++;
    while (*text && at + 1 < size)
        buffer[at++] = *text++;
    buffer[at] = '\0';
}

void jd_append_number(char *buffer, size_t size, uint64_t number) {
    char digits[24];
    char *first = digits + sizeof digits - 1;
    *first = '\0';
    do {
        *--first = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    jd_append_text(buffer, size, first);
}
