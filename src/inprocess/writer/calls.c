#include "inprocess/writer/calls.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum {
    FIRST_HOMES = 256,
    GROWTH = 4,
    LEVELS = 5, /* of growth */
    MOST_INHERITED_KEYS = 32 << 10,
    /* Until the tables take this much, a new thread gets a new table, which keeps its counts apart from others'. */
    FRESH_TABLE_BYTES = 1 << 20,
};

/* Kept apart from the segment, so that a program which overwrites that by mistake does not crash in here. */
static struct table {
    struct jd_call_table *shared; /* stored last */
    uint32_t homes, level;
} tables[JD_SEGMENT_BYTES / 4 / (FIRST_HOMES * JD_CALL_ENTRY_BYTES) + LEVELS];
static uint32_t table_count, table_bytes;

static const struct table *table_of_slot[JD_MAX_SLOTS];

/* For threads that have no slot or no room. They add to it atomically. */
static const struct table *common_table;
static struct {
    struct table table;
    uint32_t offset, is_listed;
} common_levels[LEVELS];

/* The keys that a forked child's ancestors had. They show that the functions still on its stack are instrumented. */
static uint64_t *inherited_keys;
static uint32_t inherited_count;

static uint32_t never_opened = JD_GATE_CLOSED;
static uint32_t *gate = &never_opened;
static bool is_inside;

static uintptr_t mask_of(const struct table *table) {
    return (table->homes - 1) * sizeof(struct jd_call_entry);
}

static uint32_t size_for(uint32_t homes) {
    return (uint32_t)(sizeof(struct jd_call_table) + (homes + JD_CALL_PROBES) * sizeof(struct jd_call_entry));
}

static uint32_t homes_at(uint32_t level) {
    uint32_t homes = FIRST_HOMES;
    while (level--)
        homes *= GROWTH;
    return homes;
}

static struct jd_call_table *shared_at(uint32_t offset) {
    return (struct jd_call_table *)((char *)jd_process.segment + offset);
}

/* Shows a table to the recorder, and to visit_entries. */
static const struct table *list_table(uint32_t offset, uint32_t level, uint32_t thread) {
    struct jd_call_table *shared = shared_at(offset);
    shared->entry_count = homes_at(level) + JD_CALL_PROBES;
    shared->thread = thread;
    uint32_t *newest = &jd_process.segment->header.call_tables;
    do {
        shared->older = LOAD(*newest);
    } while (!SWAP_IF(*newest, shared->older, offset));
    struct table *table = &tables[FETCH_ADD(table_count, 1)];
    table->homes = homes_at(level);
    table->level = level;
    RELEASE(table->shared, shared);
    return table;
}

/* The threads' tables may take a quarter of the segment. */
static const struct table *add_own_table(uint32_t level, uint32_t thread) {
    uint32_t size = size_for(homes_at(level));
    uint32_t before;
    do {
        before = LOAD(table_bytes);
        if (before + size > LOAD(jd_process.size) / 4)
            return NULL;
    } while (!SWAP_IF(table_bytes, before, before + size));
    uint32_t offset = jd_take_from_pool(size, size);
    return offset ? list_table(offset, level, thread) : NULL;
}

/* Many threads may need the table at once, and none may wait. So they agree on its offset, and each sets it up. */
static const struct table *add_common_table(uint32_t level) {
    __auto_type common = &common_levels[level];
    uint32_t size = size_for(homes_at(level));
    if (!LOAD(common->offset))
        SWAP_IF(common->offset, 0, jd_take_from_pool(size, 0));
    uint32_t offset = LOAD(common->offset);
    if (!offset || !jd_commit_pages(shared_at(offset), size))
        return NULL;
    STORE(common->table.homes, homes_at(level));
    STORE(common->table.level, level);
    STORE(common->table.shared, shared_at(offset));
    if (SWAP_IF(common->is_listed, false, true))
        list_table(offset, level, 0);
    return &common->table;
}

/* With a closed gate, it only enters the key. */
static bool count_in(const struct table *table, uint64_t key, uint32_t open_gate) {
    struct jd_call_entry *entry = table ? jd_call_home(table->shared->entries, mask_of(table), key) : NULL;
    for (int probe = 0; entry && probe < JD_CALL_PROBES; probe++, entry++) {
        if (!LOAD(entry->key))
            SWAP_IF(entry->key, 0, key);
        if (LOAD(entry->key) == key) {
            if (open_gate != JD_GATE_CLOSED)
                FETCH_ADD(*(uint64_t *)((char *)entry + open_gate), 1);
            return true;
        }
    }
    return false;
}

/* Replaces a table that has no room for the key. The loser of a race uses the winner's table. */
static bool count_in_growing(const struct table **current, uint32_t thread, uint64_t key, uint32_t open_gate) {
    for (const struct table *table; !count_in(table = ACQUIRE(*current), key, open_gate);) {
        uint32_t level = table ? table->level + 1 : 0;
        const struct table *larger = level == LEVELS ? NULL
                                     : thread        ? add_own_table(level, thread)
                                                     : add_common_table(level);
        if (!larger)
            return false;
        SWAP_IF(*current, table, larger);
    }
    return true;
}

static void point_cursor_at(const struct table *const *own) {
    const struct table *table;
    do {
        table = LOAD(*own);
        STORE(jd_thread.calls.mask, 0);
        SIGNAL_FENCE();
        STORE(jd_thread.calls.entries, table->shared->entries);
        SIGNAL_FENCE();
        STORE(jd_thread.calls.mask, mask_of(table));
        SIGNAL_FENCE();
    } while (LOAD(*own) != table);
}

