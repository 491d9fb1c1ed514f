#include "recorder/sources/rings/records.h"

#include "recorder/launch/proc.h"
#include "recorder/sources/rings/jit_records.h"
#include "recorder/sources/rings/zones.h"
#include "recorder/sources/shared/process_ids.h"
#include "recorder/sources/shared/runtime_frames.h"

/* One record, with where it came from. */
struct arrival {
    struct reader *reader;
    struct live_process *process;
    struct sink *sink;
    struct slot_state *slot;
    const struct jd_record *record;
    uint32_t slot_index;
    uint32_t thread;
    int64_t time_ns;
};

static struct event event_for(const struct arrival *arrival, enum event_type type) {
    return (struct event){arrival->time_ns, arrival->time_ns, arrival->process->id, arrival->thread,
                          .type = (uint8_t)type};
}

static int64_t start_time(const struct arrival *arrival, uint64_t ticks) {
    return min_ns(tick_clock_to_ns(arrival->reader->clock, ticks), arrival->time_ns);
}

static void take_ordered(const struct arrival *arrival) {
    struct ordered_record ordered = {arrival->time_ns, arrival->reader->ordered_count++, arrival->thread, .lost = 0};
    size_t size = record_size(arrival->record);
    memcpy(&ordered.present, arrival->record, size < sizeof ordered.present ? size : sizeof ordered.present);
    if (record_type(arrival->record) == JD_RECORD_PRESENT || record_type(arrival->record) == JD_RECORD_CYCLE) {
        ordered.lost = arrival->slot->lost_presents;
        arrival->slot->lost_presents = 0;
    }
    ARRAY_PUSH(arrival->reader->ordered, ordered);
}

static void take_pause_begin(const struct arrival *arrival) {
    struct thread_pause *pause = &arrival->process->pauses.items[arrival->slot_index];
    if (pause->depth++ && pause->event.thread == arrival->thread)
        return;
    *pause = (struct thread_pause){1, event_for(arrival, EVENT_PAUSE)};
    pause->event.text = process_site_name(arrival->process, arrival->sink, arrival->record->word);
    pause->event.generation = ((const struct jd_record_object *)arrival->record)->object;
}

static void add_pause(const struct arrival *arrival, const struct event *pause) {
    if (arrival->sink->shedding_presents)
        arrival->sink->losses[LOSS_BACKLOG]++;
    else
        sink_add_entry(arrival->sink, &(struct entry){ENTRY_PAUSE, pause->end_ns, .event = *pause});
}

/* The pause belongs to the thread that did the suspending. */
static void take_suspension(const struct arrival *arrival) {
    struct event pause = event_for(arrival, EVENT_PAUSE);
    pause.start_ns = start_time(arrival, ((const struct jd_record_object *)arrival->record)->object);
    pause.thread = arrival->record->word;
    pause.text = "stop-the-world (probably gc)";
    add_pause(arrival, &pause);
}

static void take_pause_end(const struct arrival *arrival) {
    struct thread_pause *pause = &arrival->process->pauses.items[arrival->slot_index];
    if (!pause->depth || pause->event.thread != arrival->thread || --pause->depth)
        return;
    pause->event.end_ns = max_ns(arrival->time_ns, pause->event.start_ns);
    uint64_t generation = ((const struct jd_record_object *)arrival->record)->object;
    pause->event.generation = generation ? generation : pause->event.generation;
    if (arrival->record->word && arrival->record->word != arrival->thread) {
        pause->event.executor = arrival->thread;
        pause->event.thread = arrival->record->word;
    }
    add_pause(arrival, &pause->event);
    if (pause->event.end_ns - pause->event.start_ns >= arrival->reader->source->context->options.long_pause_ns)
        take_ordered(arrival);
}

