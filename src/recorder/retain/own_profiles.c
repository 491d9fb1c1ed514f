#include "recorder/retain/own_profiles.h"

#include "analysis/profile/calls.h"
#include "base/memory.h"
#include "base/search.h"
#include "base/units.h"
#include "recorder/retain/results.h"

/* Samples come at most a batch late, so only the latest regions are of use. */
static const int64_t REGIONS_KEPT_NS = 2 * SECOND;

enum { MAX_ROWS = 1 << 15, CATALOG_BYTES = 6 << 20 };

struct profiled_time {
    int64_t start_ns, end_ns; /* the latter is TIME_MAX while it runs */
};

struct own_profile {
    ARRAY(struct profiled_time) regions;
    int64_t forgotten_ns; /* the length of those before them */
    struct profile batch; /* the samples of the batch at hand */
    profile_function_array rows;
    struct map places; /* 1 + the index of a row, by its key */
    struct profile_amount all, counting;
};

static struct own_profile *profile_of(struct own_profiles *profiles, uint32_t process) {
    struct own_profile *profile = map_get_pointer(&profiles->by_process, process);
    if (!profile)
        map_put_pointer(&profiles->by_process, process, profile = allocate(sizeof *profile));
    return profile;
}

static void add_start_or_stop(struct own_profile *profile, bool running, int64_t time_ns) {
    int64_t last_end_ns = profile->regions.count ? ARRAY_LAST(profile->regions).end_ns : 0;
    if (running && last_end_ns != TIME_MAX)
        ARRAY_PUSH(profile->regions, (struct profiled_time){max_ns(time_ns, last_end_ns), TIME_MAX});
    else if (!running && last_end_ns == TIME_MAX)
        ARRAY_LAST(profile->regions).end_ns = max_ns(time_ns, ARRAY_LAST(profile->regions).start_ns);
}

static int by_time(const void *a, const void *b) {
    const struct entry *first = *(const struct entry *const *)a;
    const struct entry *second = *(const struct entry *const *)b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns) : COMPARE(first, second);
}

/* A batch has them thread by thread. */
static void add_starts_and_stops(struct own_profiles *profiles, const struct batch *batch) {
    ARRAY(const struct entry *) turns = {0};
    ARRAY_EACH (item, batch->items)
        if (item->entry.type == ENTRY_PROFILE)
            ARRAY_PUSH(turns, &item->entry);
    ARRAY_SORT(turns, by_time);
    ARRAY_EACH (turn, turns)
        add_start_or_stop(profile_of(profiles, (*turn)->profile.process), (*turn)->profile.running, (*turn)->time_ns);
    ARRAY_FREE(turns);
}

/* Returns how many end by that time. */
static size_t regions_until(const struct own_profile *profile, int64_t time_ns) {
    return PARTITION_POINT(at, profile->regions.count, profile->regions.items[at].end_ns <= time_ns);
}

static int64_t length_of_regions(const struct own_profile *profile, size_t count, int64_t until_ns) {
    int64_t length_ns = profile->forgotten_ns;
    for (size_t index = 0; index < count; index++) {
        const struct profiled_time *region = &profile->regions.items[index];
        length_ns += max_ns(min_ns(region->end_ns, until_ns) - region->start_ns, 0);
    }
    return length_ns;
}

static void forget_regions(struct own_profile *profile, int64_t until_ns) {
    size_t count = regions_until(profile, until_ns);
    profile->forgotten_ns = length_of_regions(profile, count, until_ns);
    ARRAY_REMOVE(profile->regions, 0, count);
}

static void reset(struct own_profiles *profiles, struct own_profile *profile, int64_t time_ns) {
    forget_regions(profile, time_ns);
    profiles->row_count -= profile->rows.count;
    ARRAY_FREE(profile->rows);
    map_free(&profile->places);
    profile->forgotten_ns = 0;
    profile->all = profile->counting = (struct profile_amount){0};
}

static void add_sample(struct own_profile *profile, struct chunk_writer *writer, const struct item *item) {
    const struct event *sample = &item->entry.event;
    size_t place = regions_until(profile, sample->end_ns);
    if (place == profile->regions.count || profile->regions.items[place].start_ns > sample->end_ns)
        return;
    struct profile_stack stack = {
        stack_symbolizer_name(&writer->stack_symbolizer, &writer->encoder.catalog, item->stack),
        .ns = (int64_t)(sample->cpu_ns % (uint64_t)TIME_MAX), .samples = 1};
    struct profile_stack unseen = {.ns = (int64_t)(sample->kernel_ns % (uint64_t)TIME_MAX)};
    if (is_counting_calls(stack.stack)) {
        profile_amount_add(&profile->counting, &stack);
    } else {
        profile_amount_add(&profile->all, &stack);
        ARRAY_PUSH(profile->batch.stacks, stack);
    }
    if (unseen.ns) {
        profile_amount_add(&profile->all, &unseen);
        ARRAY_PUSH(profile->batch.stacks, unseen);
    }
}

