/* Random nests of zones, against a plain account of them that is kept as they are made. */
#include "testing.h"

#include "base/memory.h"
#include "recorder/sources/rings/zones.h"

enum { SITES = 4, DEEPEST = 5, BLOCK_RECORDS = 700 };

static const char *const NAMES[SITES] = {"a", "b", "c", "d"};

struct nest {
    uint64_t seed;
    int64_t now_ns;
    struct ring_source *source;
    struct zone_times sums[SITES];
    uint32_t open[SITES];
    ARRAY(struct event) zones;
};

/* The first and the last share a place in the cache. */
static uint32_t site_id(size_t site) {
    return 8 * (1 + (uint32_t)(site + 1 < SITES ? site : KNOWN_ZONES));
}

static void write_record(struct nest *nest, enum jd_record_type type, size_t site) {
    nest->now_ns += random_between(&nest->seed, 0, random_next(&nest->seed) % 3000 ? 1000 : 100 * MILLISECOND);
    ARRAY_PUSH(nest->source->buffer.words, type | sizeof(struct jd_record) << 16 | (uint64_t)site_id(site) << 32);
    ARRAY_PUSH(nest->source->buffer.words, (uint64_t)nest->now_ns);
}

/* Returns how long it took. */
static int64_t make_zone(struct nest *nest, uint32_t depth) {
    size_t site = random_next(&nest->seed) % SITES;
    write_record(nest, JD_RECORD_ZONE_BEGIN, site);
    int64_t start_ns = nest->now_ns;
    int64_t inner_ns = 0;
    nest->open[site]++;
    bool has_inner = depth < DEEPEST && random_next(&nest->seed) % 5 == 0;
    for (int64_t count = has_inner ? random_between(&nest->seed, 1, 8) : 0; count--;)
        inner_ns += make_zone(nest, depth + 1);
    write_record(nest, JD_RECORD_ZONE_END, site);
    int64_t ns = nest->now_ns - start_ns;
    zone_times_add(&nest->sums[site], &(struct zone_times){NULL, 1, --nest->open[site] ? 0 : ns, ns - inner_ns, ns});
    ARRAY_PUSH(nest->zones, (struct event){start_ns, nest->now_ns, .zone_depth = depth, .text = NAMES[site]});
    return ns;
}

/* Long zones are ordinary events, and the rest are packed. Each kind is in order. */
static void assert_held(const struct nest *nest, const struct batch *batch) {
    const struct item *item = batch->items.items;
    const struct series *series = batch->zones.items;
    size_t index = 0;
    ARRAY_EACH (zone, nest->zones) {
        bool is_long = (zone->end_ns - zone->start_ns) >> HELD_LENGTH_BITS;
        if (!is_long && index == series->count) {
            series++;
            index = 0;
        }
        struct event held = is_long ? item++->entry.event : unpack_zone(series, index++);
        assert_true(held.start_ns == zone->start_ns && held.end_ns == zone->end_ns);
        assert_true(held.zone_depth == zone->zone_depth && held.text == zone->text);
        assert_true(is_long || (held.start_ns >= series->start_ns && held.end_ns <= series->end_ns));
    }
    assert_int_equal(batch_event_count(batch), nest->zones.count);
}

TEST(every_zone_is_summed_and_held_as_it_was) {
    static struct tick_clock clock = {.ns_per_tick = 1};
    static struct ring_source source;
    static struct live_process process;
    static struct sink sink;
    static struct reader reader = {&source, &process, &sink, .clock = &clock};
    sink_start(&sink);
    ARRAY_PUSH(reader.slots, allocate(sizeof **reader.slots.items));
    for (size_t site = 0; site < SITES; site++)
        map_put_pointer(&process.sites, site_id(site), NAMES[site]);
    struct nest nest = {1, SECOND, &source, .open = {0}};
    while (nest.zones.count < 200000)
        make_zone(&nest, 0);
    for (int64_t ns = 0; ns <= nest.now_ns + SECOND; ns += SECOND / 10)
        tick_clock_add(&clock, (struct clock_anchor){(uint64_t)ns, ns});

    size_t size = source.buffer.words.count * sizeof(uint64_t);
    for (struct copied_block block = {0}; block.offset < size; block.offset += block.size) {
        block.size = sizeof(struct jd_record) * (size_t)random_between(&nest.seed, 1, BLOCK_RECORDS);
        block.size = block.size < size - block.offset ? block.size : size - block.offset;
        assert_int_equal(zones_take(&reader, &block, 0), block.size);
    }
    series_finish(&sink.zones, &sink.batch->zones, &sink.batch->arena);

    assert_held(&nest, sink.batch);
    for (size_t site = 0; site < SITES; site++) {
        nest.sums[site].name = NAMES[site];
        assert_memory_equal(zone_table_row(&source.zones, NAMES[site]), &nest.sums[site], sizeof *nest.sums);
    }
    ARRAY_FREE(nest.zones);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_zone_is_summed_and_held_as_it_was)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
