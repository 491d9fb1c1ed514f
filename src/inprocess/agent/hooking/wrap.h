/* What every wrapper in the agent needs. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/writer/ring.h"

#define EXPORT __attribute__((visibility("default")))

/* The function that the program would have called with no agent. Works before the agent has started. */
#define NEXT(name) NEXT_NAMED(name, #name)
#define NEXT_NAMED(name, symbol)                                 \
    __extension__({                                              \
        static void *cached_;                                    \
        void *found_ = LOAD(cached_);                            \
        if (!LIKELY(found_))                                     \
            STORE(cached_, found_ = jd_next_definition(symbol)); \
        (__typeof__(&(name)))found_;                             \
    })

/* Defines the wrapper of a function that takes a time; `body` calls the real function as `next`. A 32-bit C library has
 * a second function for programs whose time_t has 64 bits. That is wrapped too, with `is_time64` set. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
#define WRAP_ONE_TIMED(type, name, time64, parameters, body)   \
    EXPORT type name parameters;                               \
    EXPORT type name parameters {                              \
        __attribute__((unused)) const bool is_time64 = time64; \
        __auto_type next = NEXT(name);                         \
        return body;                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)
#if __TIMESIZE == 32
#define WRAP_TIMED(type, name, time64_name, parameters, body) \
    WRAP_ONE_TIMED(type, name, false, parameters, body) WRAP_ONE_TIMED(type, time64_name, true, parameters, body)
#else
#define WRAP_TIMED(type, name, time64_name, parameters, body) WRAP_ONE_TIMED(type, name, false, parameters, body)
#endif

/* For a function that an older C library lacks. The wrapper gets that version and is no default, so it binds only to
 * programs that were linked against the function. A probe by dlsym or by a weak reference finds what it would with no
 * agent. The version must be in wrappers/versions_newer.map. */
#define SINCE_GLIBC(version, name) __asm__(".symver " #name ", " #name "@GLIBC_" version ", remove")

/* On i386, glibc keeps versions of some functions from before 2.1, which take other structures. Old programs and
 * libraries linked without versions bind to those. This gives a wrapper the later versions alone, so they still do. */
#ifdef __i386__
#define SKIP_OLDEST_FORM(name) \
    __asm__(".symver " #name ", " #name "@GLIBC_2.1\n .symver " #name ", " #name "@GLIBC_2.34, remove")
#else
#define SKIP_OLDEST_FORM(name) _Static_assert(1, #name)
#endif
