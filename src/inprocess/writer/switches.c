#include "inprocess/writer/switches.h"

#include <pthread.h>
#include <string.h>

#include "inprocess/writer/thread.h"

/* The table itself where there is no segment, and otherwise its copy over a fork. */
static struct jd_switches private_table;
static struct jd_switches *table;
static uint32_t forks_under_way;

static bool is_shared(void) {
    return table && table != &private_table;
}

static size_t used_bytes(const struct jd_switches *switches) {
    return offsetof(struct jd_switches, items) + jd_switch_count(switches) * sizeof *switches->items;
}

static void save(void) {
    memcpy(&private_table, table, used_bytes(table));
}

/* The child cannot copy from shared memory itself: by then its parent may have gone on and changed something. */
static void before_fork(void) {
    FETCH_ADD(forks_under_way, 1);
    save();
}

static void after_fork_in_parent(void) {
    __atomic_fetch_sub(&forks_under_way, 1, __ATOMIC_SEQ_CST);
}

struct jd_switches *jd_switches(void) {
    bool has_segment = jd_self(); /* which also follows a fork that ran no handlers */
    if (!ACQUIRE(table)) {
        bool shared =
            has_segment && jd_commit_pages(&jd_process.segment->switches, offsetof(struct jd_switches, items));
        if (SWAP_IF(table, NULL, shared ? &jd_process.segment->switches : &private_table) && shared)
            pthread_atfork(before_fork, after_fork_in_parent, NULL);
    }
    return table;
}

struct jd_switch *jd_switches_claim(void) {
    struct jd_switches *switches = jd_switches();
    uint32_t count;
    do {
        count = LOAD(switches->count);
        if (count >= JD_MAX_SWITCHES ||
            (is_shared() && !jd_commit_pages(&switches->items[count], sizeof *switches->items)))
            return NULL;
    } while (!SWAP_IF(switches->count, count, count + 1));
    return &switches->items[count];
}

void jd_switches_save_in_child(void) {
    if (is_shared() && !forks_under_way)
        save();
    forks_under_way = 0;
}

size_t jd_switches_saved_bytes(void) {
    return is_shared() ? used_bytes(&private_table) : 0;
}

void jd_switches_restore(struct jd_segment *segment) {
    memcpy(&segment->switches, &private_table, jd_switches_saved_bytes());
}
