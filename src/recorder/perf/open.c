/* Opens the perf events. The program's threads and children inherit them, which needs one event for each CPU. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/perf/perf.h"
#include "recorder/perf/registers.h"

enum {
    SAMPLE_RING_BYTES = 512 << 10,
    SWITCH_RING_BYTES = 128 << 10,
    MACHINE_RING_BYTES = 512 << 10,
    LEAST_RING_BYTES = 32 << 10,
    KERNEL_FRAMES = 32,
    FAULTS_IN_A_SAMPLE = 1500,
};

static struct perf_event_attr on_program(uint64_t event, bool with_kernel) {
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .config = event,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = !with_kernel,
        .exclude_hv = 1,
        .exclude_callchain_kernel = !with_kernel,
        .exclude_callchain_user = 1,
        .sample_max_stack = KERNEL_FRAMES,
    };
}

static struct perf_event_attr sampling(uint64_t event, uint64_t period, bool with_kernel) {
    struct perf_event_attr attributes = on_program(event, with_kernel);
    attributes.sample_period = period;
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = SAMPLED_REGISTERS;
    attributes.sample_stack_user = PERF_STACK_BYTES;
    return attributes;
}

static void close_rings(struct perf *perf, enum perf_ring_kind kind) {
    ARRAY_EACH (ring, perf->rings[kind])
        perf_ring_close(ring);
    ARRAY_FREE(perf->rings[kind]);
}

/* On every CPU or on none, since a thread's timeline would otherwise have gaps that nothing shows. */
static bool open_rings(struct perf *perf, enum perf_ring_kind kind, struct perf_event_attr attributes, size_t size,
                       size_t least_size) {
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        struct perf_ring ring;
        if (perf_ring_open(&ring, &attributes, kind == RING_MACHINE ? -1 : 0, (uint32_t)cpu, size, least_size)) {
            ARRAY_PUSH(perf->rings[kind], ring);
        } else if (errno != ENODEV) { /* which a CPU that is offline gives */
            perf->refusal = errno;
            close_rings(perf, kind);
            break;
        }
    }
    return perf->rings[kind].count;
}

static bool open_switches(struct perf *perf, bool with_kernel) {
    struct perf_event_attr attributes =
        on_program(with_kernel ? PERF_COUNT_SW_CONTEXT_SWITCHES : PERF_COUNT_SW_DUMMY, with_kernel);
    attributes.sample_period = 1;
    attributes.context_switch = 1;
    return open_rings(perf, RING_SWITCHES, attributes, SWITCH_RING_BYTES * (with_kernel ? 4 : 1), LEAST_RING_BYTES);
}

/* A clock that may not see the kernel hardly samples a thread that does nothing but fault, so faults are sampled too.
 */
static void add_fault_samples(struct perf *perf) {
    ARRAY_EACH (ring, perf->rings[RING_SAMPLES]) {
        struct perf_event_attr attributes = sampling(PERF_COUNT_SW_PAGE_FAULTS, FAULTS_IN_A_SAMPLE, false);
        int fd = perf_open(&attributes, 0, (int)ring->cpu);
        if (fd >= 0) {
            ARRAY_PUSH(perf->other_fds, fd);
            ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
        }
    }
}

/* A tracepoint gives thread ids as the whole machine has them, which mean nothing inside a container. */
static bool has_the_machines_ids(void) {
    static const ino_t FIRST_PID_NAMESPACE = 0xEFFFFFFC;
    struct stat own;
    return !stat("/proc/self/ns/pid", &own) && own.st_ino == FIRST_PID_NAMESPACE;
}

static bool open_machine(struct perf *perf) {
    if (!has_the_machines_ids() || !read_waking_layout(&perf->waking)) {
        perf->refusal = ENOENT;
        return false;
    }
    struct perf_event_attr attributes = {.type = PERF_TYPE_TRACEPOINT,
                                         .config = perf->waking.id,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
                                         .context_switch = 1};
    return open_rings(perf, RING_MACHINE, attributes, MACHINE_RING_BYTES, LEAST_RING_BYTES);
}

void perf_start(struct perf *perf, uint32_t sample_hz) {
    bool with_kernel = open_switches(perf, true);
    if (!with_kernel && !open_switches(perf, false))
        return;
    perf->scratch = allocate(PERF_RECORD_MAX_BYTES);
    perf->capabilities = PERF_SWITCHES | (with_kernel ? PERF_KERNEL : 0);
    if (sample_hz &&
        open_rings(perf, RING_SAMPLES, sampling(PERF_COUNT_SW_TASK_CLOCK, 1000000000 / sample_hz, with_kernel),
                   SAMPLE_RING_BYTES * (sample_hz > 500 ? 4 : 1), SAMPLE_RING_BYTES / 2)) {
        perf->capabilities |= PERF_SAMPLES;
        perf->sample_period_ns = 1000000000 / sample_hz;
        if (!with_kernel)
            add_fault_samples(perf);
    }
    if (with_kernel && open_machine(perf))
        perf->capabilities |= PERF_WAKEUPS;
}

void perf_follow_fork(struct perf *perf) {
    bool mapped = true;
    for (enum perf_ring_kind kind = 0; kind < RING_KINDS; kind++)
        ARRAY_EACH (ring, perf->rings[kind])
            mapped &= perf_ring_map(ring);
    if (!mapped)
        perf_stop(perf);
}

void perf_stop(struct perf *perf) {
    ARRAY_EACH (fd, perf->other_fds)
        close(*fd);
    ARRAY_FREE(perf->other_fds);
    for (enum perf_ring_kind kind = 0; kind < RING_KINDS; kind++)
        close_rings(perf, kind);
    free(perf->scratch);
    *perf = (struct perf){0};
}
