/* The signal is the one that glibc keeps for setuid in threaded programs. A program cannot block, handle, wait for or
 * see it through the C library, so it needs no hiding. glibc's own handler ignores timers, and ours passes on all that
 * is not ours, so the two can share it whichever is installed.
 *
 * A CPU-time timer is checked as the thread returns to user mode, so its signal cuts no call short. The recorder asks
 * for no samples on a kernel where that is not so. Only io_uring checks timers within its wait: see jd_sampler_pause.
 */
#include "inprocess/writer/sampler.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "inprocess/writer/restrictions.h"
#include "inprocess/writer/runtime.h"
#include "inprocess/writer/stacks.h"
#include "inprocess/writer/windows.h"
#include "wire/profile.h"
#include "wire/timers.h"

enum { HANDLER_STACK_BYTES = 768, LEAST_PENDING_SIGNALS = 2 * JD_MAX_SLOTS };

typedef void signal_handler(int, siginfo_t *, void *);

struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint32_t mask[2]; /* a uint64_t would be padded on 32-bit ARM */
};

static signal_handler *previous_handler;
static bool is_installed, stopped_permanently;
static int timers[JD_MAX_SLOTS]; /* each id plus 1, by slot */
static bool cannot_take_signal[JD_MAX_SLOTS];
static uint32_t timers_pid, wanted_hz;
static THREAD_LOCAL uint64_t sampled_cpu_ns;
static THREAD_LOCAL uint64_t paused_cpu_ns; /* spent in pauses, and in no sample yet */
static THREAD_LOCAL uint32_t sampled_pid;   /* in a child of fork, the thread's CPU time starts again from 0 */

#ifdef __x86_64__
/* Unwinders know a signal frame by these exact instructions, and gdb by this name. In a stripped file, gdb looks at the
 * instructions. */
void return_from_signal(void) __asm__("__restore_rt") __attribute__((visibility("hidden")));
__asm__(".text\n nop\n .type __restore_rt, @function\n"
        "__restore_rt:\n movq $15, %rax\n syscall\n .size __restore_rt, . - __restore_rt");
enum { KERNEL_SA_RESTORER = 0x04000000 };
static void (*restorer)(void) = return_from_signal;
#else
/* Elsewhere the kernel has a way back of its own. */
enum { KERNEL_SA_RESTORER = 0 };
static void (*restorer)(void);
#endif

void jd_sampler_return_through(void (*code)(void)) {
    restorer = code ? code : restorer;
}

/* Where the handler's rt_sigreturn comes from. On 32-bit ARM that is a page whose address is not told. */
static struct jd_call_site return_site(void) {
    enum { RESTORER_BYTES = 9, VDSO_BYTES = 8 << 10 };
#ifdef __arm__
    uintptr_t start = 0;
#else
    uintptr_t start = restorer ? (uintptr_t)restorer : getauxval(AT_SYSINFO_EHDR);
#endif
    return (struct jd_call_site){start, start + (restorer ? RESTORER_BYTES : VDSO_BYTES)};
}

static bool is_function(signal_handler *handler) {
    return (uintptr_t)handler != (uintptr_t)SIG_DFL && (uintptr_t)handler != (uintptr_t)SIG_IGN;
}

static void pass_on(int number, siginfo_t *information, void *context) {
    signal_handler *handler = LOAD(previous_handler);
    if (is_function(handler)) {
        handler(number, information, context);
    } else if (!handler) {
        SYSTEM_CALL(SYS_rt_sigaction, number, &(struct kernel_action){0}, 0, sizeof(uint64_t));
        SYSTEM_CALL(SYS_tgkill, SYSTEM_CALL(SYS_getpid), SYSTEM_CALL(SYS_gettid), number);
    }
}

static void mark_sampled(uint64_t cpu_ns) {
    sampled_cpu_ns = cpu_ns;
    sampled_pid = jd_process.pid;
}

