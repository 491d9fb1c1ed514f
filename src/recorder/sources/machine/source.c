/* The machine source: describes the machine once, and then reads its conditions in the routine rounds: once a
 * second, and four times a second for a while after a late frame. The pace holds for seconds at a time, so that late
 * and on-time frames are measured alike. */
#include "recorder/sources/shared/source.h"
#include "base/memory.h"
#include "recorder/launch/settings.h"
#include "recorder/sources/machine/disk_users.h"
#include "recorder/sources/machine/sensors.h"
#include "recorder/sources/shared/cpu_budget.h"

static const int64_t READ_EVERY_NS = 250 * MILLISECOND;
/* A reading in which nothing held is stored only this often, for a file that has dropped its beginning. */
static const int64_t REPEAT_EVERY_NS = 10 * SECOND;
/* The search for a disk's user is made only for this long after a frame was overdue. */
static const int64_t AFTER_HITCH_NS = SECOND;
static const struct token_rate SEARCH_MICROSECONDS = {3000, 50000};

struct machine_source {
    struct sink *sink;
    struct sensors sensors;
    struct disk_users disk_users;
    struct cpu_budget budget;
    uint32_t program; /* the pid of a process that presents, or 0 */
    int64_t overdue_ns, stored_ns;
    bool hides_processes;
};

static void add_fact(void *sink, const char *key, const char *value) {
    struct catalog *names = &((struct sink *)sink)->names;
    sink_add_entry(sink, &(struct entry){ENTRY_FACT, monotonic_ns(),
                                         .fact = {catalog_string(names, key), catalog_string(names, value), true}});
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct machine_source *source = state;
    source->program = process->streams.count ? process->pid : source->program;
    source->overdue_ns = process->overdue_since_ns ? time->now_ns : source->overdue_ns;
    return TIME_MAX;
}

static void name_disk_user(struct machine_source *source, struct machine_entry *entry, int64_t now_ns) {
    if (now_ns - source->overdue_ns > AFTER_HITCH_NS || !cpu_budget_begin(&source->budget, now_ns))
        return;
    uint32_t pid = find_disk_user(&source->disk_users, now_ns);
    struct task_stat stat;
    if (pid && read_task_stat(pid, pid, &stat)) {
        entry->disk_user = catalog_string(&source->sink->names, stat.name);
        entry->disk_user_pid = pid;
    }
    cpu_budget_end(&source->budget, now_ns);
}

static int64_t read_machine(void *state, const struct poll_time *time) {
    struct machine_source *source = state;
    if (!source->program || (time->now_ns - source->sensors.read_ns < READ_EVERY_NS && !time->last))
        return TIME_MAX;
    struct task_stat program = {0};
    if (!source->sensors.read_ns) {
        describe_machine("", add_fact, source->sink);
        source->hides_processes = !read_task_stat(1, 1, &(struct task_stat){0});
    }
    if (source->sensors.watched >> CONDITION_LOW_FREQUENCY & 1)
        read_task_stat(source->program, source->program, &program);
    struct machine_entry entry = sensors_read(&source->sensors, program.cpu, time->now_ns);
    entry.hides_processes = source->hides_processes;
    if (entry.disk) {
        entry.disk = catalog_string(&source->sink->names, entry.disk);
        name_disk_user(source, &entry, time->now_ns);
    }
    if (!source->sink->shedding_presents && (entry.active || time->now_ns - source->stored_ns >= REPEAT_EVERY_NS)) {
        sink_add_entry(source->sink, &(struct entry){ENTRY_MACHINE, time->now_ns, .machine = entry});
        source->stored_ns = time->now_ns;
    }
    return TIME_MAX;
}

static void *start(struct source_context *context) {
    if (context->options.stays_inside)
        return NULL;
    struct machine_source *source = allocate(sizeof *source);
    *source = (struct machine_source){&context->sink, .sensors.root = "", .budget.rate = SEARCH_MICROSECONDS};
    return source;
}

static void stop(void *state) {
    struct machine_source *source = state;
    sensors_free(&source->sensors);
    map_free(&source->disk_users.bytes);
    free(source);
}

const struct source MACHINE_SOURCE = {start, poll_process, read_machine, .stop = stop};
