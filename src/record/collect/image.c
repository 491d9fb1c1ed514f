/* From the records in a program's rings to entries. */
#include "record/collect/image.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "record/collect/fibers.h"
#include "record/collect/marks.h"
#include "record/collect/peers.h"
#include "record/collect/priorities.h"
#include "record/collect/programs.h"
#include "record/collect/runtime_frames.h"
#include "record/collect/zones.h"

/* One record, with where it came from. */
struct arrival {
    struct live_image *image;
    struct workbench *bench;
    struct slot_state *slot;
    const struct jd_record *record;
    uint32_t slot_index;
    uint32_t thread;
    int64_t time_ns;
};

void bench_add_event(struct workbench *bench, const struct event *event, const struct raw_stack *stack) {
    if (bench->shedding)
        bench->losses[LOSS_BACKLOG]++;
    else
        batch_add_event(bench->batch, event, batch_copy_stack(bench->batch, stack));
}

void bench_add_note(struct workbench *bench, enum note_kind kind, const char *text) {
    batch_add(bench->batch,
              &(struct entry){ENTRY_NOTE, monotonic_ns(), .note = {kind, catalog_string(&bench->names, text)}}, NULL);
}

void image_add_sample(struct slot_state *slot, struct workbench *bench, const struct event *sample,
                      const struct raw_stack *stack) {
    size_t size = raw_stack_size(stack->depth);
    bench_add_event(bench, sample, stack);
    slot->last_sample = memcpy(reallocate(slot->last_sample, 1, size), stack, size);
    slot->last_sample_thread = sample->thread;
}

const char *image_site_name(struct live_image *image, struct workbench *bench, uint32_t id) {
    const char *name = map_get_pointer(&image->sites, id);
    char text[NAME_MAX_BYTES];
    if (!name && read_site(&image->view, id, text, sizeof text)) {
        name = catalog_string(&bench->names, text);
        map_put_pointer(&image->sites, id, name);
    }
    return name ? name : catalog_string(&bench->names, "(unknown)");
}

static struct event event_for(const struct arrival *arrival, enum event_type type) {
    return (struct event){arrival->time_ns, arrival->time_ns, arrival->image->id, arrival->thread,
                          .type = (uint8_t)type};
}

static int64_t start_time(const struct arrival *arrival, uint64_t ticks) {
    return min_ns(tick_clock_to_ns(arrival->bench->clock, ticks), arrival->time_ns);
}

static void take_mark(const struct arrival *arrival) {
    struct mark mark = {arrival->time_ns, arrival->image->mark_count++, arrival->thread, .lost = 0};
    size_t size = record_size(arrival->record);
    memcpy(&mark.present, arrival->record, size < sizeof mark.present ? size : sizeof mark.present);
    if (record_type(arrival->record) == JD_RECORD_PRESENT) {
        mark.lost = arrival->slot->lost_presents;
        arrival->slot->lost_presents = 0;
    }
    ARRAY_PUSH(arrival->image->marks, mark);
}

static void take_pause_begin(const struct arrival *arrival) {
    struct slot_state *slot = arrival->slot;
    if (slot->pause_depth++ && slot->pause.thread == arrival->thread)
        return;
    slot->pause_depth = 1;
    slot->pause = event_for(arrival, EVENT_PAUSE);
    slot->pause.text = image_site_name(arrival->image, arrival->bench, arrival->record->word);
    slot->pause.value = ((const struct jd_record_object *)arrival->record)->object;
}

static void take_pause_end(const struct arrival *arrival) {
    struct slot_state *slot = arrival->slot;
    if (!slot->pause_depth || slot->pause.thread != arrival->thread || --slot->pause_depth)
        return;
    slot->pause.end_ns = max_ns(arrival->time_ns, slot->pause.start_ns);
    if (arrival->bench->shedding_presents)
        arrival->bench->losses[LOSS_BACKLOG]++;
    else
        batch_add(arrival->bench->batch, &(struct entry){ENTRY_PAUSE, slot->pause.end_ns, .event = slot->pause}, NULL);
    if (slot->pause.end_ns - slot->pause.start_ns >= arrival->bench->options.long_pause_ns)
        take_mark(arrival);
}

