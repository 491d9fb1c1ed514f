#include "recorder/sources/drm/clients.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/tasks.h"

enum { MAX_DESCRIPTORS = 4096, MAX_CLIENTS = 32, FDINFO_BYTES = 8192 };

static bool has_descriptor(const struct drm_process *process, uint32_t fd) {
    ARRAY_EACH (client, process->clients)
        if (client->fd == fd)
            return true;
    return false;
}

/* Reading the link touches no file system but /proc, as stat would. */
static bool is_drm_file(const struct drm_process *process, uint32_t fd) {
    static const char FOLDER[] = "/dev/dri/";
    char path[PATH_MAX], target[sizeof FOLDER - 1];
    snprintf(path, sizeof path, "%s/proc/%u/fd/%u", process->root, process->pid, fd);
    return readlink(path, target, sizeof target) == (ssize_t)sizeof target && !memcmp(target, FOLDER, sizeof target);
}

void drm_process_search(struct drm_process *process) {
    id_array fds = {0};
    list_ids(&fds, MAX_DESCRIPTORS, "%s/proc/%u/fd", process->root, process->pid);
    ARRAY_EACH (fd, fds)
        if (process->clients.count < MAX_CLIENTS && !has_descriptor(process, *fd) && is_drm_file(process, *fd))
            ARRAY_PUSH(process->clients, (struct drm_client){.fd = *fd});
    ARRAY_FREE(fds);
}

static bool is_same_client(const struct drm_fdinfo *a, const struct drm_fdinfo *b) {
    return a->device == b->device && a->client == b->client;
}

static bool is_among(const struct drm_fdinfo *info, const struct drm_client *clients, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (is_same_client(info, &clients[index].last))
            return true;
    return false;
}

/* A counter may step back for a while, and must then be held at its highest value. */
static uint64_t rise(uint64_t *counter, uint64_t before) {
    *counter = *counter > before ? *counter : before;
    return *counter - before;
}

/* amdgpu lists an engine only once it has been used. */
static int64_t busy_since(struct drm_engine *engine, const struct drm_fdinfo *earlier, int64_t elapsed_ns) {
    struct drm_engine before = {.cycles = engine->cycles, .total_cycles = engine->total_cycles};
    for (size_t index = 0; index < earlier->engine_count; index++)
        before = earlier->engines[index].key == engine->key ? earlier->engines[index] : before;
    double busy_ns = (double)rise(&engine->busy_ns, before.busy_ns);
    double cycles = (double)rise(&engine->cycles, before.cycles);
    if (!engine->has_ns && engine->total_cycles > before.total_cycles)
        busy_ns = cycles / (double)(engine->total_cycles - before.total_cycles) * (double)elapsed_ns;
    busy_ns /= engine->capacity ? (double)engine->capacity : 1;
    return busy_ns < (double)elapsed_ns ? (int64_t)busy_ns : elapsed_ns;
}

/* A new buffer is not resident either, until it is used. But only an eviction lowers what is resident. */
static uint64_t evicted_since(const struct drm_fdinfo *info, const struct drm_fdinfo *earlier) {
    uint64_t more = info->evicted_bytes > earlier->evicted_bytes ? info->evicted_bytes - earlier->evicted_bytes : 0;
    uint64_t fall = earlier->resident_video_bytes > info->resident_video_bytes
                        ? earlier->resident_video_bytes - info->resident_video_bytes
                        : 0;
    return info->is_eviction_inferred && fall < more ? fall : more;
}

struct reading {
    struct gpu_usage_entry usage;
    int64_t elapsed_ns;
    struct map engine_ns; /* by device and engine */
    uint64_t busiest_device;
};

static void add_client(struct reading *reading, struct drm_fdinfo *info, const struct drm_client *client) {
    struct gpu_usage_entry *usage = &reading->usage;
    usage->known |= info->known;
    usage->memory_bytes = (uint64_t)min_ns((int64_t)(usage->memory_bytes + info->memory_bytes), TIME_MAX);
    if (!client->was_read || !is_same_client(info, &client->last))
        return;
    usage->evicted_bytes =
        (uint64_t)min_ns((int64_t)(usage->evicted_bytes + evicted_since(info, &client->last)), TIME_MAX);
    for (struct drm_engine *engine = info->engines; engine < info->engines + info->engine_count; engine++) {
        uint64_t key = hash_mix(info->device, engine->key);
        int64_t sum_ns =
            (int64_t)map_get(&reading->engine_ns, key) + busy_since(engine, &client->last, reading->elapsed_ns);
        sum_ns = min_ns(sum_ns, reading->elapsed_ns);
        map_put(&reading->engine_ns, key, (uint64_t)sum_ns);
        if (sum_ns > usage->busy_ns) {
            usage->busy_ns = sum_ns;
            reading->busiest_device = info->device;
        }
    }
}

struct gpu_usage_entry drm_process_read(struct drm_process *process, const struct drm_process *program,
                                        int64_t now_ns) {
    struct reading reading = {
        {.since_ns = process->read_ns}, max_ns(now_ns - process->read_ns, 0), .busiest_device = process->device};
    size_t kept = 0;
    ARRAY_EACH (client, process->clients) {
        char text[FDINFO_BYTES];
        struct drm_fdinfo info;
        if (!proc_read(text, sizeof text, "%s/proc/%u/fdinfo/%u", process->root, process->pid, client->fd) ||
            !parse_drm_fdinfo(text, &info) || is_among(&info, process->clients.items, kept))
            continue;
        if (!program ||
            (info.device == program->device && !is_among(&info, program->clients.items, program->clients.count)))
            add_client(&reading, &info, client);
        reading.busiest_device = reading.busiest_device ? reading.busiest_device : info.device;
        process->clients.items[kept++] = (struct drm_client){client->fd, true, info};
    }
    process->clients.count = kept;
    process->read_ns = now_ns;
    process->device = reading.busiest_device;
    map_free(&reading.engine_ns);
    return reading.usage;
}
