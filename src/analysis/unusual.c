#include "analysis/unusual.h"

#include <math.h>

#include "base/search.h"
#include "base/units.h"

enum { MAX_RECENT = 1 << 17, MAX_STREAMS = 16, ENOUGH_FRAMES = 8 };

static const double MARGIN = 1.25, DEVIATIONS = 3;

struct increase {
    int64_t time_ns;
    uint32_t number, generation;
    uint64_t amount;
};

struct movement {
    double sum, squares; /* of its increases in frames on time */
    double unusual_sum, worst;
    uint64_t unusual_frames, worst_frame;
};

struct stream_movements {
    uint32_t id;
    uint64_t on_time_frames, hitches;
    double on_time_ns;
    ARRAY(struct movement) by_number;
};

void movements_add(struct movements *movements, int64_t time_ns, uint32_t number, uint64_t amount) {
    if (movements->recent.count == MAX_RECENT)
        ARRAY_REMOVE(movements->recent, 0, MAX_RECENT / 2);
    ARRAY_PUSH(movements->recent, (struct increase){time_ns, number, movements->generations[number], amount});
}

void movements_forget(struct movements *movements, uint32_t number) {
    movements->generations[number]++;
    ARRAY_EACH (stream, movements->streams)
        if (number < stream->by_number.count)
            stream->by_number.items[number] = (struct movement){0};
}

static struct stream_movements *stream_for(struct movements *movements, uint32_t id) {
    ARRAY_EACH (stream, movements->streams)
        if (stream->id == id)
            return stream;
    if (movements->streams.count == MAX_STREAMS)
        return NULL;
    ARRAY_PUSH(movements->streams, (struct stream_movements){.id = id});
    return &ARRAY_LAST(movements->streams);
}

static size_t first_after(const struct movements *movements, int64_t time_ns) {
    return PARTITION_POINT(at, movements->recent.count, movements->recent.items[at].time_ns <= time_ns);
}

size_t movements_between(const struct movements *movements, int64_t start_ns, int64_t end_ns,
                         double amounts[JD_STAT_CELLS]) {
    size_t count = 0;
    for (size_t index = first_after(movements, start_ns); index < movements->recent.count; index++) {
        const struct increase *increase = &movements->recent.items[index];
        if (increase->time_ns > end_ns)
            break;
        if (increase->generation != movements->generations[increase->number])
            continue;
        amounts[increase->number] += (double)increase->amount;
        count = increase->number < count ? count : increase->number + 1;
    }
    return count;
}

/* A longer frame is allowed more, or every counter that a worker thread drives would stand out. */
static bool stands_out(const struct stream_movements *stream, const struct movement *movement, double amount,
                       int64_t interval_ns) {
    double frames = (double)stream->on_time_frames;
    double mean = movement->sum / frames;
    double deviation = sqrt(fmax(movement->squares / frames - mean * mean, 0));
    double stretch = fmax((double)interval_ns * frames / stream->on_time_ns, 1);
    return amount > mean * stretch * MARGIN + deviation * DEVIATIONS;
}

static void note_unusual(struct movement *movement, double amount, uint64_t frame_number) {
    movement->unusual_frames++;
    movement->unusual_sum += amount;
    if (amount > movement->worst) {
        movement->worst = amount;
        movement->worst_frame = frame_number;
    }
}

void movements_add_frame(struct movements *movements, uint32_t stream_id, uint64_t number, const struct frame *frame) {
    struct stream_movements *stream = stream_for(movements, stream_id);
    bool on_time = frame->class == FRAME_ON_TIME;
    if (!stream || !(on_time || (frame_is_hitch(frame) && stream->on_time_frames >= ENOUGH_FRAMES)))
        return;
    double amounts[JD_STAT_CELLS] = {0};
    size_t count = movements_between(movements, frame->start_ns, frame->present.time_ns, amounts);
    while (stream->by_number.count < count)
        ARRAY_PUSH(stream->by_number, (struct movement){0});
    ARRAY_EACH (movement, stream->by_number) {
        double amount = amounts[movement - stream->by_number.items];
        if (on_time) {
            movement->sum += amount;
            movement->squares += amount * amount;
        } else if (stands_out(stream, movement, amount, frame_interval_ns(frame))) {
            note_unusual(movement, amount, number);
        }
    }
    stream->hitches += !on_time;
    stream->on_time_frames += on_time;
    stream->on_time_ns += on_time ? (double)frame_interval_ns(frame) : 0;
}

void movements_list(const struct movements *movements, const struct statistic_entry *statistic,
                    unusual_array *unusual) {
    ARRAY_EACH (stream, movements->streams) {
        if (statistic->number >= stream->by_number.count)
            continue;
        const struct movement *movement = &stream->by_number.items[statistic->number];
        if (movement->unusual_frames)
            ARRAY_PUSH(*unusual,
                       (struct unusual_counter){stream->id, *statistic, movement->unusual_frames, stream->hitches,
                                                movement->worst_frame, movement->sum / (double)stream->on_time_frames,
                                                movement->unusual_sum / (double)movement->unusual_frames});
    }
}

void movements_free(struct movements *movements) {
    ARRAY_EACH (stream, movements->streams)
        ARRAY_FREE(stream->by_number);
    ARRAY_FREE(movements->streams);
    ARRAY_FREE(movements->recent);
}

static int by_frames(const void *a, const void *b) {
    const struct unusual_counter *first = a;
    const struct unusual_counter *second = b;
    return first->frames != second->frames ? COMPARE(second->frames, first->frames)
                                           : COMPARE(first->statistic.order, second->statistic.order);
}

void unusual_sort(unusual_array *unusual) {
    ARRAY_SORT(*unusual, by_frames);
}