static void add_thread(const struct arrival *arrival, uint32_t serial, uint32_t tid, const char *name,
                       uint64_t routine) {
    struct workbench *bench = arrival->bench;
    struct entry entry = {ENTRY_THREAD, arrival->time_ns,
                          .thread = {arrival->image->id, serial, tid,
                                     arena_copy_text(&bench->batch->arena, name, JD_THREAD_NAME_BYTES),
                                     .routine = NULL}};
    draft_finish(&bench->line_draft, &bench->batch->lines, &bench->batch->arena); /* it may have the old name */
    traces_note_thread(arrival->image, serial, tid, name);
    const struct raw_stack *located =
        routine ? code_map_locate(&arrival->image->code, &bench->library, routine, arrival->time_ns) : NULL;
    batch_add(bench->batch, &entry, batch_copy_stack(bench->batch, located));
}

static void note_occupant(const struct arrival *arrival, uint32_t slot, uint32_t serial, uint32_t tid) {
    arrival->image->slots.items[slot]->tid = tid;
    if (serial > arrival->image->calls.newest_thread)
        arrival->image->calls.newest_thread = serial;
    scheduling_add_thread(&arrival->bench->scheduling, arrival->image, slot, serial, tid);
}

static void take_thread(const struct arrival *arrival) {
    const struct jd_record_thread *record = (const void *)arrival->record;
    add_thread(arrival, record->head.word, record->tid, record->name, record->routine);
    if (record->head.word == arrival->thread)
        note_occupant(arrival, arrival->slot_index, arrival->thread, record->tid);
}

static void take_thread_end(const struct arrival *arrival) {
    arrival->slot->ended_thread = arrival->thread;
    arrival->slot->ended_ns = arrival->time_ns;
    arrival->image->calls.thread_ended = true;
    scheduling_end_thread(&arrival->bench->scheduling, arrival->slot->tid);
    batch_add(
        arrival->bench->batch,
        &(struct entry){ENTRY_THREAD_END, arrival->time_ns, .thread = {arrival->image->id, arrival->thread, .tid = 0}},
        NULL);
}

static void take_wait(const struct arrival *arrival) {
    const struct jd_record_wait *record = (const void *)arrival->record;
    enum jd_wait wait = record->head.word & JD_WAIT_KIND_MASK;
    struct event event = event_for(arrival, wait_is_in_driver(wait) ? EVENT_DRIVER : EVENT_WAIT);
    event.start_ns = start_time(arrival, record->start_ticks);
    event.wait = (uint8_t)wait;
    event.flags = (uint16_t)(record->head.word & ~(uint32_t)(JD_WAIT_KIND_MASK | JD_WAIT_ON_SOCKET));
    event.object = record->object;
    event.value = record->value;
    event.text = describe_peer(arrival->bench, record);
    bench_add_event(arrival->bench, &event, NULL);
}

static void take_release(const struct arrival *arrival) {
    struct event event = event_for(arrival, EVENT_RELEASE);
    event.object = ((const struct jd_record_object *)arrival->record)->object;
    bench_add_event(arrival->bench, &event, NULL);
}

static void take_usage(const struct arrival *arrival) {
    const struct jd_record_usage *record = (const void *)arrival->record;
    struct event event = event_for(arrival, EVENT_USAGE);
    event.start_ns = start_time(arrival, record->start_ticks);
    event.value = record->cpu_ns;
    event.counts[USAGE_MINOR_FAULTS] = record->minor_faults;
    event.counts[USAGE_MAJOR_FAULTS] = record->major_faults;
    event.counts[USAGE_BLOCKS] = record->blocks;
    event.counts[USAGE_PREEMPTIONS] = record->preemptions;
    bench_add_event(arrival->bench, &event, NULL);
}

