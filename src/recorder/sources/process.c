/* From the records in a program's rings to entries. */
#include "recorder/sources/process.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/sources/fibers.h"
#include "recorder/sources/marks.h"
#include "recorder/sources/peers.h"
#include "recorder/sources/priorities.h"
#include "recorder/sources/programs.h"
#include "recorder/sources/runtime_frames.h"
#include "recorder/sources/zones.h"

/* One record, with where it came from. */
struct arrival {
    struct live_process *process;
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

void process_add_sample(struct slot_state *slot, struct workbench *bench, const struct event *sample,
                        const struct raw_stack *stack) {
    size_t size = raw_stack_size(stack->depth);
    bench_add_event(bench, sample, stack);
    slot->last_sample = memcpy(reallocate(slot->last_sample, 1, size), stack, size);
    slot->last_sample_thread = sample->thread;
}

const char *process_site_name(struct live_process *process, struct workbench *bench, uint32_t id) {
    const char *name = map_get_pointer(&process->sites, id);
    char text[NAME_MAX_BYTES];
    if (!name && read_site(&process->view, id, text, sizeof text)) {
        name = catalog_string(&bench->names, text);
        map_put_pointer(&process->sites, id, name);
    }
    return name ? name : catalog_string(&bench->names, "(unknown)");
}

static struct event event_for(const struct arrival *arrival, enum event_type type) {
    return (struct event){arrival->time_ns, arrival->time_ns, arrival->process->id, arrival->thread,
                          .type = (uint8_t)type};
}

static int64_t start_time(const struct arrival *arrival, uint64_t ticks) {
    return min_ns(tick_clock_to_ns(arrival->bench->clock, ticks), arrival->time_ns);
}

static void take_mark(const struct arrival *arrival) {
    struct mark mark = {arrival->time_ns, arrival->process->mark_count++, arrival->thread, .lost = 0};
    size_t size = record_size(arrival->record);
    memcpy(&mark.present, arrival->record, size < sizeof mark.present ? size : sizeof mark.present);
    if (record_type(arrival->record) == JD_RECORD_PRESENT) {
        mark.lost = arrival->slot->lost_presents;
        arrival->slot->lost_presents = 0;
    }
    ARRAY_PUSH(arrival->process->marks, mark);
}

static void take_pause_begin(const struct arrival *arrival) {
    struct slot_state *slot = arrival->slot;
    if (slot->pause_depth++ && slot->pause.thread == arrival->thread)
        return;
    slot->pause_depth = 1;
    slot->pause = event_for(arrival, EVENT_PAUSE);
    slot->pause.text = process_site_name(arrival->process, arrival->bench, arrival->record->word);
    slot->pause.generation = ((const struct jd_record_object *)arrival->record)->object;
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
                          .thread = {arrival->process->id, serial, tid,
                                     arena_copy_text(&bench->batch->arena, name, JD_THREAD_NAME_BYTES),
                                     .routine = NULL}};
    draft_finish(&bench->line_draft, &bench->batch->lines, &bench->batch->arena); /* it may have the old name */
    traces_note_thread(arrival->process, serial, tid, name);
    const struct raw_stack *located =
        routine ? code_map_locate(&arrival->process->code, &bench->library, routine, arrival->time_ns) : NULL;
    batch_add(bench->batch, &entry, batch_copy_stack(bench->batch, located));
}

static void note_occupant(const struct arrival *arrival, uint32_t slot, uint32_t serial, uint32_t tid) {
    arrival->process->slots.items[slot]->tid = tid;
    if (serial > arrival->process->calls.newest_thread)
        arrival->process->calls.newest_thread = serial;
    scheduling_add_thread(&arrival->bench->scheduling, arrival->process, slot, serial, tid);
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
    arrival->process->calls.thread_ended = true;
    scheduling_end_thread(&arrival->bench->scheduling, arrival->slot->tid);
    batch_add(arrival->bench->batch,
              &(struct entry){ENTRY_THREAD_END, arrival->time_ns,
                              .thread = {arrival->process->id, arrival->thread, .tid = 0}},
              NULL);
}

static void take_wait(const struct arrival *arrival) {
    const struct jd_record_wait *record = (const void *)arrival->record;
    enum jd_wait wait = record->head.word & JD_WAIT_KIND_MASK;
    struct event event = event_for(arrival, jd_wait_is_in_driver(wait) ? EVENT_DRIVER : EVENT_WAIT);
    event.start_ns = start_time(arrival, record->start_ticks);
    event.wait = (uint8_t)wait;
    event.flags = (uint16_t)(record->head.word & ~(uint32_t)(JD_WAIT_KIND_MASK | JD_WAIT_ON_SOCKET));
    event.sync_object = record->object;
    event.wait_detail = record->value;
    event.text = describe_peer(arrival->bench, record);
    bench_add_event(arrival->bench, &event, NULL);
}

