/* Reads a process's state from outside, in ways that interrupt none of its system calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "recorder/launch/memory_reads.h"

/* Reads a small file whole, as a string. */
bool proc_read(char *text, size_t capacity, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* A thread's name. `name` must have room for 17 bytes. */
bool proc_read_name(uint32_t pid, uint32_t tid, char *name);

/* The id that a thread has in its own pid namespace, or 0 if that is the recorder's. */
uint32_t proc_inner_id(uint32_t pid, uint32_t tid);

/* User and system time, without that of children. It can be read until the process is reaped, and is 0 after. */
uint64_t proc_cpu_ns(uint32_t pid);

struct thread_state {
    bool runnable;
    bool in_call; /* else a blocked thread is in a page fault, or stopped */
    long call;
    uint64_t arguments[6];
    uint64_t sp, pc;
};

/* Returns a descriptor for proc_thread_state, or -1. */
int proc_open_thread(uint32_t pid, uint32_t tid);
bool proc_thread_state(int fd, struct thread_state *state);
