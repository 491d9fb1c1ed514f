#include "record/collect/ledger.h"

#include <time.h>

#include "base/units.h"
#include "record/collect/image.h"
#include "record/process/proc.h"
#include "wire/session.h"

static const struct jd_ledger *find_ledger(const struct live_image *image) {
    size_t offset = SHARED_LOAD(image->view.memory->header.ledger);
    if (offset < JD_POOL_OFFSET || offset % _Alignof(struct jd_ledger) || offset > image->view.size ||
        image->view.size - offset < sizeof(struct jd_ledger))
        return NULL;
    return (const struct jd_ledger *)((const char *)image->view.memory + offset);
}

static struct watched_statistic *watched(struct ledger_state *state, uint32_t number) {
    while (state->statistics.count <= number)
        ARRAY_PUSH(state->statistics, (struct watched_statistic){0});
    return &state->statistics.items[number];
}

static bool read_definition(struct live_image *image, struct workbench *bench, struct jd_stat_entry shared,
                            struct statistic_entry *entry) {
    if (shared.kind < JD_STAT_COUNTER || shared.kind > JD_STAT_HISTOGRAM || shared.key[sizeof shared.key - 1] ||
        !jd_is_stat_key(shared.key))
        return false;
    entry->kind = shared.kind;
    entry->key = catalog_string(&bench->names, shared.key);
    entry->description =
        shared.description ? image_site_name(image, bench, shared.description) : catalog_string(&bench->names, "");
    entry->order = shared.order;
    return true;
}

static void read_statistic(struct live_image *image, struct workbench *bench, const struct jd_ledger *ledger,
                           uint32_t number) {
    struct watched_statistic *statistic = watched(&image->ledger, number);
    struct statistic_entry *entry = &statistic->entry;
    bool is_new = !entry->kind;
    if (is_new && !read_definition(image, bench, ledger->entries[number], entry)) {
        bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct jd_reading reading = jd_read_statistic(ledger, number, entry->kind);
    if (image->began_earlier)
        statistic->at_present = reading.value;
    if (!is_new && !memcmp(&reading, &entry->reading, sizeof reading))
        return;
    entry->image = image->id;
    entry->number = number;
    entry->reading = reading;
    batch_add(bench->batch, &(struct entry){ENTRY_STATISTIC, image->ledger.read_ns, .statistic = *entry}, NULL);
}

/* Leaves the figures alone if the process has gone, or is not the one that its pid means here. */
static void look_from_outside(const struct live_image *image, struct jd_footprint *footprint) {
    char text[JD_STATUS_BYTES];
    struct timespec now;
    if (!image->watchable || !proc_read(text, sizeof text, "/proc/%u/stat", image->pid))
        return;
    uint64_t start_ns = jd_parse_start_ns(text);
    uint64_t cpu_ns = proc_cpu_ns(image->pid);
    uint64_t peak_rss = proc_read(text, sizeof text, "/proc/%u/status", image->pid) ? jd_parse_peak_rss(text) : 0;
    clock_gettime(CLOCK_BOOTTIME, &now);
    if (start_ns && cpu_ns && peak_rss)
        *footprint = (struct jd_footprint){(uint64_t)(now.tv_sec * SECOND + now.tv_nsec) - start_ns, cpu_ns, peak_rss};
}

static void read_footprint(struct live_image *image, struct workbench *bench, const struct jd_ledger *ledger,
                           int64_t passed_ns, bool last) {
    struct jd_footprint *footprint = &image->ledger.footprint;
    bool own = ledger && SHARED_LOAD(ledger->exited);
    footprint->wall_ns += (uint64_t)passed_ns;
    if (own)
        *footprint = ledger->footprint;
    else
        look_from_outside(image, footprint);
    batch_add(bench->batch,
              &(struct entry){ENTRY_FOOTPRINT, image->ledger.read_ns,
                              .footprint = {image->id, image->pid, image->name, *footprint, last, own}},
              NULL);
}

void ledger_read(struct live_image *image, struct workbench *bench, bool last) {
    struct ledger_state *state = &image->ledger;
    const struct jd_ledger *ledger = find_ledger(image);
    if (!ledger && image->pid != bench->first_pid)
        return;
    int64_t now_ns = monotonic_ns();
    if (!last && state->read_ns && (now_ns - state->read_ns < SECOND || bench->shedding_presents))
        return;
    int64_t passed_ns = state->read_ns ? now_ns - state->read_ns : 0;
    state->read_ns = now_ns;
    uint32_t count = ledger ? SHARED_LOAD(ledger->count) : 0;
    for (uint32_t number = 1; number <= count && count < JD_STAT_CELLS; number++)
        read_statistic(image, bench, ledger, number);
    read_footprint(image, bench, ledger, passed_ns, last);
}

void ledger_take_sum(struct live_image *image, struct workbench *bench, uint32_t number, uint64_t sum) {
    struct ledger_state *state = &image->ledger;
    if (!number || number >= JD_STAT_CELLS) {
        bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct watched_statistic *statistic = watched(state, number);
    uint64_t increase = sum - statistic->at_present;
    /* Two threads that present at once may tell their sums out of order. One that finds no room is not lost, since the
     * next sum includes it. */
    if ((int64_t)increase <= 0 || state->increases.count == 4 * JD_STAT_CELLS)
        return;
    statistic->at_present = sum;
    ARRAY_PUSH(state->increases, number);
    ARRAY_PUSH(state->increases, increase);
}

void ledger_take_present(struct live_image *image, struct workbench *bench, int64_t time_ns) {
    struct ledger_state *state = &image->ledger;
    size_t count = state->increases.count;
    if (count && bench->shedding) {
        bench->losses[LOSS_BACKLOG]++;
    } else if (count) {
        const uint64_t *pairs = arena_copy(&bench->batch->arena, state->increases.items, count * sizeof *pairs);
        batch_add(bench->batch, &(struct entry){ENTRY_INCREASES, time_ns, .increases = {image->id, {pairs, count}}},
                  NULL);
    }
    state->increases.count = 0;
}

void ledger_free(struct ledger_state *state) {
    ARRAY_FREE(state->statistics);
    ARRAY_FREE(state->increases);
}
