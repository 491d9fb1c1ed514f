#include "inprocess/writer/thread.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "inprocess/writer/ring.h"

/* The TLS model must be repeated here. Any other model calls __tls_get_addr, which may allocate, from the sampling
 * signal. */
_Thread_local struct jd_thread jd_thread __attribute__((tls_model("initial-exec")));

/* glibc keeps the values of so many keys in the thread itself. pthread_setspecific allocates for any later key. */
enum { KEYS_WITH_NO_ALLOCATION = 32 };

static pthread_key_t exit_key;

/* By slot: the id of a thread that has not set the key, and so will not free its slot. */
static uint32_t keyless_tids[JD_MAX_SLOTS];

static void end_thread(void *unused) {
    (void)unused;
    struct jd_thread *self = jd_thread.slot ? jd_self() : NULL;
    if (!self)
        return;
    /* One more round lets the program's own destructors run first, and be recorded. */
    if (!self->exit_rounds++) {
        pthread_setspecific(exit_key, self);
        return;
    }
    if (jd_process.hooks)
        jd_process.hooks->ending(self);
    jd_usage_read(self, jd_ticks());
    if (jd_ring_open(self, JD_RING_WAITS, JD_RECORD_THREAD_END, sizeof(struct jd_record), jd_ticks()))
        jd_ring_close(self, JD_RING_WAITS);

    struct jd_slot *slot = self->slot;
    self->unrecorded = true;
    SIGNAL_FENCE();
    self->slot = NULL;
    jd_ring_recall(self);
    jd_thread_drop_call_table();
    SIGNAL_FENCE();
    slot->handle = 0;
    slot->tid = 0;
    RELEASE(slot->thread, 0);
}

bool jd_threads_prepare(void) {
    return !pthread_key_create(&exit_key, end_thread);
}

void jd_thread_forget(void) {
    struct jd_thread *self = &jd_thread;
    jd_ring_recall(self);
    self->slot = NULL;
    self->unrecorded = false;
    self->cycle = (struct jd_cycle_state){0};
    self->quiet_waits = (struct jd_quiet_waits){0};
    for (int ring = 0; ring < JD_RINGS; ring++)
        self->rings[ring].block = NULL;
}

static bool commit_slot(struct jd_segment *segment, uint32_t index) {
    for (uint32_t ring = JD_BASE_RINGS; ring < JD_RINGS; ring++)
        if (!jd_commit_pages(jd_ring_of(segment, index, ring), sizeof(struct jd_ring)))
            return false;
    return jd_commit_pages(&segment->slots[index], sizeof *segment->slots);
}

static void free_if_ended(uint32_t index) {
    uint32_t tid = LOAD(keyless_tids[index]);
    if (tid && SYSTEM_CALL(SYS_tgkill, jd_process.pid, tid, 0) == -ESRCH && SWAP_IF(keyless_tids[index], tid, 0))
        RELEASE(jd_process.segment->slots[index].thread, 0);
}

/* Takes the lowest free slot, so that the blocks of ended threads are used again. */
static struct jd_slot *claim_slot(uint32_t serial) {
    struct jd_segment *segment = jd_process.segment;
    for (uint32_t index = 0; index < JD_MAX_SLOTS; index++) {
        struct jd_slot *slot = &segment->slots[index];
        if (index >= ACQUIRE(segment->header.slot_count)) {
            if (!commit_slot(segment, index))
                return NULL;
            SWAP_IF(segment->header.slot_count, index, index + 1);
        }
        free_if_ended(index);
        if (!LOAD(slot->thread) && SWAP_IF(slot->thread, 0, serial))
            return slot;
    }
    return NULL;
}

