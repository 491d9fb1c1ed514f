#include "analysis/frames/stored_totals.h"

#include "base/units.h"

#define AT(member) offsetof(struct totals, member)

/* The stored order, which only grows at the end. Each is 64 bits wide. */
static const size_t COUNTERS[] = {
    AT(frames),
    AT(duration_ns),
    AT(lost_frames),
    AT(static_frames),
    AT(moving_frames),
    AT(timed_frames),
    AT(late_frames),
    AT(missed_refreshes),
    AT(late_by[0]),
    AT(late_by[1]),
    AT(late_by[2]),
    AT(late_by[3]),
    AT(early_frames),
    AT(freezes),
    AT(freeze_ns),
    AT(freeze_by[0]),
    AT(freeze_by[1]),
    AT(freeze_by[2]),
    AT(freeze_by[3]),
    AT(handover_freezes),
    AT(gaps),
    AT(worst_interval_ns),
    AT(steady_frames),
    AT(steady_ns),
    AT(steady_due_ns),
    AT(dropped_frames),
    AT(due_frames),
    AT(lateness_ns),
    AT(past_due_frames),
    AT(worst_lateness_ns),
    /* Of cycles. */
    AT(cycles.catching_up),
    AT(cycles.slack_from_top),
};

/* An ENTRY_DISTRIBUTION holds a measure, one of these, and that part's numbers. Small numbers pack best, so bins and
 * durations are stored as the step from the one before. */
enum stored_part {
    PART_SUMMARY, /* the total and the maximum */
    PART_BINS,    /* pairs of a bin and its count */
    PART_WORST,   /* the longest durations, in rising order */
};

/* It follows the numbers of enum measure, with room to spare. */
enum { STORED_GPU = 16 };

enum { PART_START = 2, PART_MAX_NUMBERS = PART_START + DISTRIBUTION_MAX_WORST };

struct part_writer {
    struct entry entry;
    entry_callback *on_entry;
    void *context;
    uint64_t values[PART_MAX_NUMBERS];
    size_t count;
};

static void end_part(struct part_writer *writer, enum stored_part part) {
    writer->values[1] = part;
    writer->entry.totals.numbers = (struct numbers){writer->values, writer->count};
    if (writer->count > PART_START)
        writer->on_entry(writer->context, &writer->entry);
    writer->count = PART_START;
}