static void add_thread(const struct arrival *arrival, uint32_t serial, uint32_t inner_tid, const char *name,
                       size_t name_size, uint64_t routine) {
    struct sink *sink = arrival->sink;
    uint32_t tid = process_thread_id(arrival->process, inner_tid);
    char read_name[JD_THREAD_NAME_BYTES + 1];
    /* A seccomp filter may forbid a thread to ask for its own name. */
    if (!name[0] && arrival->process->watchable && proc_read_name(arrival->process->pid, tid, read_name))
        name = read_name;
    tid = tid ? tid : inner_tid; /* of a thread that has ended, no more is known */
    struct entry entry = {ENTRY_THREAD, arrival->time_ns,
                          .thread = {arrival->process->id, serial, tid,
                                     arena_copy_text(&sink->batch->arena, name, name_size), .routine = NULL}};
    series_finish(&sink->lines, &sink->batch->lines, &sink->batch->arena); /* the series may have the old name */
    traces_note_thread(arrival->reader, serial, tid, name);
    size_t item = sink_add_entry(sink, &entry);
    if (routine)
        process_add_job(arrival->process, sink,
                        (struct code_job){JOB_ROUTINE, .time_ns = arrival->time_ns, item, .address = routine});
}

static void note_thread_in_slot(const struct arrival *arrival, uint32_t slot, uint32_t serial, uint32_t inner_tid) {
    uint32_t tid = process_thread_id(arrival->process, inner_tid);
    arrival->reader->slots.items[slot]->tid = tid;
    if (serial > arrival->reader->calls.newest_thread)
        arrival->reader->calls.newest_thread = serial;
    ARRAY_PUSH(arrival->process->thread_changes, (struct thread_change){THREAD_BEGAN, slot, serial, tid, 0});
}

static void take_thread(const struct arrival *arrival) {
    const struct jd_record_thread *record = (const void *)arrival->record;
    size_t name_size = record_size(&record->head) - offsetof(struct jd_record_thread, name);
    add_thread(arrival, record->head.word, record->tid, record->name,
               name_size < JD_LONG_NAME_BYTES ? name_size : JD_LONG_NAME_BYTES, record->routine);
    if (record->head.word == arrival->thread)
        note_thread_in_slot(arrival, arrival->slot_index, arrival->thread, record->tid);
}

static void take_thread_end(const struct arrival *arrival) {
    arrival->slot->ended_thread = arrival->thread;
    arrival->slot->ended_ns = arrival->time_ns;
    arrival->reader->calls.thread_ended = true;
    ARRAY_PUSH(arrival->process->thread_changes, (struct thread_change){THREAD_ENDED, .tid = arrival->slot->tid});
    process_forget_thread_id(arrival->process, arrival->slot->tid);
    sink_add_entry(arrival->sink, &(struct entry){ENTRY_THREAD_END, arrival->time_ns,
                                                  .thread = {arrival->process->id, arrival->thread, .tid = 0}});
}

/* Counts a kind of wait that only a newer judder knows. */
static bool accept_wait(const struct arrival *arrival, uint32_t wait) {
    arrival->sink->losses[LOSS_UNKNOWN] += wait >= JD_WAITS;
    return wait < JD_WAITS;
}

static uint64_t object_of(const struct arrival *arrival, uint64_t object) {
    return socket_pairs_resolve(&arrival->reader->source->context->socket_pairs, object, arrival->time_ns);
}

static void take_wait(const struct arrival *arrival) {
    const struct jd_record_wait *record = (const void *)arrival->record;
    enum jd_wait wait = record->head.word & JD_WAIT_KIND_MASK;
    if (!accept_wait(arrival, wait))
        return;
    struct event event = event_for(arrival, jd_wait_is_in_driver(wait) ? EVENT_DRIVER : EVENT_WAIT);
    event.start_ns = start_time(arrival, record->start_ticks);
    event.wait = (uint8_t)wait;
    event.flags = (uint16_t)(record->head.word & ~(uint32_t)(JD_WAIT_KIND_MASK | JD_WAIT_ON_SOCKET));
    event.sync_object = object_of(arrival, record->object);
    event.wait_detail = record->value;
    const struct process_names *names = &arrival->reader->source->context->process_names;
    uint32_t peer = 0;
    if (event.flags & JD_WAIT_FOR_PID)
        event.child_pid = peer = outer_pid(names, arrival->process, (uint32_t)record->value);
    event.text = describe_peer(names, arrival->sink, record, peer);
    sink_add_event(arrival->sink, &event);
}

