/* Wrappers for the calls through which programs use futexes, name threads, enter sandboxes and lock their memory. */
#include <errno.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "inprocess/agent/sandbox/filters.h"
#include "inprocess/agent/start.h"
#include "inprocess/agent/threads/names.h"
#include "inprocess/agent/waits/futexes.h"
#include "inprocess/agent/waits/waits.h"
#include "inprocess/agent/wine/wine.h"
#include "inprocess/writer/restrictions.h"
#include "inprocess/writer/sampler.h"

enum { WORDS = 6 };

/* Newer than some kernel headers, and the same on every processor. */
enum { LOCK_PI_ON_ANY_CLOCK = 13 };
enum { SET_SYSCALL_USER_DISPATCH = 59 };

static long call_next(long number, const long *words) {
    return NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static long install_filter(long number, const long *words, bool for_all_threads) {
    jd_agent_start();
    int index = jd_before_filter((uintptr_t)words[2], for_all_threads);
    long result = call_next(number, words);
    /* Another thread that could not take the filter is named by its id, but a listener is a descriptor. */
    bool gives_listener = number == SYS_seccomp && (unsigned)words[1] & SECCOMP_FILTER_FLAG_NEW_LISTENER;
    jd_after_filter(index, gives_listener ? result >= 0 : !result);
    return result;
}

static long enter_strict_mode(long number, const long *words) {
    jd_agent_start();
    jd_before_strict_mode();
    return call_next(number, words);
}

/* No sample may come between the call and the writer's learning of it. */
static long set_dispatch(const long *words) {
    struct jd_thread *self = jd_self();
    if (self)
        jd_sampler_stop_thread(self);
    long result = call_next(SYS_prctl, words);
    if (!result)
        jd_dispatch_set((unsigned long)words[1], (uintptr_t)words[2], (uintptr_t)words[3], (const char *)words[4]);
    if (self)
        jd_sampler_resume_thread(self);
    return result;
}

static bool restricts_calls(int option) {
    return option == PR_SET_SECCOMP || option == SET_SYSCALL_USER_DISPATCH;
}

static long restrict_by_prctl(const long *words) {
    if ((int)words[0] == SET_SYSCALL_USER_DISPATCH)
        return set_dispatch(words);
    if (words[1] == SECCOMP_MODE_FILTER)
        return install_filter(SYS_prctl, words, false);
    return words[1] == SECCOMP_MODE_STRICT ? enter_strict_mode(SYS_prctl, words) : call_next(SYS_prctl, words);
}

static long wait_on_futex(long number, const long *words) {
    return WAIT_IN(JD_WAIT_FUTEX, (uintptr_t)words[0], call_next(number, words),
                   TIMED_OUT_IF(result < 0 && errno == ETIMEDOUT));
}

/* The result is the index of the futex that was woken. The list is read only after the call has accepted it. */
static long wait_on_futexes(const long *words) {
    struct jd_waiting waiting;
    jd_wait_begin(&waiting, JD_WAIT_FUTEX, 0);
    long woken = call_next(JD_CALL_FUTEX_WAITV, words);
    bool timed_out = woken < 0 && errno == ETIMEDOUT;
    if (woken >= 0 || timed_out)
        waiting.object = ((const struct jd_futex_waiter *)words[0])[timed_out ? 0 : woken].address;
    jd_wait_end(&waiting, TIMED_OUT_IF(timed_out), 0);
    return woken;
}

static long futex(long number, const long *words) {
    uintptr_t address = (uintptr_t)words[0];
    switch (words[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_LOCK_PI:
    case LOCK_PI_ON_ANY_CLOCK:
        return wait_on_futex(number, words);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
    case FUTEX_UNLOCK_PI:
        jd_release(address);
        return call_next(number, words);
    default:
        return call_next(number, words);
    }
}

/* See agent/io_uring.h. */
static long wait_for_completions(const long *words) {
    struct jd_sampler_pause pause = jd_sampler_pause();
    long result = call_next(SYS_io_uring_enter, words);
    jd_sampler_unpause(&pause);
    return result;
}

/* Like the C library, these read as many arguments as there can be. */
static void read_words(va_list arguments, long *words, int count) {
    for (int index = 0; index < count; index++)
        words[index] = va_arg(arguments, long);
}

EXPORT long syscall(long number, ...) {
    long words[WORDS];
    va_list arguments;
    va_start(arguments, number);
    read_words(arguments, words, WORDS);
    va_end(arguments);

    long result_for_wine;
    if (CALLED_BY_WINE && jd_wine_futex(number, words, &result_for_wine))
        return result_for_wine;
    if (jd_is_futex_call(number))
        return futex(number, words);
    if (number == JD_CALL_FUTEX_WAITV)
        return wait_on_futexes(words);
    if (number == JD_CALL_FUTEX_WAIT)
        return wait_on_futex(number, words);
    if (number == JD_CALL_FUTEX_WAKE)
        jd_release((uintptr_t)words[0]);
    if (number == SYS_io_uring_enter && (unsigned)words[2])
        return wait_for_completions(words);
    /* Launchers reset every signal this way before an exec, and a sample would then end the process. */
    if (number == SYS_rt_sigaction && (int)words[0] == JD_SAMPLE_SIGNAL && words[1])
        jd_sampler_stop_all();
    if (number == SYS_prctl && restricts_calls((int)words[0]))
        return restrict_by_prctl(words);
    if (number == SYS_seccomp && (unsigned)words[0] == SECCOMP_SET_MODE_FILTER)
        return install_filter(number, words, (unsigned)words[1] & SECCOMP_FILTER_FLAG_TSYNC);
    /* Libraries probe for seccomp with flags that strict mode does not take. */
    if (number == SYS_seccomp && (unsigned)words[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)words[1])
        return enter_strict_mode(number, words);
    return call_next(number, words);
}

EXPORT int prctl(int option, ...) {
    long words[WORDS] = {option};
    va_list arguments;
    va_start(arguments, option);
    read_words(arguments, words + 1, 4);
    va_end(arguments);

    if (restricts_calls(option))
        return (int)restrict_by_prctl(words);
    int result = NEXT(prctl)(option, words[1], words[2], words[3], words[4]);
    if (option == PR_SET_NAME && !result && CALLED_BY_WINE)
        jd_wine_named_program((const char *)words[1]);
    else if (option == PR_SET_NAME && !result)
        jd_thread_was_named(pthread_self(), (const char *)words[1]);
    return result;
}

#if __TIMESIZE == 32
/* The same function, by the name that programs with a 64-bit time_t call it. */
EXPORT __typeof__(prctl) __prctl_time64 __attribute__((alias("prctl"), nothrow, leaf));
#endif

/* The segment by itself exceeds the usual limit on locked memory. So it shrinks if the call needs the room, and is
 * unlocked afterwards, along with the agent's tables. */
EXPORT int mlockall(int flags) {
    extern char __bss_start[] __attribute__((visibility("hidden"))), _end[] __attribute__((visibility("hidden")));
    if (!jd_self())
        return NEXT(mlockall)(flags);
    int saved = errno;
    int result = jd_process_hide_pool(NEXT(mlockall), flags);
    if (result && errno == ENOMEM && jd_process_shrink()) {
        errno = saved;
        result = NEXT(mlockall)(flags);
    }
    SYSTEM_CALL(SYS_munlock, jd_process.segment, LOAD(jd_process.size));
    SYSTEM_CALL(SYS_munlock, __bss_start, (uintptr_t)_end - (uintptr_t)__bss_start);
    return result;
}