/* The recording's catalog is emptied now and then, so the rows need one of their own. Null if that is full. */
static const struct location *adopt(struct own_profiles *profiles, const struct location *named) {
    struct catalog *catalog = &profiles->catalog;
    catalog->limit_bytes = CATALOG_BYTES;
    bool by_entry = !function_file(named)[0] || named->flags & LOCATION_SCRIPT;
    return catalog_location(
        catalog,
        &(struct location){catalog_string(catalog, named->function), catalog_string(catalog, function_file(named)),
                           catalog_string(catalog, named->module), "", .entry = by_entry ? named->entry : 0,
                           .flags = named->flags & LOCATION_SCRIPT, .function_line = named->function_line});
}

static void add_amount(struct profile_amount *sum, struct profile_amount more) {
    profile_amount_add(sum, &(struct profile_stack){.ns = more.ns, .samples = more.samples});
}

static void add_row(struct own_profiles *profiles, struct own_profile *profile, const struct profile_function *more) {
    const struct location *location = more->location ? adopt(profiles, more->location) : NULL;
    uint64_t key = location ? function_key(location) : more->key;
    if (!map_get(&profile->places, key)) {
        if (profiles->row_count == MAX_ROWS || (more->location && !location))
            return;
        profiles->row_count++;
        ARRAY_PUSH(profile->rows, (struct profile_function){location ? location->function : more->name, location, key,
                                                            .only_inlined = true});
        map_put(&profile->places, key, profile->rows.count);
    }
    struct profile_function *row = &profile->rows.items[map_get(&profile->places, key) - 1];
    add_amount(&row->self, more->self);
    add_amount(&row->total, more->total);
    row->only_inlined &= more->only_inlined;
}

static void end_batch(struct own_profiles *profiles, struct own_profile *profile, int64_t time_ns) {
    profile_function_array rows = profile_functions(&profile->batch, &(struct profile_filter){0});
    ARRAY_EACH (row, rows)
        add_row(profiles, profile, row);
    ARRAY_FREE(rows);
    ARRAY_FREE(profile->batch.stacks);
    forget_regions(profile, time_ns - REGIONS_KEPT_NS);
}

static void answer(struct own_profiles *profiles, struct chunk_writer *writer, const struct request *request) {
    const struct own_profile *profile = profile_of(profiles, request->process);
    struct results results = {.wall_ns = length_of_regions(profile, profile->regions.count, request->time_ns),
                              .all = profile->all,
                              .counting = profile->counting,
                              .calls_lost = request->calls.is_partial};
    ARRAY_RESERVE(results.rows, profile->rows.count + request->calls.count);
    ARRAY_EACH (row, profile->rows)
        ARRAY_PUSH(results.rows, *row);
    struct call_tally tally = {0};
    for (size_t index = 0; index < request->calls.count; index++) {
        const struct stack *named = stack_symbolizer_name_function(&writer->stack_symbolizer, &writer->encoder.catalog,
                                                                   &request->calls.functions[index]);
        const struct location *location = named ? adopt(profiles, named->location) : NULL;
        results.calls_lost |= named && !location;
        if (location)
            call_tally_add(&tally, location, request->calls.calls[index]);
    }
    call_tally_join(&tally, &results.rows);
    call_tally_free(&tally);
    results_write(&results, request);
    ARRAY_FREE(results.rows);
}

static void drop(struct own_profiles *profiles, struct own_profile *profile) {
    reset(profiles, profile, 0);
    ARRAY_FREE(profile->regions);
    free(profile);
}

static bool is_sample(const struct entry *entry) {
    return entry->type == ENTRY_EVENT && entry->event.type == EVENT_SAMPLE && entry->event.wait == JD_WAIT_NONE;
}

void own_profiles_add(struct own_profiles *profiles, struct chunk_writer *writer, const struct batch *batch) {
    add_starts_and_stops(profiles, batch);
    ARRAY_EACH (request, batch->requests)
        if (request->kind == REQUEST_RESET)
            reset(profiles, profile_of(profiles, request->process), request->time_ns);
    struct own_profile *profile;
    ARRAY_EACH (item, batch->items)
        if (is_sample(&item->entry) && (profile = map_get_pointer(&profiles->by_process, item->entry.event.process)))
            add_sample(profile, writer, item);
    MAP_EACH (entry, profiles->by_process)
        end_batch(profiles, map_entry_pointer(entry), batch->time_ns);
    ARRAY_EACH (request, batch->requests)
        if (request->kind == REQUEST_RESULTS)
            answer(profiles, writer, request);
    ARRAY_EACH (item, batch->items) {
        if (item->entry.type == ENTRY_PROCESS_END &&
            (profile = map_get_pointer(&profiles->by_process, item->entry.process.id))) {
            drop(profiles, profile);
            map_put(&profiles->by_process, item->entry.process.id, 0);
        }
    }
    if (!profiles->by_process.count)
        catalog_free(&profiles->catalog);
}

void own_profiles_free(struct own_profiles *profiles) {
    MAP_EACH (entry, profiles->by_process)
        drop(profiles, map_entry_pointer(entry));
    map_free(&profiles->by_process);
    catalog_free(&profiles->catalog);
}