static void take_stack(const struct arrival *arrival) {
    const struct jd_record_stack *record = (const void *)arrival->record;
    if (record->size > record_size(&record->head) - sizeof *record || record->head.word >= JD_WAITS) {
        arrival->bench->losses[LOSS_CORRUPT]++;
        return;
    }
    struct stack_copy copy = {.pc = record->pc,
                              .known = record->known,
                              .address = record->address,
                              .bytes = record->bytes,
                              .size = record->size};
    memcpy(copy.registers, record->registers, sizeof copy.registers);
    const struct raw_stack *stack = stack_of_record(arrival->image, arrival->bench, record, &copy, arrival->time_ns);
    struct event event = event_for(arrival, EVENT_SAMPLE);
    event.wait = (uint8_t)record->head.word;
    event.value = record->cpu_ns;
    arrival->image->has_unknown_code |= stack->depth && !stack->frames[0].binary;
    if (event.wait == JD_WAIT_NONE) {
        scheduling_note_own_sample(&arrival->bench->scheduling, arrival->slot->tid, &event);
        image_add_sample(arrival->slot, arrival->bench, &event, stack);
    } else {
        bench_add_event(arrival->bench, &event, stack);
    }
}

static void take_exec(const struct arrival *arrival) {
    const struct jd_record_text *record = (const void *)arrival->record;
    const char *path =
        arena_copy_text(&arrival->bench->batch->arena, record->text, record_size(&record->head) - sizeof *record);
    if (record->head.word == JD_EXEC_AGENT_UNREADABLE)
        bench_add_note(arrival->bench, NOTE_AGENT_UNREADABLE, path);
    else
        examine_program(arrival->bench, path);
}

/* Any sound one has been taken by traces_take. */
static void refuse_trace(const struct arrival *arrival) {
    arrival->bench->losses[LOSS_CORRUPT]++;
}

static void take_profile(const struct arrival *arrival) {
    struct profile_entry profile = {arrival->image->id, arrival->record->word != 0};
    batch_add(arrival->bench->batch, &(struct entry){ENTRY_PROFILE, arrival->time_ns, .profile = profile}, NULL);
}

static const struct {
    void (*take)(const struct arrival *);
    size_t least_size;
} TAKERS[] = {
    [JD_RECORD_PRESENT] = {take_mark, sizeof(struct jd_record_present)},
    [JD_RECORD_STREAM_END] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_OP] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_OP_WITHDRAWN] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_REFRESH] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_MOTION] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_FACT] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_QUESTION] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_NAME] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_END] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_STATE] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_WAKE] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_SUM] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_PAUSE_BEGIN] = {take_pause_begin, sizeof(struct jd_record_object)},
    [JD_RECORD_PAUSE_END] = {take_pause_end, sizeof(struct jd_record_object)},
    [JD_RECORD_THREAD] = {take_thread, sizeof(struct jd_record_thread)},
    [JD_RECORD_THREAD_END] = {take_thread_end, sizeof(struct jd_record)},
    [JD_RECORD_WAIT] = {take_wait, sizeof(struct jd_record_wait)},
    [JD_RECORD_RELEASE] = {take_release, sizeof(struct jd_record_object)},
    [JD_RECORD_USAGE] = {take_usage, sizeof(struct jd_record_usage)},
    [JD_RECORD_STACK] = {take_stack, sizeof(struct jd_record_stack)},
    [JD_RECORD_TRACE] = {refuse_trace, sizeof(struct jd_record)},
    [JD_RECORD_PROFILE] = {take_profile, sizeof(struct jd_record_object)},
    [JD_RECORD_PROFILE_RESET] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_PROFILE_QUESTION] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_EXEC] = {take_exec, sizeof(struct jd_record_text)},
};