static void take_release(const struct arrival *arrival) {
    struct event event = event_for(arrival, EVENT_RELEASE);
    const struct jd_record_release *record = (const void *)arrival->record;
    event.sync_object = object_of(arrival, record->object);
    event.flags = (uint16_t)record->head.word;
    event.served_object = record_size(&record->head) >= sizeof *record ? record->served_object : 0;
    sink_add_event(arrival->sink, &event);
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
    sink_add_event(arrival->sink, &event);
}

static void add_sample(const struct arrival *arrival, uint64_t cpu_ns, const struct stack_capture *capture) {
    bool is_submit = arrival->record->word == JD_STACK_OF_GPU_SUBMIT;
    if (!is_submit && !accept_wait(arrival, arrival->record->word))
        return;
    struct event event = event_for(arrival, is_submit ? EVENT_GPU_SUBMIT : EVENT_SAMPLE);
    event.wait = is_submit ? JD_WAIT_NONE : (uint8_t)arrival->record->word;
    *(is_submit ? &event.submission : &event.cpu_ns) = cpu_ns;
    bool is_running = !is_submit && event.wait == JD_WAIT_NONE;
    if (is_running)
        ARRAY_PUSH(arrival->process->thread_changes,
                   (struct thread_change){THREAD_SAMPLED_ITSELF, arrival->slot_index, arrival->thread,
                                          arrival->slot->tid, event.end_ns - (int64_t)(event.cpu_ns & INT32_MAX)});
    arrival->reader->needs_maps |= !arrival->process->modules.count;
    struct code_job job = {.time_ns = arrival->time_ns,
                           sink_add_event(arrival->sink, &event),
                           arrival->slot_index,
                           arrival->thread,
                           is_running ? SAVED_LAST_SAMPLE : SAVED_NONE};
    process_add_stack(arrival->process, arrival->sink, job, capture);
}

static void take_stack(const struct arrival *arrival) {
    const struct jd_record_stack *record = (const void *)arrival->record;
    if (record->size > record_size(&record->head) - sizeof *record || record->head.word > JD_WAIT_KIND_MASK) {
        arrival->sink->losses[LOSS_CORRUPT]++;
        return;
    }
    struct script_frame script_frames[JD_RUNTIME_MAX_FRAMES];
    struct stack_capture capture = {
        .user = {.pc = record->pc,
                 .known = record->known,
                 .address = record->address,
                 .bytes = record->bytes,
                 .size = record->size},
        .script = script_frames_of_record(arrival->process, arrival->sink, record, script_frames)};
    memcpy(capture.user.registers, record->registers, sizeof capture.user.registers);
    add_sample(arrival, record->cpu_ns, &capture);
}

static void take_windows_stack(const struct arrival *arrival) {
    const struct jd_record_windows_stack *record = (const void *)arrival->record;
    add_sample(arrival, record->cpu_ns,
               &(struct stack_capture){.windows_parts = record->parts,
                                       .windows_bytes = record_size(&record->head) - sizeof *record});
}

static void take_exec(const struct arrival *arrival) {
    static const enum note_kind NOTES[JD_EXEC_OUTCOMES] = {[JD_EXEC_AGENT_UNREADABLE] = NOTE_AGENT_UNREADABLE,
                                                           [JD_EXEC_STATIC] = NOTE_STATIC,
                                                           [JD_EXEC_OTHER_LIBC] = NOTE_OTHER_LIBC,
                                                           [JD_EXEC_SESSION_HIDDEN] = NOTE_SESSION_HIDDEN,
                                                           [JD_EXEC_SANDBOX_REFUSED] = NOTE_SANDBOX_REFUSED,
                                                           [JD_EXEC_SANDBOX_CLOSED] = NOTE_SANDBOX_CLOSED,
                                                           [JD_EXEC_PORTAL] = NOTE_PORTAL};
    const struct jd_record_text *record = (const void *)arrival->record;
    const char *path =
        arena_copy_text(&arrival->sink->batch->arena, record->text, record_size(&record->head) - sizeof *record);
    /* A static program with the writer of release 0.1 rings no bell when it starts. */
    arrival->reader->source->context->brisk_until_ns = monotonic_ns() + SECOND / 4;
    if (record->head.word == JD_EXEC_FOLLOWED)
        sink_examine_program(arrival->sink, path);
    else if (record->head.word >= JD_EXEC_OUTCOMES)
        arrival->sink->losses[LOSS_UNKNOWN]++;
    else if (record->head.word != JD_EXEC_EXAMINED)
        sink_add_note(arrival->sink, NOTES[record->head.word], path);
}