static void take_release(const struct arrival *arrival) {
    struct event event = event_for(arrival, EVENT_RELEASE);
    event.sync_object = ((const struct jd_record_object *)arrival->record)->object;
    bench_add_event(arrival->bench, &event, NULL);
}

static void take_usage(const struct arrival *arrival) {
    const struct jd_record_usage *record = (const void *)arrival->record;
    struct event event = event_for(arrival, EVENT_USAGE);
    event.start_ns = start_time(arrival, record->start_ticks);
    event.cpu_ns = record->cpu_ns;
    event.minor_faults = record->minor_faults;
    event.major_faults = record->major_faults;
    event.blocks = record->blocks;
    event.preemptions = record->preemptions;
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
    const struct raw_stack *stack = stack_of_record(arrival->process, arrival->bench, record, &copy, arrival->time_ns);
    struct event event = event_for(arrival, EVENT_SAMPLE);
    event.wait = (uint8_t)record->head.word;
    event.cpu_ns = record->cpu_ns;
    arrival->process->has_unknown_code |= stack->depth && !stack->frames[0].binary;
    if (event.wait == JD_WAIT_NONE) {
        scheduling_note_own_sample(&arrival->bench->scheduling, arrival->slot->tid, &event);
        process_add_sample(arrival->slot, arrival->bench, &event, stack);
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
    struct profile_entry profile = {arrival->process->id, arrival->record->word != 0};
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
    [JD_RECORD_REQUEST] = {take_mark, sizeof(struct jd_record_object)},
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
    [JD_RECORD_PROFILE_REQUEST] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_EXEC] = {take_exec, sizeof(struct jd_record_text)},
};

/* Zones that were never closed end with their thread, where it is known when that was. */
static void close_zones(struct workbench *bench, struct slot_state *slot, int64_t otherwise_ns) {
    zones_close_all(bench, slot, slot->ended_thread == slot->writers[JD_RING_PROGRAM] ? slot->ended_ns : otherwise_ns);
}

static void set_writer(struct workbench *bench, struct slot_state *slot, enum jd_ring_kind ring, uint32_t thread) {
    if (ring == JD_RING_PROGRAM && thread != slot->writers[ring])
        close_zones(bench, slot, 0);
    slot->writers[ring] = thread;
}

/* For when the record of the thread's name was lost, or came before the recorder. */
static void name_from_slot(const struct arrival *arrival, uint32_t slot) {
    const struct jd_slot *shared = &arrival->process->view.memory->slots[slot];
    char name[JD_THREAD_NAME_BYTES];
    memcpy(name, shared->name, sizeof name);
    uint32_t thread = SHARED_LOAD(shared->thread);
    if (!thread)
        return;
    add_thread(arrival, thread, SHARED_LOAD(shared->tid), name, 0);
    note_occupant(arrival, slot, thread, SHARED_LOAD(shared->tid));
}

static void note_loss(struct arrival *arrival, const struct piece *piece) {
    arrival->bench->losses[LOSS_PRESENTS + piece->ring] += piece->lost;
    if (piece->ring == JD_RING_FRAMES)
        arrival->slot->lost_presents += piece->lost;
    if (piece->ring == JD_RING_PROGRAM)
        arrival->slot->zone_count = 0;
    if (piece->ring == JD_RING_WAITS) {
        arrival->slot->pause_depth = 0;
        arrival->process->fibers.lost_until_ns = arrival->time_ns;
        name_from_slot(arrival, piece->slot);
    }
}

static void take_piece(struct live_process *process, struct workbench *bench, const struct piece *piece,
                       int64_t now_ns) {
    struct arrival arrival = {process, bench, process->slots.items[piece->slot], .slot_index = piece->slot,
                              .time_ns = now_ns};
    if (piece->thread)
        set_writer(bench, arrival.slot, piece->ring, piece->thread);
    if (piece->lost && !process->began_earlier)
        note_loss(&arrival, piece);
    struct tick_span span = {0};
    for (size_t offset = 0;;) {
        for (size_t before = SIZE_MAX; piece->ring == JD_RING_PROGRAM && offset != before;) {
            before = offset;
            offset = traces_take(process, bench, piece, zones_take(process, bench, piece, offset));
        }
        arrival.record = next_record(&bench->haul, piece, &offset);
        if (!arrival.record)
            break;
        bench->cost.records++;
        size_t type = record_type(arrival.record);
        if (type == JD_RECORD_OWNER)
            set_writer(bench, arrival.slot, piece->ring, arrival.record->word);
        if (type >= COUNT_OF(TAKERS) || !TAKERS[type].take)
            continue;
        arrival.thread = arrival.slot->writers[piece->ring];
        arrival.time_ns = tick_span_to_ns(&span, bench->clock, arrival.record->ticks);
        if (record_size(arrival.record) >= TAKERS[type].least_size && arrival.time_ns >= process->start_ns)
            TAKERS[type].take(&arrival);
        else if (!process->began_earlier)
            bench->losses[LOSS_CORRUPT]++;
    }
}

