#include "recorder/sources/drm/others.h"

#include "recorder/launch/tasks.h"

static const int64_t SOONEST_AGAIN_NS = SECOND, LATEST_AGAIN_NS = 120 * SECOND;

enum { MAX_PROCESSES = 1 << 16, MAX_USERS = 64 };

static void search_process(struct drm_others *others, uint32_t pid) {
    ARRAY_EACH (user, others->users) {
        if (user->pid == pid) {
            drm_process_search(user);
            return;
        }
    }
    struct drm_process found = {others->root, .pid = pid};
    if (others->users.count < MAX_USERS)
        drm_process_search(&found);
    if (found.clients.count)
        ARRAY_PUSH(others->users, found);
}

void drm_others_search(struct drm_others *others, size_t most, int64_t now_ns) {
    id_array pids = {0};
    struct map first_seen = {0}, due = {0};
    bool has_left_any = false;
    list_ids(&pids, MAX_PROCESSES, "%s/proc", others->root);
    for (size_t index = pids.count; index--;) {
        uint32_t pid = pids.items[index];
        int64_t first_ns = (int64_t)map_get(&others->first_seen_ns, pid),
                due_ns = (int64_t)map_get(&others->due_ns, pid);
        first_ns = first_ns ? first_ns : now_ns;
        /* Until each has had one search, none gets a second. */
        if (most && (!due_ns || (due_ns <= now_ns && others->has_seen_all))) {
            most--;
            search_process(others, pid);
            due_ns = now_ns + clamp_ns(now_ns - first_ns, SOONEST_AGAIN_NS, LATEST_AGAIN_NS);
        }
        has_left_any |= !due_ns;
        map_put(&first_seen, pid, (uint64_t)first_ns);
        map_put(&due, pid, (uint64_t)due_ns);
    }
    others->has_seen_all |= !has_left_any;
    map_free(&others->first_seen_ns);
    map_free(&others->due_ns);
    others->first_seen_ns = first_seen;
    others->due_ns = due;
    ARRAY_FREE(pids);
}

void drm_others_read(struct drm_others *others, const struct drm_process *program, struct gpu_usage_entry *usage,
                     int64_t now_ns) {
    size_t kept = 0;
    usage->known |= others->has_seen_all && usage->known & GPU_USAGE_BUSY ? GPU_USAGE_OTHERS : 0;
    ARRAY_EACH (user, others->users) {
        struct gpu_usage_entry used = {0};
        if (user->pid != program->pid)
            used = drm_process_read(user, program, now_ns);
        if (used.busy_ns > usage->other_busy_ns && used.since_ns == usage->since_ns) {
            usage->other_busy_ns = used.busy_ns;
            usage->other_pid = user->pid;
        }
        if (user->clients.count)
            others->users.items[kept++] = *user;
        else
            ARRAY_FREE(user->clients);
    }
    others->users.count = kept;
}

void drm_others_free(struct drm_others *others) {
    ARRAY_EACH (user, others->users)
        ARRAY_FREE(user->clients);
    ARRAY_FREE(others->users);
    map_free(&others->first_seen_ns);
    map_free(&others->due_ns);
}
