/* The futex calls, which programs make through syscall(). */
#pragma once

#include "inprocess/writer/system.h"

/* Newer than some kernel headers, and the same on every processor. */
enum { JD_CALL_FUTEX_WAITV = 449, JD_CALL_FUTEX_WAKE = 454, JD_CALL_FUTEX_WAIT = 455 };

/* The kernel's struct futex_waitv. */
struct jd_futex_waiter {
    uint64_t value, address;
    uint32_t flags, reserved;
};

static inline bool jd_is_futex_call(long number) {
#ifdef SYS_futex_time64
    if (number == SYS_futex_time64)
        return true;
#endif
    return number == SYS_futex;
}
