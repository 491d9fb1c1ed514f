/* Follows the files in which a process names its JIT code for Linux's perf: perf-PID.map and jit-PID.dump. */
#pragma once

#include "recorder/jit/jit_table.h"
#include "recorder/jit/jitdump.h"

struct followed_file {
    bool is_open;
    int fd;
    uint64_t offset; /* of the first byte that is unread */
    int64_t read_ns; /* when all was last read, or 0 */
};

/* A zeroed one has found no file. */
struct jit_files {
    struct jit_table table;
    struct followed_file map, dump;
    struct jitdump dump_state;
    int64_t next_search_ns, search_pause_ns;
};

/* Looks for the files, less and less often, and reads those that it finds. */
void jit_files_search(struct jit_files *files, uint32_t pid);

/* Reads what is new. A perf map has no times, so its lines are dated only as well as this is called often. */
void jit_files_read(struct jit_files *files);
void jit_files_free(struct jit_files *files);