static int rising(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void write_distribution(struct part_writer *writer, const struct distribution *distribution) {
    writer->values[writer->count++] = (uint64_t)distribution->total_ns;
    writer->values[writer->count++] = (uint64_t)distribution->max_ns;
    end_part(writer, PART_SUMMARY);

    for (size_t bin = 0, previous = 0; bin < DISTRIBUTION_BINS; bin++) {
        if (!distribution_bin(distribution, bin))
            continue;
        if (writer->count + 2 > PART_MAX_NUMBERS) {
            end_part(writer, PART_BINS);
            previous = 0;
        }
        writer->values[writer->count++] = bin - previous;
        writer->values[writer->count++] = distribution_bin(distribution, bin);
        previous = bin;
    }
    end_part(writer, PART_BINS);

    ARRAY_EACH (ns, distribution->worst_ns)
        writer->values[writer->count++] = (uint64_t)*ns;
    qsort(writer->values + PART_START, writer->count - PART_START, sizeof *writer->values, rising);
    for (size_t index = writer->count - 1; index > PART_START; index--)
        writer->values[index] -= writer->values[index - 1];
    end_part(writer, PART_WORST);
}

/* Null for a number that no measure has. */
static struct distribution *stored_distribution(const struct totals *totals, uint64_t measure) {
    const struct distribution *found = measure < MEASURES ? &totals->distributions[measure]
                                       : measure - FIRST_STORED_CYCLE_MEASURE < CYCLE_MEASURES
                                           ? &totals->cycles.distributions[measure - FIRST_STORED_CYCLE_MEASURE]
                                           : NULL;
    return (struct distribution *)found;
}

void totals_to_entries(const struct totals *totals, uint32_t stream, uint64_t through, int64_t time_ns,
                       entry_callback *on_entry, void *context) {
    uint64_t values[COUNT_OF(COUNTERS)];
    for (size_t index = 0; index < COUNT_OF(COUNTERS); index++)
        memcpy(&values[index], (const char *)totals + COUNTERS[index], sizeof *values);
    on_entry(context,
             &(struct entry){ENTRY_TOTALS, time_ns, .totals = {stream, through, NULL, {values, COUNT_OF(values)}}});
    ARRAY_EACH (op, totals->ops) {
        uint64_t counts[] = {op->frames, op->late_frames, op->freezes, op->bytes};
        on_entry(context, &(struct entry){ENTRY_OP_TOTALS, time_ns,
                                          .totals = {stream, through, op->name, {counts, COUNT_OF(counts)}}});
    }
    for (size_t measure = 0; measure < FIRST_STORED_CYCLE_MEASURE + CYCLE_MEASURES; measure++) {
        struct part_writer writer = {{ENTRY_DISTRIBUTION, time_ns, .totals = {stream, through, .op = NULL}},
                                     on_entry,
                                     context,
                                     {measure},
                                     PART_START};
        const struct distribution *distribution = stored_distribution(totals, measure);
        if (distribution && distribution->count)
            write_distribution(&writer, distribution);
    }
    if (totals->gpu.count)
        write_distribution(&(struct part_writer){{ENTRY_DISTRIBUTION, time_ns, .totals = {stream, through, .op = NULL}},
                                                 on_entry,
                                                 context,
                                                 {STORED_GPU},
                                                 PART_START},
                           &totals->gpu);
}

uint64_t stored_number(const struct numbers *numbers, size_t index) {
    uint64_t value = index < numbers->count ? numbers->values[index] : 0;
    return value < (uint64_t)TIME_MAX ? value : (uint64_t)TIME_MAX;
}

static void read_part(struct distribution *distribution, const struct numbers *numbers) {
    uint64_t part = stored_number(numbers, 1);
    if (part == PART_SUMMARY) {
        distribution->total_ns = (int64_t)stored_number(numbers, PART_START);
        distribution->max_ns = (int64_t)stored_number(numbers, PART_START + 1);
    } else if (part == PART_BINS) {
        uint64_t bin = 0;
        for (size_t index = PART_START; index < numbers->count; index += 2) {
            bin += stored_number(numbers, index);
            uint64_t count = stored_number(numbers, index + 1);
            if (bin >= DISTRIBUTION_BINS || distribution->count + count > (uint64_t)TIME_MAX)
                return;
            distribution_add_to_bin(distribution, (size_t)bin, count);
        }
    } else if (part == PART_WORST) {
        int64_t ns = 0;
        for (size_t index = PART_START; index < numbers->count; index++) {
            ns = min_ns(ns + (int64_t)stored_number(numbers, index), TIME_MAX);
            distribution_keep_worst(distribution, ns);
        }
    }
}

void totals_from_entry(struct totals *totals, const struct entry *entry) {
    const struct numbers *numbers = &entry->totals.numbers;
    if (entry->type == ENTRY_TOTALS) {
        totals_free(totals);
        for (size_t index = 0; index < COUNT_OF(COUNTERS); index++)
            memcpy((char *)totals + COUNTERS[index], &(uint64_t){stored_number(numbers, index)}, sizeof(uint64_t));
    } else if (entry->type == ENTRY_DISTRIBUTION) {
        struct distribution *distribution = stored_distribution(totals, stored_number(numbers, 0));
        if (distribution)
            read_part(distribution, numbers);
        else if (stored_number(numbers, 0) == STORED_GPU)
            read_part(&totals->gpu, numbers);
    } else if (totals->ops.count <= TOTALS_MAX_OPS) {
        ARRAY_PUSH(totals->ops,
                   (struct op_totals){entry->totals.op, stored_number(numbers, 0), stored_number(numbers, 1),
                                      stored_number(numbers, 2), stored_number(numbers, 3)});
    }
}
