#include "recorder/sources/proc/mapped_pages.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/memory_reads.h"
#include "recorder/launch/process_maps.h"

static const uint64_t MOST_MAPPED_BYTES = UINT64_C(16) << 30;
/* Bits of an entry in /proc/PID/pagemap. A private copy of a file's page is present, but is no file page. */
static const uint64_t PRESENT_FILE_PAGE = UINT64_C(1) << 63 | UINT64_C(1) << 61;

enum { ENTRIES_PER_READ = 4096, REST_PER_WORK = 20 };

struct mapped_file {
    uint64_t start, end;
    char *path;
    int64_t pages; /* present at the first count; after the second, gained */
};

/* Memory that only looks like a file: devices, shared memory, and deleted files such as a memfd. */
static bool is_on_disk(const char *path) {
    return path[0] == '/' && strncmp(path, "/dev/", 5) != 0 && !strstr(path, " (deleted)");
}

static bool add_file(void *context, const struct process_mapping *mapping) {
    struct mapped_pages *pages = context;
    if (pages->files.count && ARRAY_LAST(pages->files).end == mapping->start &&
        !strcmp(ARRAY_LAST(pages->files).path, mapping->path))
        ARRAY_LAST(pages->files).end = mapping->end;
    else if (is_on_disk(mapping->path))
        ARRAY_PUSH(pages->files, (struct mapped_file){mapping->start, mapping->end, copy_string(mapping->path), 0});
    return true;
}

/* Returns -1 if the pages cannot be read. The kernel lets go of the address space's lock after each 2 MiB. */
static int64_t count_present(uint32_t pid, int pagemap, const struct mapped_file *file) {
    uint64_t entries[ENTRIES_PER_READ];
    uint64_t page_bytes = (uint64_t)getpagesize();
    int64_t present = 0;
    for (uint64_t page = file->start / page_bytes, end = file->end / page_bytes; page < end;) {
        size_t count = end - page < ENTRIES_PER_READ ? (size_t)(end - page) : ENTRIES_PER_READ;
        size_t size = count * sizeof *entries;
        if (proc_read_memory_file(pid, pagemap, page * sizeof *entries, entries, size) != size)
            return -1;
        for (size_t index = 0; index < count; index++)
            present += (entries[index] & PRESENT_FILE_PAGE) == PRESENT_FILE_PAGE;
        page += count;
    }
    return present;
}

/* Sets each file's `pages` to the pages present now, less its old value. */
static bool recount(struct mapped_pages *pages, uint32_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%u/pagemap", pid);
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    if (pagemap < 0)
        return false;
    int64_t present = 0;
    for (size_t index = 0; index < pages->files.count && present >= 0; index++) {
        present = count_present(pid, pagemap, &pages->files.items[index]);
        pages->files.items[index].pages = present - pages->files.items[index].pages;
    }
    close(pagemap);
    return present >= 0;
}

static bool is_small_enough(const struct mapped_pages *pages) {
    uint64_t bytes = 0;
    ARRAY_EACH (file, pages->files)
        bytes += file->end - file->start;
    return bytes <= MOST_MAPPED_BYTES;
}

void count_mapped_pages(struct mapped_pages *pages, uint32_t pid, int64_t now_ns) {
    if (now_ns < pages->next_count_ns)
        return;
    int64_t start_ns = monotonic_ns();
    if (list_process_mappings(pid, add_file, pages) && is_small_enough(pages) && recount(pages, pid))
        pages->counted_ns = now_ns;
    else
        mapped_pages_free(pages);
    pages->next_count_ns = start_ns + min_ns(2 * (monotonic_ns() - start_ns) * REST_PER_WORK, 5 * SECOND);
}

const char *file_with_new_pages(struct mapped_pages *pages, uint32_t pid, struct arena *arena) {
    const char *path = NULL;
    if (pages->counted_ns && recount(pages, pid)) {
        const struct mapped_file *most = pages->files.items;
        int64_t all_gained = 0;
        ARRAY_EACH (file, pages->files) {
            all_gained += max_ns(file->pages, 0);
            most = file->pages > most->pages ? file : most;
        }
        if (all_gained && most->pages * 4 >= all_gained * 3)
            path = arena_copy_text(arena, most->path, strlen(most->path));
    }
    mapped_pages_free(pages);
    return path;
}

void mapped_pages_free(struct mapped_pages *pages) {
    ARRAY_EACH (file, pages->files)
        free(file->path);
    ARRAY_FREE(pages->files);
    pages->counted_ns = 0;
}
