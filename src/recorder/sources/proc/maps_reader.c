#include "recorder/sources/proc/maps_reader.h"

#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/tasks.h"

enum { REST_PER_WORK = 20, MOST_DESCRIPTORS = 256 };

/* Reading these walks the page tables of a whole mapping with the lock held. */
static bool is_memory_file(const char *path, uint32_t program) {
    char folder[32];
    int length = snprintf(folder, sizeof folder, "/proc/%u/", program);
    if (strncmp(path, folder, (size_t)length) != 0)
        return false;
    const char *name = strrchr(path, '/') + 1;
    return !strcmp(name, "smaps") || !strcmp(name, "smaps_rollup") || !strcmp(name, "numa_maps") ||
           !strcmp(name, "clear_refs");
}

static bool has_memory_file_open(uint32_t pid, uint32_t program) {
    id_array descriptors = {0};
    list_ids(&descriptors, MOST_DESCRIPTORS, "/proc/%u/fd", pid);
    bool found = false;
    for (size_t index = 0; index < descriptors.count && !found; index++) {
        char link[48], path[128];
        snprintf(link, sizeof link, "/proc/%u/fd/%u", pid, descriptors.items[index]);
        ssize_t length = readlink(link, path, sizeof path - 1);
        path[length > 0 ? length : 0] = '\0';
        found = is_memory_file(path, program);
    }
    ARRAY_FREE(descriptors);
    return found;
}

/* A monitor that keeps the file open between readings holds nothing while it sleeps. */
static bool is_reading(uint32_t pid, uint32_t program) {
    return pid && pid != program && read_task_state(pid, pid) == 'R' && has_memory_file_open(pid, program);
}

static uint32_t search(uint32_t program) {
    id_array pids = {0};
    list_ids(&pids, SIZE_MAX, "/proc");
    uint32_t found = 0;
    for (size_t index = 0; index < pids.count && !found; index++)
        found = is_reading(pids.items[index], program) ? pids.items[index] : 0;
    ARRAY_FREE(pids);
    return found;
}

void name_maps_reader(struct maps_reader *reader, uint32_t program, int64_t now_ns, char *name, size_t capacity) {
    uint32_t found = is_reading(reader->last_found, program) ? reader->last_found : 0;
    if (!found && now_ns >= reader->next_search_ns) {
        int64_t start_ns = monotonic_ns();
        found = search(program);
        reader->next_search_ns = start_ns + min_ns((monotonic_ns() - start_ns) * REST_PER_WORK, SECOND);
    }
    if (!found)
        return;
    reader->last_found = found;
    char command[32];
    if (proc_read(command, sizeof command, "/proc/%u/comm", found))
        snprintf(name, capacity, "the process %.*s", (int)strcspn(command, "\n"), command);
}
