#include "writer/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static bool forbidden;

long jd_system_call(long number, long a, long b, long c, long d, long e, long f) {
    if (LOAD(forbidden))
        return -EPERM;
#ifdef __x86_64__
    /* Not through syscall(), whose wrapper in the agent would take these for the program's own calls. */
    register long fourth __asm__("r10") = d;
    register long fifth __asm__("r8") = e;
    register long sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
#else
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

bool jd_commit_pages(void *start, size_t size) {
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