/* Zones that were never closed end with their thread, where it is known when that was. */
static void close_zones(struct workbench *bench, struct slot_state *slot, int64_t otherwise_ns) {
    zones_close_all(bench, slot, slot->ended_thread == slot->writers[JD_LANE_PROGRAM] ? slot->ended_ns : otherwise_ns);
}

static void set_writer(struct workbench *bench, struct slot_state *slot, enum jd_lane_kind lane, uint32_t thread) {
    if (lane == JD_LANE_PROGRAM && thread != slot->writers[lane])
        close_zones(bench, slot, 0);
    slot->writers[lane] = thread;
}

/* For when the record of the thread's name was lost, or came before the recorder. */
static void name_from_slot(const struct arrival *arrival, uint32_t slot) {
    const struct jd_slot *shared = &arrival->image->view.memory->slots[slot];
    char name[JD_THREAD_NAME_BYTES];
    memcpy(name, shared->name, sizeof name);
    uint32_t thread = SHARED_LOAD(shared->thread);
    if (!thread)
        return;
    add_thread(arrival, thread, SHARED_LOAD(shared->tid), name, 0);
    note_occupant(arrival, slot, thread, SHARED_LOAD(shared->tid));
}

static void note_loss(struct arrival *arrival, const struct piece *piece) {
    arrival->bench->losses[LOSS_PRESENTS + piece->lane] += piece->lost;
    if (piece->lane == JD_LANE_FRAMES)
        arrival->slot->lost_presents += piece->lost;
    if (piece->lane == JD_LANE_PROGRAM)
        arrival->slot->zone_count = 0;
    if (piece->lane == JD_LANE_WAITS) {
        arrival->slot->pause_depth = 0;
        arrival->image->fibers.lost_until_ns = arrival->time_ns;
        name_from_slot(arrival, piece->slot);
    }
}

static void take_piece(struct live_image *image, struct workbench *bench, const struct piece *piece, int64_t now_ns) {
    struct arrival arrival = {image, bench, image->slots.items[piece->slot], .slot_index = piece->slot,
                              .time_ns = now_ns};
    if (piece->thread)
        set_writer(bench, arrival.slot, piece->lane, piece->thread);
    if (piece->lost && !image->began_earlier)
        note_loss(&arrival, piece);
    struct tick_span span = {0};
    for (size_t offset = 0;;) {
        for (size_t before = SIZE_MAX; piece->lane == JD_LANE_PROGRAM && offset != before;) {
            before = offset;
            offset = traces_take(image, bench, piece, zones_take(image, bench, piece, offset));
        }
        arrival.record = next_record(&bench->haul, piece, &offset);
        if (!arrival.record)
            break;
        bench->cost.records++;
        size_t type = record_type(arrival.record);
        if (type == JD_RECORD_OWNER)
            set_writer(bench, arrival.slot, piece->lane, arrival.record->word);
        if (type >= COUNT_OF(TAKERS) || !TAKERS[type].take)
            continue;
        arrival.thread = arrival.slot->writers[piece->lane];
        arrival.time_ns = tick_span_to_ns(&span, bench->clock, arrival.record->ticks);
        if (record_size(arrival.record) >= TAKERS[type].least_size && arrival.time_ns >= image->start_ns)
            TAKERS[type].take(&arrival);
        else if (!image->began_earlier)
            bench->losses[LOSS_CORRUPT]++;
    }
}

