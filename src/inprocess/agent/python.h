/* Sees through CPython, where there is a module for its version. */
#pragma once

#include "inprocess/agent/waits.h"

/* Where the interpreter lock lies, with its conditions; 0 until the interpreter is up. */
extern uintptr_t jd_python_lock, jd_python_lock_end;

static inline enum jd_wait jd_kind_of_condition(uint64_t condition) {
    bool is_in_lock = condition < ACQUIRE(jd_python_lock_end) && condition >= jd_python_lock;
    return is_in_lock ? JD_WAIT_INTERPRETER : JD_WAIT_CONDITION;
}

/* Call it when a wait on a condition has timed out. One for the interpreter lock does so every 5 ms. Either it then
 * finds the lock free, and has succeeded, or it begins again, and the thread's slot says that it waits in between too.
 */
bool jd_python_finds_lock_free(struct jd_waiting *waiting);

/* Gives the name that Python has for the thread that the caller is about to start, or "". */
void jd_python_name_new_thread(char name[JD_THREAD_NAME_BYTES]);
