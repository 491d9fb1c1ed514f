/* The DRM source: once or twice a second, reads how much each presenting process has used the GPU, and who else has. It
 * asks for no rounds of its own, and does not start on a machine with no /dev/dri. */
#include <unistd.h>

#include "base/memory.h"
#include "recorder/launch/tasks.h"
#include "recorder/sources/drm/others.h"
#include "recorder/sources/shared/cpu_budget.h"
#include "recorder/sources/shared/source.h"

static const int64_t READ_EVERY_NS = 400 * MILLISECOND, LONGEST_REST_NS = 30 * SECOND;
static const int64_t LATEST_SEARCH_NS = 60 * SECOND;
static const struct token_rate SEARCH_MICROSECONDS = {500, 50000};

/* A driver may hold one of the program's locks while it answers. So readings take at most this share of the time. */
enum { READING_ONE_IN = 1000, PROCESSES_IN_SEARCH = 64 };

struct watched {
    struct drm_process drm;
    uint64_t presents; /* at the last reading */
    int64_t first_ns, search_due_ns, read_due_ns;
};

struct drm_source {
    struct sink *sink;
    struct map watched; /* by process id */
    struct drm_others others;
    uint32_t leader; /* the process beside which the others are read, or 0 */
    int64_t leader_read_ns;
    struct cpu_budget budget;
};

static uint64_t count_presents(const struct live_process *process) {
    uint64_t presents = 0;
    ARRAY_EACH (stream, process->streams)
        presents += jd_stream_kind_of(stream->source) == JD_STREAM_PICTURE ? stream->presents : 0;
    return presents;
}

/* Reading all others for each of many programs would cost too much, so the first keeps them until it rests. */
static bool leads(struct drm_source *source, uint32_t process, int64_t now_ns) {
    if (source->leader && source->leader != process && now_ns - source->leader_read_ns < LONGEST_REST_NS)
        return false;
    source->leader = process;
    source->leader_read_ns = now_ns;
    return true;
}

static void read_usage(struct drm_source *source, struct watched *watched, uint32_t process, int64_t now_ns) {
    int64_t began_ns = monotonic_ns();
    struct gpu_usage_entry usage = drm_process_read(&watched->drm, NULL, now_ns);
    bool reads_others = usage.known & GPU_USAGE_BUSY && leads(source, process, now_ns);
    if (reads_others)
        drm_others_read(&source->others, &watched->drm, &usage, now_ns);
    watched->read_due_ns =
        now_ns + clamp_ns((monotonic_ns() - began_ns) * READING_ONE_IN, READ_EVERY_NS, LONGEST_REST_NS / 4);

    struct task_stat other;
    if (usage.other_pid && read_task_stat(usage.other_pid, usage.other_pid, &other))
        usage.other = catalog_string(&source->sink->names, other.name);
    usage.process = process;
    if (usage.since_ns && usage.known && !source->sink->shedding_presents)
        sink_add_entry(source->sink, &(struct entry){ENTRY_GPU_USAGE, now_ns, .gpu_usage = usage});
    if (reads_others && cpu_budget_begin(&source->budget, now_ns)) {
        drm_others_search(&source->others, PROCESSES_IN_SEARCH, now_ns);
        cpu_budget_end(&source->budget, now_ns);
    }
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct drm_source *source = state;
    struct watched *watched = map_get_pointer(&source->watched, process->id);
    uint64_t presents = count_presents(process);
    if (!presents || time->last || (watched && (presents == watched->presents || time->now_ns < watched->read_due_ns)))
        return TIME_MAX;
    if (!watched) {
        watched = allocate(sizeof *watched);
        *watched = (struct watched){{"", .pid = process->pid}, .first_ns = time->now_ns};
        map_put_pointer(&source->watched, process->id, watched);
    }
    watched->presents = presents;
    if (time->now_ns >= watched->search_due_ns) {
        drm_process_search(&watched->drm);
        watched->search_due_ns = time->now_ns + clamp_ns(time->now_ns - watched->first_ns, SECOND, LATEST_SEARCH_NS);
    }
    if (watched->drm.clients.count)
        read_usage(source, watched, process->id, time->now_ns);
    return TIME_MAX;
}

static void end_process(void *state, struct live_process *process) {
    struct drm_source *source = state;
    struct watched *watched = map_get_pointer(&source->watched, process->id);
    if (!watched)
        return;
    ARRAY_FREE(watched->drm.clients);
    free(watched);
    map_put(&source->watched, process->id, 0);
    source->leader = source->leader == process->id ? 0 : source->leader;
}

static void *start(struct source_context *context) {
    if (context->options.stays_inside || access("/dev/dri", F_OK))
        return NULL;
    struct drm_source *source = allocate(sizeof *source);
    *source = (struct drm_source){&context->sink, .others.root = "", .budget.rate = SEARCH_MICROSECONDS};
    return source;
}

static void stop(void *state) {
    struct drm_source *source = state;
    map_free(&source->watched);
    drm_others_free(&source->others);
    free(source);
}

const struct source DRM_SOURCE = {start, poll_process, .end_process = end_process, .stop = stop};
