/* System calls that leave no trace: errno stays, they are no cancellation point, and no sanitizer sees them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define ACQUIRE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define RELEASE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define FETCH_ADD(variable, amount) __atomic_fetch_add(&(variable), amount, __ATOMIC_SEQ_CST)
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Sets `variable` to `desired` if it was `expected`, and says whether it was. */
#define SWAP_IF(variable, expected, desired) __sync_bool_compare_and_swap(&(variable), expected, desired)

/* Returns the result, or a negative errno. Pointers may be passed as they are. A call that the program's seccomp
 * filters or its syscall user dispatch would stop never reaches the kernel, and gives -EPERM. */
#define SYSTEM_CALL(...) SYSTEM_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_(number, a, b, c, d, e, f, ...) \
    jd_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long jd_system_call(long number, long a, long b, long c, long d, long e, long f);

/* Gives calls a second way into the kernel, through the C library's own `syscall`, for restrictions that go by the
 * caller's address. */
typedef long jd_libc_entry(long number, ...);
void jd_use_libc_entry(jd_libc_entry *entry);

/* Whether a call, with any arguments, passes the filters; those that are about to be installed too. */
bool jd_may_always_call(long number);

/* Whether a function of the C library may now make this call. With null `arguments`, whatever they are. */
bool jd_libc_may_call(long number, const long *arguments);

/* Names a word in which `flag` is to be set once a call has been refused, or if one was already. */
void jd_report_refusals(uint32_t *flags, uint32_t flag);
void jd_note_refusal(void);
bool jd_has_refused_calls(void);

/* Brackets work that needs system calls which were allowed when it began. SYSTEM_CALL does this itself. */
void jd_call_begins(void);
void jd_call_ends(void);

/* Waits for other threads to finish such work, for at most 0.1 s. */
void jd_wait_for_calls_under_way(void);

/* mmap, for reading and writing. It goes through the C library, so that a sanitizer knows the memory, but keeps errno
 * and the program's restrictions. Returns null on failure. */
void *jd_map(void *address, size_t size, int flags, int fd);
void *jd_map_anonymous(size_t size);
void jd_unmap(void *start, size_t size);

/* Returns how much one read gave, or a negative errno, which `fd` may be too. */
long jd_read_and_close(long fd, void *buffer, size_t size);

/* Reads the start of a small file, and returns `text`, which is empty if that failed. */
const char *jd_read_text(const char *path, char *text, size_t size);

/* Makes sure that the pages of a shared file exist, so that writing them cannot raise SIGBUS. Takes the address
 * space's lock. */
bool jd_populate_pages(void *start, size_t size);

/* Lets other threads run for a moment, those of lower priority too. */
void jd_nap(void);

/* Needs no system call where gettid is forbidden. */
uint32_t jd_own_tid(void);

/* Reads a clock by a system call. 0 if it cannot be read. */
uint64_t jd_clock_ns(clockid_t clock);

static inline uint64_t jd_thread_cpu_ns(void) {
    return jd_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Appends to the string in `buffer`, cutting what does not fit. Safe in a signal handler, as snprintf is not. */
void jd_append_text(char *buffer, size_t size, const char *text);
void jd_append_number(char *buffer, size_t size, uint64_t number);
