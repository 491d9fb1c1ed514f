#include "inprocess/agent/runtimes/suspension.h"

#include <sys/syscall.h>

#include "inprocess/agent/runtimes/report.h"

enum { REMEMBERED_SIGNALS = 256, SIGNALS_BEING_NOTED = 2, DELIVERY_MS = 1000, KERNEL_SIGNALS = 64 };

/* The latest signals. With more than these under way at once, an entry may be torn, which at worst misdates a pause. */
static struct jd_sent_signal sent[REMEMBERED_SIGNALS];
static uint32_t sent_count;
/* The signals before this many belong to pauses that have been recorded. */
static uint32_t recorded_count;

void jd_note_signal(pthread_t target, int number) {
    struct jd_thread *self = jd_self();
    if (!self || number <= 0 || number > KERNEL_SIGNALS || pthread_equal(target, pthread_self()))
        return;
    uint32_t order = FETCH_ADD(sent_count, 1);
    struct jd_sent_signal *signal = &sent[order % REMEMBERED_SIGNALS];
    STORE(signal->ticks, jd_ticks());
    STORE(signal->number, (uint32_t)number);
    STORE(signal->sender, self->serial);
    STORE(signal->order, order);
    STORE(signal->presents, LOAD(jd_process.presents));
    RELEASE(signal->target, (uintptr_t)target);
}

/* The last signal that was sent to the calling thread, if that was recent; or null. */
static struct jd_sent_signal *own_last_signal(void) {
    uint32_t count = LOAD(sent_count);
    for (uint32_t age = 1; age <= REMEMBERED_SIGNALS && age <= count; age++) {
        struct jd_sent_signal *signal = &sent[(count - age) % REMEMBERED_SIGNALS];
        uintptr_t target = ACQUIRE(signal->target);
        bool is_old = (int64_t)(jd_ticks() - LOAD(signal->ticks)) > (int64_t)jd_ticks_per_ms() * DELIVERY_MS;
        if (target == (uintptr_t)pthread_self() && !is_old)
            return signal;
        if (is_old && age > SIGNALS_BEING_NOTED)
            break;
    }
    return NULL;
}

/* A signal is blocked while its handler runs. So one that has a handler, was delivered and is blocked is being handled.
 */
static bool is_being_handled(uint32_t number) {
    uint64_t blocked = 0;
    uint64_t pending = 0;
    uintptr_t action[8] = {0}; /* the kernel's struct sigaction, which begins with the handler */
    return !SYSTEM_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked) && blocked >> (number - 1) & 1 &&
           !SYSTEM_CALL(SYS_rt_sigpending, &pending, sizeof pending) && !(pending >> (number - 1) & 1) &&
           !SYSTEM_CALL(SYS_rt_sigaction, number, NULL, action, sizeof blocked) && action[0] > (uintptr_t)SIG_IGN;
}

/* A runtime that has stopped the world records its own pause. */
struct jd_sent_signal jd_suspension_begin(void) {
    struct jd_sent_signal *last = own_last_signal();
    uint32_t number = last ? LOAD(last->number) : 0;
    if (!number || jd_runtime_world_is_stopped())
        return (struct jd_sent_signal){0};
    if (!is_being_handled(number)) {
        STORE(last->number, 0); /* to spare later waits the system calls */
        return (struct jd_sent_signal){0};
    }
    return (struct jd_sent_signal){
        0, LOAD(last->ticks), number, LOAD(last->sender), LOAD(last->order), LOAD(last->presents)};
}

/* The first thread to go on records the pause. It was no pause if the program went on presenting, and a profiler's
 * suspensions are too short to count. */
void jd_suspension_end(const struct jd_sent_signal *signal) {
    struct jd_thread *self = signal->number ? jd_self() : NULL;
    if (!self)
        return;
    uint64_t ticks = jd_ticks();
    if (LOAD(jd_process.presents) - signal->presents > 1 || ticks - signal->ticks < jd_ticks_per_ms() / 2)
        return;
    STORE(self->was_suspended, true);
    uint32_t recorded = LOAD(recorded_count);
    if ((int32_t)(signal->order - recorded) >= 0 && SWAP_IF(recorded_count, recorded, LOAD(sent_count)))
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_SUSPENSION, signal->sender, signal->ticks, ticks);
}

void jd_forget_signal(void) {
    struct jd_sent_signal *last = own_last_signal();
    if (last)
        STORE(last->number, 0);
}