/* Where a filter forbids getrusage, the clock alone will do. With no clock either, a sample stands for one period. */
static uint64_t cpu_ns_at_sample(struct jd_thread *self, uint64_t ticks) {
    jd_usage_read(self, ticks);
    if (self->usage.ticks == ticks || !jd_has_refused_calls())
        return self->usage.cpu_ns;
    uint64_t cpu_ns = jd_thread_cpu_ns();
    uint32_t hz = jd_sampler_rate();
    return cpu_ns ? cpu_ns : sampled_cpu_ns + (hz ? 1000000000 / hz : 0);
}

/* A timer that another thread made carries in `since` the CPU time at which sampling began, in ms plus 1. */
static void take_sample(uint32_t since, void *context) {
    struct jd_thread *self = jd_thread.slot ? jd_self() : since ? jd_thread_begin_in_handler() : NULL;
    if (!self || self->rings[JD_RING_STACKS].busy || self->rings[JD_RING_WAITS].busy)
        return; /* the next sample gets this sample's time */
    uint64_t ticks = jd_ticks();
    self->sampled_pause.previous_ticks = self->usage.ticks;
    if (sampled_pid != jd_process.pid)
        mark_sampled(0);
    uint64_t cpu_ns = cpu_ns_at_sample(self, ticks);
    uint64_t since_ns = since ? (since - 1) * UINT64_C(1000000) : 0;
    if (sampled_cpu_ns < since_ns && since_ns <= cpu_ns)
        mark_sampled(since_ns);
    if (cpu_ns < sampled_cpu_ns)
        return;
    jd_copy_interrupted_stack(self, context, cpu_ns - sampled_cpu_ns, ticks);
    mark_sampled(cpu_ns);
}

static void on_timer(int number, siginfo_t *information, void *context) {
    (void)number;
    jd_call_begins(); /* the return is a system call too */
    take_sample((uint32_t)information->si_value.sival_int, context);
    jd_call_ends();
}

/* Thread-local storage may not be in place yet. */
static __attribute__((no_stack_protector)) void on_signal(int number, siginfo_t *information, void *context) {
    if (information->si_code == SI_TIMER)
        jd_windows_run_handler(on_timer, number, information, context);
    else
        pass_on(number, information, context);
}

static bool install_handler(void) {
    struct kernel_action action;
    if (SYSTEM_CALL(SYS_rt_sigaction, JD_SAMPLE_SIGNAL, 0, &action, sizeof action.mask))
        return false;
    if (action.handler == on_signal)
        return true;
    STORE(previous_handler, action.handler);
    STORE(is_installed, true);
    /* SA_ONSTACK is for runtimes such as Go's, whose ordinary stacks have no room for a signal. */
    action = (struct kernel_action){
        on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER, restorer, {UINT32_MAX, UINT32_MAX}};
    return !SYSTEM_CALL(SYS_rt_sigaction, JD_SAMPLE_SIGNAL, &action, 0, sizeof action.mask);
}

uint32_t jd_sampler_rate(void) {
    bool has_session = jd_process.settings.version;
    uint32_t usual_hz = has_session                    ? jd_process.settings.runtime_sample_hz
                        : jd_cpu_timers_are_harmless() ? JD_USUAL_SAMPLE_HZ
                                                       : 0;
    return usual_hz && LOAD(wanted_hz) ? LOAD(wanted_hz) : usual_hz;
}

/* perf's samples come with no signal, and so with no frames of a script, and at a rate that is not the program's. */
static bool needs_timer(void) {
    return jd_process.settings.sample_hz || ((jd_thread_has_runtime() || LOAD(wanted_hz)) && jd_sampler_rate());
}

void jd_sampler_keep_handler(void) {
    /* glibc installs its handler once, when the first thread is made, by whatever means. */
    extern char __libc_single_threaded;
    if (LOAD(is_installed) && !LOAD(stopped_permanently) && !__libc_single_threaded &&
        !is_function(LOAD(previous_handler)))
        install_handler();
}

static int *timer_of(const struct jd_thread *self) {
    return &timers[self->slot - jd_process.segment->slots];
}