static void take_header(struct live_process *process, struct workbench *bench) {
    /* No count grows by this much between two looks, so a larger step is damage. */
    enum { MOST_DROPS_AT_ONCE = 1 << 28 };
    const struct jd_header *header = &process->view.memory->header;
    if (SHARED_LOAD(header->magic) != JD_SEGMENT_MAGIC) {
        bench->losses[LOSS_CORRUPT] += !process->damaged;
        process->damaged = true;
        return;
    }
    for (size_t drop = 0; drop < JD_DROPS; drop++) {
        uint32_t count = SHARED_LOAD(header->drops[drop]);
        uint32_t added = count - process->drops[drop];
        bench->losses[added < MOST_DROPS_AT_ONCE ? LOSS_THREADS + drop : LOSS_CORRUPT] +=
            added < MOST_DROPS_AT_ONCE ? added : 1;
        process->drops[drop] = count;
    }
    if (SHARED_LOAD(header->flags) & JD_SANDBOXED && !process->noted_sandbox) {
        process->noted_sandbox = true;
        bench_add_note(bench, NOTE_SANDBOXED, process->name);
    }
    if (SHARED_LOAD(header->flags) & JD_PYTHON_UNSEEN && !process->noted_python) {
        process->noted_python = true;
        bench_add_note(bench, NOTE_PYTHON_UNSEEN, process->name);
    }
}

/* No thread can have spent more time than has passed, so a larger step is damage. */
static void take_time_spent(struct live_process *process, struct workbench *bench, uint32_t slot, int64_t now_ns) {
    struct slot_state *state = process->slots.items[slot];
    uint32_t spent = SHARED_LOAD(process->view.memory->slots[slot].spent);
    double ns = (double)(spent - state->spent) * bench->clock->ns_per_tick;
    if (!process->began_earlier && ns < (double)(now_ns - process->start_ns))
        bench->cost.program_ns += (int64_t)ns;
    state->spent = spent;
}

void process_drain(struct live_process *process, struct workbench *bench, bool last) {
    struct haul *haul = &bench->haul;
    int64_t began_ns = monotonic_ns();
    uint32_t slot_count = segment_slot_count(&process->view);
    while (process->slots.count < slot_count) {
        ARRAY_PUSH(process->slots, allocate(sizeof **process->slots.items));
        ARRAY_LAST(process->slots)->watch_fd = -1;
    }
    /* A slot at a time, so that the copy stays small. */
    for (uint32_t slot = 0; slot < process->slots.count; slot++) {
        haul->pieces.count = haul->words.count = 0;
        if (process->began_earlier)
            name_from_slot(&(struct arrival){process, bench, .time_ns = process->start_ns}, slot);
        for (enum jd_ring_kind ring = 0; ring < JD_RINGS; ring++)
            read_ring(&process->view, slot, ring, &process->slots.items[slot]->cursors[ring], haul);
        if (!haul->pieces.count)
            continue;
        int64_t now_ns = tick_clock_update(bench->clock);
        code_map_refresh(&process->code, &bench->library, &process->view, process->pid, bench->clock);
        ARRAY_EACH (piece, haul->pieces)
            take_piece(process, bench, piece, now_ns);
        take_time_spent(process, bench, slot, now_ns);
        if (haul->words.count * sizeof(uint64_t) > bench->largest_haul)
            bench->largest_haul = haul->words.count * sizeof(uint64_t);
    }
    bench->losses[LOSS_CORRUPT] += haul->corrupt;
    haul->corrupt = 0;
    take_header(process, bench);
    stat_table_read(process, bench, last);
    call_tables_read(process, bench, last);
    for (size_t slot = 0; last && slot < process->slots.count; slot++)
        close_zones(bench, process->slots.items[slot], began_ns);
    process->began_earlier = false;
    priorities_check(process, bench, began_ns);
    marks_take(process, bench, last ? TIME_MAX : began_ns);
}

void process_free_state(struct live_process *process) {
    ARRAY_EACH (slot, process->slots) {
        if ((*slot)->watch_fd >= 0)
            close((*slot)->watch_fd);
        free((*slot)->last_sample);
        free((*slot)->sighting.stack);
        free(*slot);
    }
    ARRAY_FREE(process->slots);
    stat_table_free(&process->stat_table);
    ARRAY_FREE(process->marks);
    ARRAY_FREE(process->ops);
    ARRAY_FREE(process->streams);
    code_map_free(&process->code);
    map_free(&process->sites);
    map_free(&process->script_places);
    fibers_free(&process->fibers);
    map_free(&process->stated);
}