static void write_name(struct jd_thread *self, struct jd_slot *slot, const char *name, size_t room, uint64_t ticks) {
    const size_t start = offsetof(struct jd_record_thread, name);
    struct jd_record_thread *record = jd_ring_open(self, JD_RING_WAITS, JD_RECORD_THREAD, start + room, ticks);
    bool ended = false;
    for (size_t at = 0; at < room; at++) {
        ended = ended || at == room - 1 || !name[at];
        char letter = (char)(ended ? '\0' : name[at]);
        if (at < JD_THREAD_NAME_BYTES)
            STORE(slot->name[at], at < JD_THREAD_NAME_BYTES - 1 ? letter : '\0');
        if (record)
            ((char *)record)[start + at] = letter;
    }
    if (!record)
        return;
    record->head.word = LOAD(slot->thread);
    record->tid = LOAD(slot->tid);
    record->routine = slot == self->slot ? self->routine : 0;
    jd_ring_close(self, JD_RING_WAITS);
}

void jd_thread_rename(struct jd_thread *self, struct jd_slot *slot, const char *name) {
    write_name(self, slot, name, JD_THREAD_NAME_BYTES, jd_ticks());
}

void jd_thread_rename_in_full(struct jd_thread *self, struct jd_slot *slot, const char *name) {
    write_name(self, slot, name, JD_LONG_NAME_BYTES, jd_ticks());
}

void jd_write_object(enum jd_record_type type, uint32_t word, uint64_t object) {
    struct jd_thread *self = jd_self();
    if (self)
        jd_ring_write(self, JD_RING_WAITS, type, word, object, jd_ticks());
}

/* The clock is exact, while getrusage's times are as old as the last tick or context switch. So they will do only for a
 * thread that has just woken. `before_wait` is then its previous reading, and else null. */
static bool read_totals(struct jd_usage *usage, uint64_t ticks, const struct jd_usage *before_wait) {
    struct {
        long user_s, user_us, system_s, system_us;
        long memory[4], minor_faults, major_faults, others[6], blocks, preemptions;
    } totals;
    usage->cpu_ns = before_wait ? 0 : jd_thread_cpu_ns();
    if (SYSTEM_CALL(SYS_getrusage, RUSAGE_THREAD, &totals))
        return false;
    if (before_wait) {
        uint64_t cpu_ns = ((uint64_t)totals.user_s + (uint64_t)totals.system_s) * 1000000000u +
                          (uint64_t)(totals.user_us + totals.system_us) * 1000u;
        bool has_blocked = (uint32_t)totals.blocks != before_wait->blocks;
        usage->cpu_ns = has_blocked && cpu_ns > before_wait->cpu_ns ? cpu_ns : jd_thread_cpu_ns();
    }
    if (!usage->cpu_ns)
        return false;
    usage->ticks = ticks;
    usage->minor_faults = (uint32_t)totals.minor_faults;
    usage->major_faults = (uint32_t)totals.major_faults;
    usage->blocks = (uint32_t)totals.blocks;
    usage->preemptions = (uint32_t)totals.preemptions;
    return true;
}

static void fill_usage(struct jd_record_usage *record, const struct jd_usage *from, const struct jd_usage *to) {
    record->head.ticks = to->ticks;
    record->start_ticks = from->ticks;
    record->cpu_ns = to->cpu_ns - from->cpu_ns;
    record->minor_faults = to->minor_faults - from->minor_faults;
    record->major_faults = to->major_faults - from->major_faults;
    record->blocks = to->blocks - from->blocks;
    record->preemptions = to->preemptions - from->preemptions;
}

/* Estimates the reading that the last wait between cycles did not take. The cycles before that wait were on time, so
 * they are taken to have run undisturbed, with one block for each wait. All the rest belongs to the latest cycle. */
static struct jd_usage usage_after_quiet_waits(const struct jd_thread *self, const struct jd_usage *now) {
    const struct jd_quiet_waits *waits = &self->quiet_waits;
    struct jd_usage usage = self->usage;
    uint64_t passed = waits->end_ticks - usage.ticks;
    uint64_t earlier_ns = passed > waits->ticks ? jd_ticks_to_ns(passed - waits->ticks) : 0;
    uint64_t latest_ns = jd_ticks_to_ns(now->ticks - waits->end_ticks);
    uint64_t total_ns = now->cpu_ns - usage.cpu_ns;
    usage.ticks = waits->end_ticks;
    usage.cpu_ns += total_ns > earlier_ns + latest_ns ? total_ns - latest_ns
                    : total_ns > earlier_ns           ? earlier_ns
                                                      : total_ns;
    usage.blocks += now->blocks - usage.blocks < waits->count ? now->blocks - usage.blocks : waits->count;
    return usage;
}

