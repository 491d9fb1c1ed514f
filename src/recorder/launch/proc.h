/* Reads a process's state from outside, in ways that interrupt none of its system calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wire/records.h"

/* Reads a small file whole, as a string. */
bool proc_read(char *text, size_t capacity, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Returns how many bytes could be read, from the start. */
size_t proc_read_memory(uint32_t pid, uint64_t address, void *to, size_t size);

bool proc_is_stopped(uint32_t pid);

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

/* What kind of wait a blocked call is, with the file that it is on as `text`, or "". */
enum jd_wait proc_describe_call(uint32_t pid, const struct thread_state *state, char *text, size_t capacity);
