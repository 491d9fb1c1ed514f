/* The hooks of -finstrument-functions. They have a file of their own, so that a program may bring its own instead. */
#include "inprocess/client/calls.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler chose the names
JD_API void __cyg_profile_func_enter(void *function, void *caller) {
    (void)caller;
    jd_count_call((uintptr_t)function);
}

JD_API void __cyg_profile_func_exit(void *function, void *caller) {
    (void)function, (void)caller;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