static void take_header(struct live_image *image, struct workbench *bench) {
    /* No count grows by this much between two looks, so a larger step is damage. */
    enum { MOST_DROPS_AT_ONCE = 1 << 28 };
    const struct jd_header *header = &image->view.memory->header;
    if (SHARED_LOAD(header->magic) != JD_SEGMENT_MAGIC) {
        bench->losses[LOSS_CORRUPT] += !image->damaged;
        image->damaged = true;
        return;
    }
    for (size_t drop = 0; drop < JD_DROPS; drop++) {
        uint32_t count = SHARED_LOAD(header->drops[drop]);
        uint32_t added = count - image->drops[drop];
        bench->losses[added < MOST_DROPS_AT_ONCE ? LOSS_THREADS + drop : LOSS_CORRUPT] +=
            added < MOST_DROPS_AT_ONCE ? added : 1;
        image->drops[drop] = count;
    }
    if (SHARED_LOAD(header->flags) & JD_SANDBOXED && !image->noted_sandbox) {
        image->noted_sandbox = true;
        bench_add_note(bench, NOTE_SANDBOXED, image->name);
    }
    if (SHARED_LOAD(header->flags) & JD_PYTHON_UNSEEN && !image->noted_python) {
        image->noted_python = true;
        bench_add_note(bench, NOTE_PYTHON_UNSEEN, image->name);
    }
}

/* No thread can have spent more time than has passed, so a larger step is damage. */
static void take_time_spent(struct live_image *image, struct workbench *bench, uint32_t slot, int64_t now_ns) {
    struct slot_state *state = image->slots.items[slot];
    uint32_t spent = SHARED_LOAD(image->view.memory->slots[slot].spent);
    double ns = (double)(spent - state->spent) * bench->clock->ns_per_tick;
    if (!image->began_earlier && ns < (double)(now_ns - image->start_ns))
        bench->cost.program_ns += (int64_t)ns;
    state->spent = spent;
}

void image_drain(struct live_image *image, struct workbench *bench, bool last) {
    struct haul *haul = &bench->haul;
    int64_t began_ns = monotonic_ns();
    uint32_t slot_count = segment_slot_count(&image->view);
    while (image->slots.count < slot_count) {
        ARRAY_PUSH(image->slots, allocate(sizeof **image->slots.items));
        ARRAY_LAST(image->slots)->watch_fd = -1;
    }
    /* A slot at a time, so that the copy stays small. */
    for (uint32_t slot = 0; slot < image->slots.count; slot++) {
        haul->pieces.count = haul->words.count = 0;
        if (image->began_earlier)
            name_from_slot(&(struct arrival){image, bench, .time_ns = image->start_ns}, slot);
        for (enum jd_lane_kind lane = 0; lane < JD_LANES; lane++)
            read_lane(&image->view, slot, lane, &image->slots.items[slot]->cursors[lane], haul);
        if (!haul->pieces.count)
            continue;
        int64_t now_ns = tick_clock_update(bench->clock);
        code_map_refresh(&image->code, &bench->library, &image->view, image->pid, bench->clock);
        ARRAY_EACH (piece, haul->pieces)
            take_piece(image, bench, piece, now_ns);
        take_time_spent(image, bench, slot, now_ns);
        if (haul->words.count * sizeof(uint64_t) > bench->largest_haul)
            bench->largest_haul = haul->words.count * sizeof(uint64_t);
    }
    bench->losses[LOSS_CORRUPT] += haul->corrupt;
    haul->corrupt = 0;
    take_header(image, bench);
    ledger_read(image, bench, last);
    call_tables_read(image, bench, last);
    for (size_t slot = 0; last && slot < image->slots.count; slot++)
        close_zones(bench, image->slots.items[slot], began_ns);
    image->began_earlier = false;
    priorities_check(image, bench, began_ns);
    marks_take(image, bench, last ? TIME_MAX : began_ns);
}

void image_free_state(struct live_image *image) {
    ARRAY_EACH (slot, image->slots) {
        if ((*slot)->watch_fd >= 0)
            close((*slot)->watch_fd);
        free((*slot)->last_sample);
        free((*slot)->sighting.stack);
        free(*slot);
    }
    ARRAY_FREE(image->slots);
    ledger_free(&image->ledger);
    ARRAY_FREE(image->marks);
    ARRAY_FREE(image->ops);
    ARRAY_FREE(image->streams);
    code_map_free(&image->code);
    map_free(&image->sites);
    map_free(&image->script_places);
    fibers_free(&image->fibers);
    map_free(&image->stated);
}
