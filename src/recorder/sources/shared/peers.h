/* Names the other end of a wait: a file, an address, a process or a command. */
#pragma once

#include "recorder/sources/shared/process.h"

enum { RECENT_PROCESSES = 256 };

/* A cache by pid, since a process may have gone by the time that a wait for it is read. A zeroed one is empty. */
struct process_names {
    struct {
        uint32_t pid;
        const char *name;
    } recent[RECENT_PROCESSES];
    struct {
        uint64_t pid_namespace;
        uint32_t inner_pid, pid;
    } in_namespaces[RECENT_PROCESSES];
};

void remember_process(struct process_names *names, const struct live_process *process);

/* The recorder's id for the process that `observer` knows by `pid`, or 0. In a pid namespace, only those that were
 * recorded are known. */
uint32_t outer_pid(const struct process_names *names, const struct live_process *observer, uint32_t pid);

/* `pid` is the process that the wait was for, or 0. The text lives in the batch. Null if the record tells nothing. */
const char *describe_peer(const struct process_names *names, struct sink *sink, const struct jd_record_wait *record,
                          uint32_t pid);

/* Turns what /proc calls a pipe, a socket or the like into a word, in place; leaves a path as it is. */
void tidy_descriptor_name(char *name, size_t capacity);

/* The name of a live or recently recorded process. Returns false if there is none. */
bool name_process(const struct process_names *names, uint32_t pid, char *name, size_t capacity);
