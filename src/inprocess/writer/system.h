/* System calls that leave no trace: errno stays, they are no cancellation point, and no sanitizer sees them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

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

/* Returns the result, or a negative errno. Pointers may be passed as they are. */
#define SYSTEM_CALL(...) SYSTEM_CALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_(number, a, b, c, d, e, f, ...) \
    jd_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

long jd_system_call(long number, long a, long b, long c, long d, long e, long f);

/* From now on every call fails with EPERM and never reaches the kernel, whose seccomp filter might kill for it. */
void jd_forbid_system_calls(void);

/* Makes sure that the pages of a shared file exist, so that writing them cannot raise SIGBUS. Takes the address
 * space's lock. */
bool jd_populate_pages(void *start, size_t size);

/* Lets other threads run for a moment, those of lower priority too. */
void jd_nap(void);

/* 0 if the clock cannot be read. */
uint64_t jd_thread_cpu_ns(void);

/* Appends to the string in `buffer`, cutting what does not fit. Safe in a signal handler, as snprintf is not. */
void jd_append_text(char *buffer, size_t size, const char *text);
void jd_append_number(char *buffer, size_t size, uint64_t number);
