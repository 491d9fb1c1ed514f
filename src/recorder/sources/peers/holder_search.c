#include "recorder/sources/peers/holder_search.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "recorder/launch/clock.h"
#include "recorder/launch/proc.h"

static const int64_t STEP_NS = MILLISECOND;

enum { MAX_PROCESSES = 1 << 15, MAX_DESCRIPTORS = 1024, MAX_ANCESTORS = 8 };

bool read_descriptor_link(uint32_t pid, uint32_t fd, char link[LINK_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/fd/%u", pid, fd);
    ssize_t length = readlink(path, link, LINK_BYTES - 1);
    link[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* fdinfo lists a descriptor's own locks. /proc/locks would be simpler, but reading it holds up every locker. */
static bool holds(const struct holder_search *search, uint32_t pid, uint32_t fd) {
    char link[LINK_BYTES], info[1024];
    if (!read_descriptor_link(pid, fd, link) ||
        (search->holding == HOLDS_TERMINAL ? !strstr(link, "/ptmx") : strcmp(link, search->link) != 0))
        return false;
    const char *flags = proc_read(info, sizeof info, "/proc/%u/fdinfo/%u", pid, fd) ? strstr(info, "flags:") : NULL;
    long mode = flags ? strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE : -1;
    switch (search->holding) {
    case HOLDS_READING_END:
        return mode == O_RDONLY || mode == O_RDWR;
    case HOLDS_WRITING_END:
        return mode == O_WRONLY || mode == O_RDWR;
    case HOLDS_LOCK:
        return strstr(info, "\nlock:");
    case HOLDS_TERMINAL:
        return number_after(info, "tty-index:") == search->terminal;
    default:
        return true;
    }
}

bool holder_still_holds(const struct holder_search *search) {
    return holds(search, search->pid, search->fd);
}

/* Returns whether all of the process's descriptors could be read. */
static bool search_process(struct holder_search *search, uint32_t pid) {
    id_array descriptors = {0};
    list_ids(&descriptors, MAX_DESCRIPTORS, "/proc/%u/fd", pid);
    for (size_t index = 0; index < descriptors.count && !search->pid; index++) {
        search->fd = descriptors.items[index];
        search->pid = holds(search, pid, search->fd) ? pid : 0;
    }
    char link[LINK_BYTES];
    bool saw_all = descriptors.count && descriptors.count < MAX_DESCRIPTORS &&
                   read_descriptor_link(pid, descriptors.items[0], link);
    ARRAY_FREE(descriptors);
    return saw_all;
}

bool holder_is_not(struct holder_search *search, uint32_t pid) {
    struct task_stat stat;
    bool has_gone = !read_task_stat(pid, pid, &stat) || stat.state == 'Z';
    return has_gone || (search_process(search, pid) && !search->pid);
}

static int farthest_first(const void *a, const void *b, void *waiter) {
    int64_t centre = *(uint32_t *)waiter;
    return COMPARE(llabs(*(const uint32_t *)b - centre), llabs(*(const uint32_t *)a - centre));
}

/* First comes the waiter itself, then its ancestors, and then the processes that began at about the same time. */
void holder_search_begin(struct holder_search *search, uint32_t waiter) {
    search->pid = 0;
    list_ids(&search->candidates, MAX_PROCESSES, "/proc");
    if (search->candidates.count)
        qsort_r(search->candidates.items, search->candidates.count, sizeof waiter, farthest_first, &waiter);
    uint32_t line[MAX_ANCESTORS] = {waiter};
    size_t count = 1;
    for (struct task_stat stat; count < MAX_ANCESTORS && read_task_stat(line[count - 1], line[count - 1], &stat);)
        line[count++] = stat.parent;
    while (count--)
        ARRAY_PUSH(search->candidates, line[count]);
}

void holder_search_step(struct holder_search *search) {
    for (int64_t end_ns = monotonic_ns() + STEP_NS; search->candidates.count && monotonic_ns() < end_ns;) {
        uint32_t pid = search->candidates.items[--search->candidates.count];
        /* The recorder has the program's own standard streams open, and does nothing with them. */
        if (pid != (uint32_t)getpid())
            search_process(search, pid);
        if (search->pid)
            search->candidates.count = 0;
    }
    if (!search->candidates.count)
        ARRAY_FREE(search->candidates);
}
