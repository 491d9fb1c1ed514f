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

static bool read_totals(struct jd_usage *usage, uint64_t ticks) {
    struct {
        long times[4], memory[4], minor_faults, major_faults, others[6], blocks, preemptions;
    } totals;
    /* The clock is exact, while getrusage's times are as old as the last tick. */
    usage->cpu_ns = jd_thread_cpu_ns();
    if (SYSTEM_CALL(SYS_getrusage, RUSAGE_THREAD, &totals) || !usage->cpu_ns)
        return false;
    usage->ticks = ticks;
    usage->minor_faults = (uint32_t)totals.minor_faults;
    usage->major_faults = (uint32_t)totals.major_faults;
    usage->blocks = (uint32_t)totals.blocks;
    usage->preemptions = (uint32_t)totals.preemptions;
    return true;
}

void jd_usage_read(struct jd_thread *self, uint64_t ticks) {
    /* The open record also keeps a signal handler from reading in between. */
    struct jd_record_usage *record = jd_ring_open(self, JD_RING_WAITS, JD_RECORD_USAGE, sizeof *record, ticks);
    if (!record)
        return;
    const struct jd_usage *before = &self->usage;
    struct jd_usage now;
    /* A sample may just have read at a later time, and a child of vfork has this memory but totals of its own. */
    if (ticks - before->ticks + jd_ticks_per_ms() * 1000 <= jd_ticks_per_ms() * 1000 || !read_totals(&now, ticks) ||
        now.cpu_ns < before->cpu_ns) {
        jd_ring_abandon(self, JD_RING_WAITS);
        return;
    }
    record->start_ticks = before->ticks;
    record->cpu_ns = now.cpu_ns - before->cpu_ns;
    record->minor_faults = now.minor_faults - before->minor_faults;
    record->major_faults = now.major_faults - before->major_faults;
    record->blocks = now.blocks - before->blocks;
    record->preemptions = now.preemptions - before->preemptions;
    self->usage = now;
    jd_ring_close(self, JD_RING_WAITS);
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
    slot->tid = jd_own_tid();
    slot->handle = (uintptr_t)pthread_self();
    /* If another thread is renaming this thread, either it finds the slot or the name read here is the new name. */
    __sync_synchronize();
    char name[JD_THREAD_NAME_BYTES] = "";
    SYSTEM_CALL(SYS_prctl, PR_GET_NAME, name);
    read_totals(&self->usage, ticks);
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