static void read_usage(struct jd_thread *self, uint64_t ticks, bool has_woken) {
    /* The open record also keeps a signal handler from reading in between. */
    struct jd_record_usage *record = jd_ring_open(self, JD_RING_WAITS, JD_RECORD_USAGE, sizeof *record, ticks);
    if (!record)
        return;
    const struct jd_usage *before = &self->usage;
    struct jd_usage now;
    /* A sample may just have read at a later time, and a child of vfork has this memory but totals of its own. */
    if (ticks - before->ticks + jd_ticks_per_ms() * 1000 <= jd_ticks_per_ms() * 1000 ||
        !read_totals(&now, ticks, has_woken ? before : NULL) || now.cpu_ns < before->cpu_ns) {
        jd_ring_abandon(self, JD_RING_WAITS);
        return;
    }
    bool is_split =
        self->quiet_waits.count && self->quiet_waits.end_ticks > before->ticks && self->quiet_waits.end_ticks < ticks;
    struct jd_usage first = is_split ? usage_after_quiet_waits(self, &now) : now;
    self->quiet_waits = (struct jd_quiet_waits){0};
    fill_usage(record, before, &first);
    self->usage = now;
    jd_ring_close(self, JD_RING_WAITS);
    if (is_split && (record = jd_ring_open(self, JD_RING_WAITS, JD_RECORD_USAGE, sizeof *record, ticks))) {
        fill_usage(record, &first, &now);
        jd_ring_close(self, JD_RING_WAITS);
    }
}

void jd_usage_read(struct jd_thread *self, uint64_t ticks) {
    read_usage(self, ticks, false);
}

void jd_usage_read_on_waking(struct jd_thread *self, uint64_t ticks) {
    read_usage(self, ticks, true);
}

static struct jd_thread *begin(bool may_set_key) {
    struct jd_thread *self = &jd_thread;
    uint32_t *state = ACQUIRE(jd_process.state);
    if (ACQUIRE(*state) == JD_FORKED)
        jd_process.follow_fork();
    if (ACQUIRE(*state) != JD_RECORDING || self->unrecorded)
        return NULL;
    if (self->slot)
        return self;

    self->unrecorded = true;
    SIGNAL_FENCE();
    uint64_t ticks = jd_ticks();
    self->serial = FETCH_ADD(jd_process.last_serial, 1) + 1;
    struct jd_slot *slot = claim_slot(self->serial);
    if (!slot) {
        jd_count_drop(JD_DROP_NO_SLOT);
        return NULL;
    }
    slot->stack_top = self->stack_top;
    slot->shadow_stack = (uintptr_t)self->shadow_stack;
    slot->wait_kind = JD_WAIT_NONE;
    slot->idle = false;
    slot->open_cycle = 0;
    slot->tid = jd_own_tid();
    slot->handle = (uintptr_t)pthread_self();
    /* If another thread is renaming this thread, either it finds the slot or the name read here is the new name. */
    __sync_synchronize();
    char name[JD_THREAD_NAME_BYTES] = "";
    SYSTEM_CALL(SYS_prctl, PR_GET_NAME, name);
    /* A new thread's clock may still read 0, which looks like a refused call. */
    if (!read_totals(&self->usage, ticks, NULL))
        self->usage = (struct jd_usage){.ticks = ticks};
    if (may_set_key)
        pthread_setspecific(exit_key, self);
    else
        STORE(keyless_tids[slot - jd_process.segment->slots], slot->tid);
    self->slot = slot;
    SIGNAL_FENCE();
    self->unrecorded = false;
    write_name(self, slot, name, JD_THREAD_NAME_BYTES, ticks);
    if (jd_process.hooks)
        jd_process.hooks->began(self);
    return self;
}

struct jd_thread *jd_thread_begin(void) {
    return begin(true);
}

struct jd_thread *jd_thread_begin_in_handler(void) {
    return begin(exit_key < KEYS_WITH_NO_ALLOCATION);
}
