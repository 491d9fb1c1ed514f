#include "recorder/sources/proc/maps_reader.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/proc.h"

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
    char path[128];
    snprintf(path, sizeof path, "/proc/%u/fd", pid);
    DIR *descriptors = opendir(path);
    bool found = false;
    struct dirent *entry;
    for (int count = 0; descriptors && !found && count < MOST_DESCRIPTORS && (entry = readdir(descriptors)); count++) {
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, path, sizeof path - 1);
        path[length > 0 ? length : 0] = '\0';
        found = is_memory_file(path, program);
    }
    if (descriptors)
        closedir(descriptors);
    return found;
}

/* A monitor that keeps the file open between readings holds nothing while it sleeps. */
static bool is_reading(uint32_t pid, uint32_t program) {
    return pid && pid != program && proc_state_letter(pid, pid) == 'R' && has_memory_file_open(pid, program);
}

static uint32_t search(uint32_t program) {
    DIR *processes = opendir("/proc");
    uint32_t found = 0;
    for (struct dirent *entry; processes && !found && (entry = readdir(processes));) {
        uint32_t pid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        found = is_reading(pid, program) ? pid : 0;
    }
    if (processes)
        closedir(processes);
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
