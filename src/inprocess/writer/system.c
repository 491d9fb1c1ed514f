#include "inprocess/writer/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static bool forbidden;

#ifdef __i386__
/* A call takes every register, the frame pointer too, so it is a function of its own, in system_i386.S. */
long jd_enter_kernel(long number, long a, long b, long c, long d, long e, long f) __attribute__((visibility("hidden")));
#endif

long jd_system_call(long number, long a, long b, long c, long d, long e, long f) {
    if (LOAD(forbidden))
        return -EPERM;
        /* Not through syscall(), whose wrapper in the agent would take these for the program's own calls. */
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

void jd_forbid_system_calls(void) {
    __atomic_store_n(&forbidden, true, __ATOMIC_SEQ_CST);
}

/* Before Linux 5.14: has the kernel add 0 to a word of each page, which fails with EFAULT where a write would fault. */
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
    return result == -EINVAL ? touch_pages(first, end, page) : result == 0;
}

void jd_nap(void) {
    const long seconds_and_nanoseconds[2] = {0, 20000};
    SYSTEM_CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, seconds_and_nanoseconds);
}

uint64_t jd_thread_cpu_ns(void) {
    struct {
        long seconds, nanoseconds;
    } time = {0, 0};
    SYSTEM_CALL(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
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