static bool count_in_own(const struct jd_thread *self, uint64_t key, uint32_t open_gate) {
    const struct table **own = &table_of_slot[self->slot - jd_process.segment->slots];
    const struct table *left = LOAD(jd_thread.calls.entries) ? NULL : LOAD(*own);
    if (left && LOAD(table_bytes) < FRESH_TABLE_BYTES) {
        SWAP_IF(*own, left, NULL);
    } else if (left) {
        FETCH_ADD(left->shared->handovers, 1);
        RELEASE(left->shared->thread, self->serial);
    }
    bool counted = count_in_growing(own, self->serial, key, open_gate);
    if (LOAD(*own))
        point_cursor_at(own);
    return counted;
}

/* The loop makes sure that the last thread to store has seen the last change. */
static void update_gate(void) {
    uint32_t *word = ACQUIRE(gate);
    if (word == &never_opened)
        return;
    bool inside;
    do {
        inside = __atomic_load_n(&is_inside, __ATOMIC_SEQ_CST);
        uint32_t open_gate = inside ? JD_GATE_INSIDE : JD_GATE_OUTSIDE;
        __atomic_store_n(word, LOAD(*jd_process.state) == JD_RECORDING ? open_gate : JD_GATE_CLOSED, __ATOMIC_SEQ_CST);
    } while (__atomic_load_n(&is_inside, __ATOMIC_SEQ_CST) != inside);
}

static void count(uint64_t key) {
    const struct jd_thread *self = jd_self(); /* which notices a fork that ran no handlers */
    if (LOAD(*gate) == JD_GATE_FORKED)
        update_gate();
    uint32_t open_gate = LOAD(*gate);
    if (open_gate <= JD_GATE_CLOSED || jd_count_known_call(&jd_thread.calls, open_gate, key))
        return;
    if (!(self && count_in_own(self, key, open_gate)) && !count_in_growing(&common_table, 0, key, open_gate))
        STORE(jd_process.segment->header.calls_lost, true);
}

static const uint32_t *open_gate(void) {
    if (ACQUIRE(gate) != &never_opened || !jd_self())
        return ACQUIRE(gate);
    int saved = errno;
    uint32_t *word = jd_map_anonymous(sizeof *word);
    if (word) {
        SYSTEM_CALL(SYS_madvise, word, sizeof *word, MADV_WIPEONFORK);
        if (!SWAP_IF(gate, &never_opened, word))
            jd_unmap(word, sizeof *word);
        update_gate();
    }
    errno = saved;
    return ACQUIRE(gate);
}

static const struct jd_call_cursor *own_cursor(void) {
    return &jd_thread.calls;
}

const struct jd_calls_core jd_own_calls = {open_gate, own_cursor, count};

void jd_calls_set_inside(bool inside) {
    __atomic_store_n(&is_inside, inside, __ATOMIC_SEQ_CST);
    update_gate();
}

static void visit_entries(void (*visit)(struct jd_call_entry *, const void *), const void *context) {
    for (uint32_t index = 0; index < ACQUIRE(table_count); index++) {
        struct jd_call_table *shared = ACQUIRE(tables[index].shared);
        for (uint32_t place = 0; shared && place < tables[index].homes + JD_CALL_PROBES; place++)
            if (LOAD(shared->entries[place].key))
                visit(&shared->entries[place], context);
    }
}

static void reset_entry(struct jd_call_entry *entry, const void *unused) {
    (void)unused;
    STORE(entry->inside_at_reset, LOAD(entry->inside));
}

void jd_calls_reset(void) {
    visit_entries(reset_entry, NULL);
}

struct unloaded {
    uint64_t module, start, end;
};

static void retire_entry(struct jd_call_entry *entry, const void *context) {
    const struct unloaded *library = context;
    uint64_t key = LOAD(entry->key);
    if (key >= library->start && key < library->end)
        STORE(entry->key, JD_CALL_UNLOADED | library->module << JD_CALL_MODULE_SHIFT | (key - library->start));
}

void jd_calls_retire(uint32_t module, uintptr_t start, uintptr_t end) {
    visit_entries(retire_entry, &(struct unloaded){module, start, end});
}

static void inherit_entry(struct jd_call_entry *entry, const void *unused) {
    (void)unused;
    if (inherited_count < MOST_INHERITED_KEYS)
        inherited_keys[inherited_count++] = LOAD(entry->key);
}

static void inherit_keys(void) {
    void *memory = inherited_keys ? inherited_keys : jd_map_anonymous(MOST_INHERITED_KEYS * sizeof *inherited_keys);
    if (!memory)
        return;
    inherited_keys = memory;
    visit_entries(inherit_entry, NULL);
}

void jd_calls_enter_inherited(void) {
    for (; inherited_count; inherited_count--)
        count_in_growing(&common_table, 0, inherited_keys[inherited_count - 1], JD_GATE_CLOSED);
}

void jd_calls_forget(void) {
    jd_thread_drop_call_table();
    if (gate != &never_opened)
        STORE(*gate, JD_GATE_FORKED);
    if (!table_bytes && !common_levels->offset)
        return;
    inherit_keys();
    memset(tables, 0, table_count * sizeof *tables);
    memset(table_of_slot, 0, sizeof table_of_slot);
    memset(common_levels, 0, sizeof common_levels);
    table_count = table_bytes = 0;
    common_table = NULL;
}
