/* Finds another process that holds a program's address space lock, as a memory monitor does while it reads smaps. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A zeroed one is ready. */
struct maps_reader {
    uint32_t last_found;
    int64_t next_search_ns; /* searching takes at most a twentieth of a core */
};

/* Writes "the process NAME" for a process that is now in a read of one of the program's memory files in /proc, if there
 * is one. */
void name_maps_reader(struct maps_reader *reader, uint32_t program, int64_t now_ns, char *name, size_t capacity);