static void delete_timer(int *entry) {
    int timer = __atomic_exchange_n(entry, 0, __ATOMIC_SEQ_CST);
    if (timer)
        SYSTEM_CALL(SYS_timer_delete, timer - 1);
}

/* A child of vfork has its parent's memory, but none of its timers. */
static bool owns_timers(void) {
    return SYSTEM_CALL(SYS_getpid) == (long)jd_process.pid;
}

/* A timer counts as a pending signal for as long as it exists, and the program may need all that it is allowed. */
static bool can_afford_timer(void) {
    struct rlimit64 pending = {0, 0};
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_SIGPENDING, 0, &pending);
    return pending.rlim_cur >= LEAST_PENDING_SIGNALS;
}

/* Returns its id plus 1, or 0. */
static int make_timer(uint32_t tid, clockid_t clock, int value) {
    struct sigevent event = {
        .sigev_value.sival_int = value, .sigev_signo = JD_SAMPLE_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = (pid_t)tid;
    int timer = 0;
    long result =
        can_afford_timer() && install_handler() ? SYSTEM_CALL(SYS_timer_create, clock, &event, &timer) : -EPERM;
    if (result && result != -EINVAL) /* which says that the thread has ended */
        jd_count_drop(JD_DROP_TIMERS);
    return result ? 0 : timer + 1;
}

/* A timer first expires at the next tick, so that a short thread gets a sample too. */
void jd_sampler_arm(int timer) {
    uint32_t hz = jd_sampler_rate();
    if (!timer || !hz)
        return;
    long period_ns = 1000000000 / (long)hz;
    long times[4] = {period_ns / 1000000000, period_ns % 1000000000, 0, 100000};
    SYSTEM_CALL(SYS_timer_settime, timer - 1, 0, times, 0);
}

int jd_sampler_time_other(uint32_t tid, bool from_its_start) {
    clockid_t clock = (clockid_t)(~tid << 3 | 6); /* the kernel's name for that thread's CPU time */
    long used[2] = {0, 0};
    if (!from_its_start)
        SYSTEM_CALL(SYS_clock_gettime, clock, used);
    int timer = make_timer(tid, clock, (int)((uint64_t)used[0] * 1000 + (uint64_t)used[1] / 1000000 + 1));
    jd_sampler_arm(timer);
    return timer;
}

static void keep_timer(int *entry, int timer) {
    if (timer && !SWAP_IF(*entry, 0, timer))
        SYSTEM_CALL(SYS_timer_delete, timer - 1);
    if (__atomic_load_n(&stopped_permanently, __ATOMIC_SEQ_CST))
        delete_timer(entry);
}

void jd_sampler_start_thread(struct jd_thread *self) {
    if (timers_pid != jd_process.pid) { /* a child has none of its parent's */
        for (int slot = 0; timers_pid && slot < JD_MAX_SLOTS; slot++)
            timers[slot] = 0;
        timers_pid = jd_process.pid;
    }
    STORE(cannot_take_signal[self->slot - jd_process.segment->slots], false);
    if (!needs_timer() || LOAD(stopped_permanently) || LOAD(*timer_of(self)) || !owns_timers())
        return;
    mark_sampled(self->usage.cpu_ns);
    keep_timer(timer_of(self), make_timer(self->slot->tid, CLOCK_THREAD_CPUTIME_ID, 0));
    jd_sampler_arm(LOAD(*timer_of(self)));
}

/* A thread that ends meanwhile must leave no timer behind for its slot's next thread. */
static void time_slot(uint32_t index) {
    const struct jd_slot *slot = &jd_process.segment->slots[index];
    uint32_t thread = ACQUIRE(slot->thread);
    if (!thread || !LOAD(slot->tid) || LOAD(cannot_take_signal[index]))
        return;
    keep_timer(&timers[index], jd_sampler_time_other(LOAD(slot->tid), false));
    if (ACQUIRE(slot->thread) != thread)
        delete_timer(&timers[index]);
}

void jd_sampler_set_rate(uint32_t hz) {
    __atomic_store_n(&wanted_hz, hz, __ATOMIC_SEQ_CST);
    if (!jd_process.hooks || !jd_self() || !jd_sampler_rate() || LOAD(stopped_permanently) || !owns_timers())
        return;
    for (uint32_t index = 0; index < LOAD(jd_process.segment->header.slot_count) && index < JD_MAX_SLOTS; index++) {
        if (LOAD(timers[index]))
            jd_sampler_arm(LOAD(timers[index]));
        else
            time_slot(index);
    }
}

void jd_sampler_stop_thread(struct jd_thread *self) {
    if (owns_timers())
        delete_timer(timer_of(self));
}

struct jd_sampler_pause jd_sampler_pause(void) {
    struct jd_thread *self = jd_self();
    struct jd_sampler_pause pause = {.timer = self ? LOAD(*timer_of(self)) : 0};
    const long never[4] = {0};
    if (!pause.timer || SYSTEM_CALL(SYS_timer_settime, pause.timer - 1, 0, never, pause.times))
        return (struct jd_sampler_pause){0};
    pause.cpu_ns = jd_thread_cpu_ns();
    return pause;
}

void jd_sampler_unpause(const struct jd_sampler_pause *pause) {
    struct jd_thread *self = pause->timer ? jd_self() : NULL;
    if (!self || LOAD(*timer_of(self)) != pause->timer)
        return;
    uint64_t spent_ns = jd_thread_cpu_ns() - pause->cpu_ns;
    sampled_cpu_ns += spent_ns;
    paused_cpu_ns += spent_ns;
    if (paused_cpu_ns * jd_sampler_rate() >= 1000000000) {
        uint64_t ticks = jd_ticks();
        jd_usage_read(self, ticks);
        jd_sample_own_stack(self, paused_cpu_ns, ticks);
        paused_cpu_ns = 0;
    }
    if (pause->times[2] || pause->times[3])
        SYSTEM_CALL(SYS_timer_settime, pause->timer - 1, 0, pause->times, 0);
    else /* an enclosing pause stopped the timer, or a longjmp left a pause */
        jd_sampler_arm(pause->timer);
}

void jd_sampler_stop_all(void) {
    jd_self(); /* follows a fork, if that is yet to be done */
    if (!owns_timers())
        return;
    __atomic_store_n(&stopped_permanently, true, __ATOMIC_SEQ_CST);
    for (int slot = 0; timers_pid == jd_process.pid && slot < JD_MAX_SLOTS; slot++)
        delete_timer(&timers[slot]);
}

void jd_sampler_stop_if_forbidden(void) {
    /* The arguments of rt_sigreturn are whatever the registers hold. */
    if (jd_filters_allow(SYS_rt_sigreturn, NULL, return_site(), true) && jd_may_always_call(SYS_getpid) &&
        jd_may_always_call(SYS_timer_delete) && jd_may_always_call(SYS_timer_settime))
        return;
    if (jd_process.settings.sample_hz)
        jd_note_refusal();
    jd_sampler_stop_all();
}

/* A sample lands on the alternate stack, perhaps on top of a handler of the program's. So a thread goes unsampled
 * while its alternate stack has no room for both. */
bool jd_sampler_has_room(void) {
    stack_t now;
    return !SYSTEM_CALL(SYS_sigaltstack, 0, &now) &&
           (now.ss_flags & SS_DISABLE || now.ss_size >= 2 * (size_t)sysconf(_SC_MINSIGSTKSZ) + HANDLER_STACK_BYTES);
}

void jd_sampler_resume_thread(struct jd_thread *self) {
    if (LOAD(stopped_permanently))
        return;
    if (jd_dispatch_exempts(return_site()) && jd_sampler_has_room()) {
        jd_sampler_start_thread(self);
    } else {
        STORE(cannot_take_signal[self->slot - jd_process.segment->slots], true);
        if (needs_timer())
            jd_count_drop(JD_DROP_TIMERS);
    }
}