/* Wine's loader starts every Windows program, and then takes its name. */
static void take_wine(const struct arrival *arrival) {
    const struct jd_record_text *record = (const void *)arrival->record;
    struct live_process *process = arrival->process;
    struct source_context *context = arrival->reader->source->context;
    process->name = catalog_name(&arrival->sink->names, record->text, JD_LONG_NAME_BYTES);
    remember_process(&context->process_names, process);
    sink_add_entry(arrival->sink, &(struct entry){ENTRY_PROCESS, arrival->time_ns,
                                                  .process = {process->id, process->pid, process->name}});
    arrival->reader->under_wine_since_ns = arrival->time_ns;
    arrival->reader->source->has_wineserver |= record->head.word == JD_WINE_SERVER;
}

/* traces_take has taken every valid trace record. */
static void refuse_trace(const struct arrival *arrival) {
    arrival->sink->losses[LOSS_CORRUPT]++;
}

static void take_profile(const struct arrival *arrival) {
    struct profile_entry profile = {arrival->process->id, arrival->record->word != 0};
    sink_add_entry(arrival->sink, &(struct entry){ENTRY_PROFILE, arrival->time_ns, .profile = profile});
}

static void take_mark(const struct arrival *arrival) {
    uint32_t site = arrival->record->word;
    struct mark_entry mark = {site ? process_site_name(arrival->process, arrival->sink, site) : NULL};
    if (arrival->sink->shedding_presents)
        arrival->sink->losses[LOSS_BACKLOG]++;
    else
        sink_add_entry(arrival->sink, &(struct entry){ENTRY_MARK, arrival->time_ns, .mark = mark});
}

static void take_jit_code(const struct arrival *arrival) {
    jit_records_take(arrival->process, arrival->sink, arrival->record, arrival->time_ns);
}

static const struct {
    void (*take)(const struct arrival *);
    size_t least_size;
} RECORD_HANDLERS[JD_RECORD_TYPES] = {
    [JD_RECORD_PRESENT] = {take_ordered, sizeof(struct jd_record_present)},
    [JD_RECORD_CYCLE] = {take_ordered, sizeof(struct jd_record_cycle)},
    [JD_RECORD_STREAM_END] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_WINDOW] = {take_ordered, sizeof(struct jd_record_window)},
    [JD_RECORD_PICTURE] = {take_ordered, sizeof(struct jd_record_picture)},
    [JD_RECORD_OP] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_OP_WITHDRAWN] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_REFRESH] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_MOTION] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_FACT] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_MARK] = {take_mark, sizeof(struct jd_record_object)},
    [JD_RECORD_REQUEST] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_NAME] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_END] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_STATE] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_FIBER_WAKE] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_SOUND] = {take_ordered, sizeof(struct jd_record_sound)},
    [JD_RECORD_SUM] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_PAUSE_BEGIN] = {take_pause_begin, sizeof(struct jd_record_object)},
    [JD_RECORD_PAUSE_END] = {take_pause_end, sizeof(struct jd_record_object)},
    [JD_RECORD_SUSPENSION] = {take_suspension, sizeof(struct jd_record_object)},
    [JD_RECORD_THREAD] = {take_thread, sizeof(struct jd_record_thread)},
    [JD_RECORD_THREAD_END] = {take_thread_end, sizeof(struct jd_record)},
    [JD_RECORD_WAIT] = {take_wait, sizeof(struct jd_record_wait)},
    [JD_RECORD_RELEASE] = {take_release, sizeof(struct jd_record_object)},
    [JD_RECORD_USAGE] = {take_usage, sizeof(struct jd_record_usage)},
    [JD_RECORD_STACK] = {take_stack, sizeof(struct jd_record_stack)},
    [JD_RECORD_WINDOWS_STACK] = {take_windows_stack, sizeof(struct jd_record_windows_stack)},
    [JD_RECORD_TRACE] = {refuse_trace, sizeof(struct jd_record)},
    [JD_RECORD_PROFILE] = {take_profile, sizeof(struct jd_record_object)},
    [JD_RECORD_PROFILE_RESET] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_PROFILE_REQUEST] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_WINE] = {take_wine, sizeof(struct jd_record_text) + JD_LONG_NAME_BYTES},
    [JD_RECORD_JIT_CODE] = {take_jit_code, sizeof(struct jd_record_jit_code)},
    [JD_RECORD_GPU_WORK] = {take_ordered, sizeof(struct jd_record_gpu_work)},
    [JD_RECORD_GPU_CLOCK] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_GPU_PROGRESS] = {take_ordered, sizeof(struct jd_record_object)},
    [JD_RECORD_EXEC] = {take_exec, sizeof(struct jd_record_text)},
};

