/* Finds the file that a process takes major page faults on. /proc does not give a fault's address, so this counts the
 * pages of each mapped file that are present, twice, and compares the counts. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"

/* A zeroed one is ready. */
struct mapped_pages {
    ARRAY(struct mapped_file) files;
    int64_t counted_ns;    /* 0 if there is no count */
    int64_t next_count_ns; /* counting takes at most a twentieth of a core */
};

/* Leaves no count if the last was too recent, the address space is locked, or over 16 GiB of files are mapped. */
void count_mapped_pages(struct mapped_pages *pages, uint32_t pid, int64_t now_ns);

/* The path of the file that has most of the pages gained since the count, or null. The count is used up. */
const char *file_with_new_pages(struct mapped_pages *pages, uint32_t pid, struct arena *arena);

void mapped_pages_free(struct mapped_pages *pages);
