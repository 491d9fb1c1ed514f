/* Parses perf's records. The layouts are those of perf_event_open(2), for the sample types of open.c. */
#include "recorder/perf/perf.h"
#include "recorder/perf/registers.h"

enum { IN_HARD_INTERRUPT = 0x08, IN_SOFT_INTERRUPT = 0x10 };

/* What every record has: at its start in a sample, and at its end in any other. */
struct stamp {
    uint32_t pid, tid;
    uint64_t time_ns;
};

static const struct stamp *stamp_of(const struct perf_event_header *record) {
    const struct stamp *end = (const void *)((const char *)record + record->size);
    return record->type == PERF_RECORD_SAMPLE ? (const void *)(record + 1) : end - 1;
}

/* Returns what follows the chain. Its first entry only says that the kernel's frames come next. */
static const uint64_t *take_kernel_frames(const uint64_t *words, struct perf_record *parsed) {
    size_t count = (size_t)*words++;
    parsed->kernel_frames = words + 1;
    parsed->kernel_depth = count ? count - 1 : 0;
    return words + count;
}

static bool take_user_stack(const uint64_t *words, struct perf_record *parsed) {
    if (*words++ == PERF_SAMPLE_REGS_ABI_NONE)
        return false;
    for (size_t index = 0; index < sizeof DWARF_NUMBERS; index++) {
        uint8_t number = DWARF_NUMBERS[index];
        *(number == NUMBER_OF_PC ? &parsed->pc : &parsed->registers[number]) = *words++;
        parsed->known |= number == NUMBER_OF_PC ? 0 : 1u << number;
    }
    size_t room = (size_t)*words++;
    parsed->stack_address = parsed->registers[SAMPLED_STACK_POINTER];
    parsed->stack = (const uint8_t *)words;
    parsed->stack_size = room ? (size_t)words[room / sizeof *words] : 0;
    return true;
}

/* An interrupt wakes threads in the name of whichever it interrupted. */
static void take_waking(const struct perf *perf, const uint64_t *words, struct perf_record *parsed) {
    const uint8_t *raw = (const uint8_t *)words + sizeof(uint32_t);
    memcpy(&parsed->woken_tid, raw + perf->waking.pid_offset, sizeof parsed->woken_tid);
    if (raw[perf->waking.flags_offset] & (IN_HARD_INTERRUPT | IN_SOFT_INTERRUPT))
        parsed->pid = parsed->tid = 0;
}

static bool parse(const struct perf *perf, enum perf_ring_kind kind, const struct perf_event_header *record,
                  struct perf_record *parsed) {
    bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    const uint64_t *words = (const uint64_t *)(record + 1);
    switch (record->type) {
    case PERF_RECORD_LOST:
        parsed->kind = kind == RING_SAMPLES ? RECORD_SAMPLES_LOST : RECORD_LOST;
        parsed->lost = words[1];
        return true;
    case PERF_RECORD_SWITCH:
        parsed->kind = is_out ? RECORD_OUT : RECORD_IN;
        parsed->preempted = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        return true;
    case PERF_RECORD_SWITCH_CPU_WIDE:
        parsed->kind = RECORD_CPU_TAKEN;
        parsed->pid = ((const uint32_t *)words)[0];
        parsed->tid = ((const uint32_t *)words)[1];
        return is_out;
    case PERF_RECORD_SAMPLE:
        words += sizeof(struct stamp) / sizeof *words;
        parsed->kind = kind == RING_MACHINE    ? RECORD_WAKING
                       : kind == RING_SWITCHES ? RECORD_BLOCKING_STACK
                                               : RECORD_SAMPLE;
        if (kind == RING_MACHINE)
            take_waking(perf, words, parsed);
        else
            words = take_kernel_frames(words, parsed);
        return kind != RING_SAMPLES || take_user_stack(words, parsed);
    default:
        return false;
    }
}

void perf_read(struct perf *perf, int64_t until_ns, perf_callback *on_record, void *context) {
    for (enum perf_ring_kind kind = 0; kind < RING_KINDS; kind++) {
        ARRAY_EACH (ring, perf->rings[kind]) {
            for (const struct perf_event_header *record; (record = perf_ring_peek(ring, perf->scratch));) {
                const struct stamp *stamp = stamp_of(record);
                if ((int64_t)stamp->time_ns > until_ns)
                    break;
                struct perf_record parsed = {
                    .time_ns = (int64_t)stamp->time_ns, .cpu = ring->cpu, .pid = stamp->pid, .tid = stamp->tid};
                if (parse(perf, kind, record, &parsed))
                    on_record(context, &parsed);
                perf_ring_pop(ring, record);
            }
        }
    }
}
