#include "recorder/sources/shared/process_ids.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "recorder/launch/proc.h"
#include "recorder/launch/tasks.h"

enum { MOST_KNOWN_THREADS = 8 * JD_MAX_SLOTS };

/* In the map of a process's threads, the key of an outer id, which leads back to the inner one. */
#define OUTER_KEY(tid) (UINT64_C(1) << 32 | (tid))
#define NO_SUCH_THREAD UINT64_MAX

static bool has_name(uint32_t pid, const char *name) {
    char own[JD_THREAD_NAME_BYTES + 1];
    return proc_read_name(pid, pid, own) && !strncmp(own, name, JD_THREAD_NAME_BYTES - 1);
}

/* The newest processes come first. One whose memory cannot be read just now is known only by its id and its name. */
static uint32_t search_namespaces(struct live_process *process) {
    id_array all = {0};
    list_ids(&all, SIZE_MAX, "/proc");
    uint32_t namesake = 0;
    for (size_t index = all.count; index-- && !process->watchable;) {
        process->pid = all.items[index];
        if (proc_inner_id(process->pid, process->pid) != process->inner_pid)
            continue;
        process->watchable = process_can_be_watched(process);
        if (!namesake && (errno == EWOULDBLOCK || errno == EPERM) && has_name(process->pid, process->name))
            namesake = process->pid;
    }
    ARRAY_FREE(all);
    return process->watchable ? process->pid : namesake;
}

void process_identify(struct live_process *process) {
    process->pid = process->inner_pid;
    process->watchable = process_can_be_watched(process);
    if (process->watchable || !segment_is_in_use(process->fd))
        return;
    uint32_t found = search_namespaces(process);
    process->pid = found ? found : process->inner_pid;
    char path[32];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%u/ns/pid", found);
    if (found)
        process->pid_namespace = stat(path, &status) ? found : status.st_ino;
}

bool process_has_known_ids(const struct live_process *process) {
    return process->watchable || has_name(process->pid, process->name);
}

static void learn_threads(struct live_process *process) {
    id_array threads = {0};
    list_ids(&threads, SIZE_MAX, "/proc/%u/task", process->pid);
    if (process->thread_ids.count > MOST_KNOWN_THREADS + 2 * threads.count)
        map_free(&process->thread_ids);
    ARRAY_EACH (tid, threads) {
        uint32_t inner = map_get(&process->thread_ids, OUTER_KEY(*tid)) ? 0 : proc_inner_id(process->pid, *tid);
        if (inner) {
            map_put(&process->thread_ids, inner, *tid);
            map_put(&process->thread_ids, OUTER_KEY(*tid), inner);
        }
    }
    ARRAY_FREE(threads);
}

static bool is_in_a_slot(const struct live_process *process, uint32_t inner_tid) {
    for (uint32_t slot = segment_slot_count(&process->view); slot--;)
        if (SHARED_LOAD(process->view.memory->slots[slot].tid) == inner_tid)
            return true;
    return false;
}

uint32_t process_thread_id(struct live_process *process, uint32_t inner_tid) {
    if (!process->pid_namespace || !inner_tid)
        return inner_tid;
    if (inner_tid == process->inner_pid)
        return process->pid;
    /* A thread that has ended is not looked for, so a storm of short threads costs few listings. */
    if (!map_get(&process->thread_ids, inner_tid) && is_in_a_slot(process, inner_tid)) {
        learn_threads(process);
        if (!map_get(&process->thread_ids, inner_tid))
            map_put(&process->thread_ids, inner_tid, NO_SUCH_THREAD);
    }
    uint64_t tid = map_get(&process->thread_ids, inner_tid);
    return tid == NO_SUCH_THREAD ? 0 : (uint32_t)tid;
}

void process_forget_thread_id(struct live_process *process, uint32_t tid) {
    uint64_t inner_tid = map_get(&process->thread_ids, OUTER_KEY(tid));
    if (!inner_tid)
        return;
    map_put(&process->thread_ids, OUTER_KEY(tid), 0);
    map_put(&process->thread_ids, inner_tid, 0);
}