static void set_writer(struct reader *reader, struct slot_state *slot, uint32_t ring, uint32_t thread) {
    if (ring == JD_RING_PROGRAM && thread != slot->writers[ring])
        zones_close_all(reader, slot, 0);
    slot->writers[ring] = thread;
}

void records_name_thread_from_slot(struct reader *reader, uint32_t slot, int64_t time_ns) {
    const struct arrival *arrival = &(struct arrival){reader, reader->process, reader->sink, .time_ns = time_ns};
    const struct jd_slot *shared = &arrival->process->view.memory->slots[slot];
    char name[JD_THREAD_NAME_BYTES];
    memcpy(name, shared->name, sizeof name);
    uint32_t thread = SHARED_LOAD(shared->thread);
    if (!thread)
        return;
    add_thread(arrival, thread, SHARED_LOAD(shared->tid), name, sizeof name, 0);
    note_thread_in_slot(arrival, slot, thread, SHARED_LOAD(shared->tid));
}

static void note_loss(struct arrival *arrival, const struct copied_block *block) {
    arrival->sink->losses[loss_of_ring(block->ring)] += block->lost;
    if (block->ring == JD_RING_FRAMES)
        arrival->slot->lost_presents += block->lost;
    if (block->ring == JD_RING_PROGRAM)
        arrival->slot->zone_count = 0;
    if (block->ring == JD_RING_WAITS) {
        arrival->process->pauses.items[block->slot].depth = 0;
        arrival->reader->fibers.lost_until_ns = arrival->time_ns;
        records_name_thread_from_slot(arrival->reader, block->slot, arrival->time_ns);
    }
}

void records_take_block(struct reader *reader, const struct copied_block *block, int64_t now_ns) {
    struct arrival arrival = {
        reader,           reader->process, reader->sink, reader->slots.items[block->slot], .slot_index = block->slot,
        .time_ns = now_ns};
    if (block->thread)
        set_writer(reader, arrival.slot, block->ring, block->thread);
    if (block->lost && !reader->process->began_earlier)
        note_loss(&arrival, block);
    struct tick_span span = {0};
    for (size_t offset = 0;;) {
        for (size_t before = SIZE_MAX; block->ring == JD_RING_PROGRAM && offset != before;) {
            before = offset;
            offset = traces_take(reader, block, zones_take(reader, block, offset));
        }
        arrival.record = next_record(&reader->source->buffer, block, &offset);
        if (!arrival.record)
            break;
        reader->sink->cost.records++;
        size_t type = record_type(arrival.record);
        if (type == JD_RECORD_OWNER)
            set_writer(reader, arrival.slot, block->ring, arrival.record->word);
        reader->sink->losses[LOSS_UNKNOWN] += type >= JD_RECORD_TYPES;
        if (type >= JD_RECORD_TYPES || !RECORD_HANDLERS[type].take)
            continue;
        arrival.thread = arrival.slot->writers[block->ring];
        arrival.time_ns = tick_span_to_ns(&span, reader->clock, arrival.record->ticks);
        if (record_size(arrival.record) >= RECORD_HANDLERS[type].least_size &&
            arrival.time_ns >= reader->process->start_ns)
            RECORD_HANDLERS[type].take(&arrival);
        else if (!reader->process->began_earlier)
            reader->sink->losses[LOSS_CORRUPT]++;
    }
}
