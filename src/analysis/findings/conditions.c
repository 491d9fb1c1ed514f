/* Goal: a busy disk is no culprit merely because it was busy during a hitch. It may be busy all the time.
 *
 * Method: a binomial test. If the condition has nothing to do with the hitches, each meets it with a probability equal
 * to the share of the run in which a hitch of that length would.
 *
 *     condition    [==]       [==]        [==]      [==]          a fifth of the run
 *     hitches       x          x     x     x          x           4 of 5: by chance, 7 times in 1,000
 */
#include "analysis/findings/conditions.h"

#include <math.h>

#include "analysis/findings/binomial.h"
#include "base/units.h"

static const int64_t ONE_EPISODE_NS = 250 * MILLISECOND;
/* Each of the conditions is tested, so about one innocent run in 100 would get a finding at the very worst. */
static const double MOST_CHANCE = 0.001;

enum { MAX_EPISODES = 8192, MAX_DISK_USES = 64, LEAST_HITCHES = 3 };

struct disk_use {
    const char *disk, *user;
    uint32_t pid;
    uint64_t readings;
};

static void add_episode(struct episodes *episodes, struct episode episode, int64_t gap_ns) {
    episode_array *all = &episodes->all;
    if (all->count && episode.start_ns <= ARRAY_LAST(*all).end_ns + gap_ns) {
        ARRAY_LAST(*all).end_ns = max_ns(ARRAY_LAST(*all).end_ns, episode.end_ns);
        return;
    }
    if (all->count == MAX_EPISODES) {
        episodes->known_from_ns = all->items[MAX_EPISODES / 2].start_ns;
        ARRAY_REMOVE(*all, 0, MAX_EPISODES / 2);
    }
    ARRAY_PUSH(*all, episode);
}

void episodes_add_hitch(struct episodes *hitches, int64_t start_ns, int64_t end_ns) {
    /* A long run of late frames is still evidence for as long as it lasts, so it counts once a second. */
    bool goes_on = hitches->all.count && start_ns - ARRAY_LAST(hitches->all).start_ns < SECOND;
    add_episode(hitches, (struct episode){start_ns, end_ns}, goes_on ? ONE_EPISODE_NS : -1);
}

static void add_disk_use(disk_use_array *uses, const struct machine_entry *reading) {
    ARRAY_EACH (use, *uses) {
        if (use->disk == reading->disk && use->user == reading->disk_user) {
            use->readings++;
            use->pid = use->pid == reading->disk_user_pid ? use->pid : 0;
            return;
        }
    }
    if (uses->count < MAX_DISK_USES)
        ARRAY_PUSH(*uses, (struct disk_use){reading->disk, reading->disk_user, reading->disk_user_pid, 1});
}

void machine_history_add(struct machine_history *history, const struct entry *entry) {
    const struct machine_entry *reading = &entry->machine;
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        if (reading->active >> condition & 1)
            add_episode(&history->active[condition], (struct episode){reading->since_ns, entry->time_ns}, 0);
    if (reading->disk)
        add_disk_use(&history->disk_uses, reading);
}

uint32_t machine_history_add_gpu(struct machine_history *history, const struct entry *entry) {
    const struct gpu_usage_entry *usage = &entry->gpu_usage;
    struct machine_entry reading = {usage->since_ns, .disk_user = usage->other, .disk_user_pid = usage->other_pid};
    if (usage->evicted_bytes >= GPU_LEAST_EVICTED_BYTES)
        reading.active |= 1u << CONDITION_GPU_EVICTION;
    if (usage->other_busy_ns > (entry->time_ns - usage->since_ns) / 5) {
        reading.active |= 1u << CONDITION_GPU_SHARED;
        add_disk_use(&history->gpu_uses, &reading);
    }
    machine_history_add(history, &(struct entry){ENTRY_MACHINE, entry->time_ns, .machine = reading});
    return reading.active;
}

void machine_history_free(struct machine_history *history) {
    for (enum condition condition = 0; condition < CONDITIONS; condition++)
        ARRAY_FREE(history->active[condition].all);
    ARRAY_FREE(history->disk_uses);
    ARRAY_FREE(history->gpu_uses);
}

/* The share of the run in which something that lasts `length_ns` would meet an episode if it began then. */
static double share_of_run(const episode_array *episodes, struct episode run, int64_t length_ns) {
    int64_t sum_ns = 0, done_ns = run.start_ns;
    ARRAY_EACH (episode, *episodes) {
        int64_t end_ns = clamp_ns(episode->end_ns, done_ns, run.end_ns);
        sum_ns += end_ns - clamp_ns(episode->start_ns - length_ns, done_ns, end_ns);
        done_ns = end_ns;
    }
    return (double)sum_ns / (double)(run.end_ns - run.start_ns);
}

/* Returns the probability that so many hitches met the condition by chance. */
static double test_condition(struct machine_finding *found, const struct episodes *hitches, struct episode run,
                             const struct episodes *active) {
    run.start_ns = max_ns(run.start_ns, max_ns(hitches->known_from_ns, active->known_from_ns));
    int64_t length_ns = 0;
    size_t next = 0;
    ARRAY_EACH (hitch, hitches->all) {
        if (hitch->start_ns < run.start_ns)
            continue;
        while (next < active->all.count && active->all.items[next].end_ns <= hitch->start_ns)
            next++;
        found->hitches++;
        found->hitches_with += next < active->all.count && active->all.items[next].start_ns < hitch->end_ns;
        length_ns = min_ns(length_ns + hitch->end_ns - hitch->start_ns, TIME_MAX);
    }
    if (!found->hitches_with || run.end_ns <= run.start_ns)
        return 1;
    found->share_of_time = share_of_run(&active->all, run, 0);
    double share = share_of_run(&active->all, run, length_ns / (int64_t)found->hitches);
    return binomial_tail(found->hitches_with, found->hitches, share);
}

/* A user is named if it was the one in most of the readings that had any. */
static void name_user(struct machine_finding *found, const disk_use_array *uses) {
    const struct disk_use *main = NULL, *main_named = NULL;
    uint64_t named_readings = 0;
    ARRAY_EACH (use, *uses) {
        main = !main || use->readings > main->readings ? use : main;
        named_readings += use->user ? use->readings : 0;
        main_named = use->user && (!main_named || use->readings > main_named->readings) ? use : main_named;
    }
    main = main_named && main_named->readings > named_readings / 2 ? main_named : main;
    if (!main)
        return;
    found->disk = main->disk;
    found->disk_user = main == main_named && main->readings > named_readings / 2 ? main->user : NULL;
    found->disk_user_pid = main->pid;
}

uint32_t find_conditions(finding_array *findings, uint32_t stream, const struct episodes *hitches, struct episode run,
                         const struct machine_history *history) {
    uint32_t undecided = 0;
    for (enum condition condition = 0; condition < CONDITIONS; condition++) {
        struct finding found = {FINDING_MACHINE, stream, .machine.condition = condition};
        double chance = test_condition(&found.machine, hitches, run, &history->active[condition]);
        if (condition == CONDITION_BUSY_DISK || condition == CONDITION_GPU_SHARED)
            name_user(&found.machine, condition == CONDITION_BUSY_DISK ? &history->disk_uses : &history->gpu_uses);
        bool is_found = found.machine.hitches_with >= LEAST_HITCHES && chance < MOST_CHANCE;
        if (is_found)
            ARRAY_PUSH(*findings, found);
        /* One that held in many of the hitches is not ruled out, even if it held all the time. */
        if (is_found || found.machine.hitches_with * 3 > found.machine.hitches)
            undecided |= 1u << condition;
    }
    return undecided;
}
