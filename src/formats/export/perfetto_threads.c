#include "formats/export/perfetto_threads.h"

#include "analysis/graph/wait_graph.h"
#include "base/memory.h"
#include "base/units.h"
#include "model/declared.h"
#include "model/outsider.h"

/* Linking waits to wakers is made for frames, so a long time is taken in pieces. */
static const int64_t PIECE_NS = SECOND;

/* Each thread is a track, and Perfetto's viewer cannot show hundreds of thousands. */
static const int64_t SHORT_THREAD_NS = SECOND;
enum { MAX_SHORT_THREADS = 10000 };

/* A zone or a pause, in a third of an event's room. */
struct span {
    int64_t start_ns, end_ns;
    const char *name;
    uint32_t depth;
};

typedef ARRAY(struct span) span_array;

struct thread {
    span_array zones, pauses;
    struct state_interval open; /* the state that is not written yet, since it may go on */
    bool is_open;
};

struct process {
    uint32_t id;
    struct time_range events; /* from the first one's start to the last one's end */
    struct map threads;       /* by serial number */
};

struct writer {
    const struct timelines *timelines;
    const struct timeline *timeline; /* that of `process` */
    struct packets *packets;
    struct process *process;
    struct time_range range;
    struct map written_until; /* by track, which a later process or thread with the same ids takes over */
};

/* ---- Gathering ---- */

static struct process *process_for(struct gathered_threads *threads, uint32_t id) {
    struct process *process = map_get_pointer(&threads->processes, id);
    if (!process) {
        process = allocate(sizeof *process);
        *process = (struct process){id, .events = {TIME_MAX, 0}};
        map_put_pointer(&threads->processes, id, process);
    }
    return process;
}

static struct thread *thread_for(struct process *process, uint32_t serial) {
    struct thread *thread = map_get_pointer(&process->threads, serial);
    if (!thread) {
        thread = allocate(sizeof *thread);
        map_put_pointer(&process->threads, serial, thread);
    }
    return thread;
}

static void gather_event(struct process *process, const struct event *event) {
    struct span span = {event->start_ns, event->end_ns, event->text ? event->text : "", 0};
    if (event->type == EVENT_ZONE) {
        span.depth = (uint32_t)event->zone_depth;
        ARRAY_PUSH(thread_for(process, event->thread)->zones, span);
        return;
    }
    /* A look at other processes may reach far back, to a time of which nothing else was kept. */
    if (event->type == EVENT_CONTENDER || event->type == EVENT_PEER)
        return;
    if (event->type == EVENT_PAUSE)
        ARRAY_PUSH(thread_for(process, event->thread)->pauses, span);
    process->events.start_ns = min_ns(process->events.start_ns, event->start_ns);
    process->events.end_ns = max_ns(process->events.end_ns, event->end_ns);
}

static void free_thread(struct thread *thread) {
    if (!thread)
        return;
    ARRAY_FREE(thread->zones);
    ARRAY_FREE(thread->pauses);
    free(thread);
}

/* 0 for a thread with no events. */
static int64_t first_event_ns(const struct thread_events *events) {
    int64_t first_ns = TIME_MAX;
    for (size_t type = 0; type < EVENT_TYPES; type++)
        first_ns = events->by_type[type].count ? min_ns(first_ns, events->by_type[type].items[0].start_ns) : first_ns;
    return first_ns == TIME_MAX ? 0 : first_ns;
}

/* Forgets a thread that has ended, if it lived outside the range or is one short thread too many. */
static void end_thread(struct gathered_threads *threads, const struct entry *end, struct time_range range) {
    uint64_t key = thread_key(end->thread.process, end->thread.serial);
    const struct thread_events *events = timelines_thread(&threads->timelines, key);
    int64_t began_ns = first_event_ns(events);
    began_ns = began_ns || !events->names.count ? began_ns : events->names.items[0].since_ns;
    bool is_in_range = end->time_ns >= range.start_ns && began_ns <= range.end_ns;
    if (is_in_range && (end->time_ns - began_ns >= SHORT_THREAD_NS || ++threads->short_threads <= MAX_SHORT_THREADS))
        return;
    struct process *process = process_for(threads, end->thread.process);
    free_thread(map_get_pointer(&process->threads, end->thread.serial));
    map_put(&process->threads, end->thread.serial, 0);
    timelines_remove_thread(&threads->timelines, key);
}

uint64_t threads_left_out(const struct gathered_threads *threads) {
    return threads->short_threads > MAX_SHORT_THREADS ? threads->short_threads - MAX_SHORT_THREADS : 0;
}

void threads_gather(struct gathered_threads *threads, const struct entry *entry, struct time_range range) {
    if (entry->type != ENTRY_EVENT || entry->event.type != EVENT_ZONE)
        timelines_add(&threads->timelines, entry);
    if (entry->type == ENTRY_EVENT || entry->type == ENTRY_PAUSE)
        gather_event(process_for(threads, entry->event.process), &entry->event);
    else if (entry->type == ENTRY_THREAD)
        process_for(threads, entry->thread.process);
    else if (entry->type == ENTRY_THREAD_END)
        end_thread(threads, entry, range);
    else if (entry->type == ENTRY_KEPT)
        ARRAY_PUSH(threads->kept, (struct time_range){entry->kept_from_ns, entry->time_ns});
}

uint32_t threads_pid(const struct gathered_threads *threads, uint32_t process) {
    const struct timeline *known = timelines_find(&threads->timelines, process);
    return known ? known->pid : 0;
}

/* ---- Tracks ---- */

static const char *name_of(const struct writer *writer, uint64_t thread) {
    return timelines_thread_group(writer->timelines, thread, TIME_MAX, process_of(thread)).name;
}

static uint32_t pid_of(const struct writer *writer, uint64_t thread) {
    const struct timeline *timeline = timelines_find(writer->timelines, process_of(thread));
    return timeline ? timeline->pid : 0;
}

/* 0 for a fiber, which the kernel knows nothing of. */
static uint32_t tid_of(const struct writer *writer, uint64_t thread) {
    const struct thread_events *events = timelines_thread(writer->timelines, thread);
    return events && pid_of(writer, thread) && !(events->serial & DECLARED_SERIAL) ? events->tid : 0;
}

static uint64_t track_of(const struct writer *writer, uint64_t thread) {
    uint32_t pid = pid_of(writer, thread);
    if (tid_of(writer, thread))
        return thread_track(writer->packets, pid, tid_of(writer, thread), name_of(writer, thread));
    return child_track(writer->packets, process_track(writer->packets, pid, NULL), thread, TRACK_OF_SLICES,
                       name_of(writer, thread), "");
}

/* ---- States and wakes ---- */

static bool is_named_by_wait(const struct state_interval *interval) {
    return !interval->state && interval->wait && (interval->kind == KIND_UNKNOWN || wait_is_on_thread(interval->wait));
}

static void write_state(struct writer *writer, uint64_t key, const struct state_interval *interval) {
    struct packets *packets = writer->packets;
    uint64_t track = track_of(writer, key);
    int64_t start_ns = max_ns(interval->start_ns, (int64_t)map_get(&writer->written_until, track));
    if (start_ns >= interval->end_ns)
        return;
    map_put(&writer->written_until, track, (uint64_t)interval->end_ns);
    char waiting[32];
    snprintf(waiting, sizeof waiting, WAIT_PREFIX "%s", wait_name(interval->wait));
    bool is_wait = is_named_by_wait(interval) && !kind_is_active(interval->kind);
    event_open(packets, track, SLICE_BEGIN, start_ns, "state",
               is_wait ? waiting : kind_label(interval->kind, interval->state));
    enum jd_wait call = outermost_wait(interval);
    event_add_text(packets, "wait", call ? wait_name(call) : NULL);
    event_add_text(packets, "subject", interval->text);
    struct outsider outsider = outsider_of(interval->outsider);
    event_add_text(packets, "outsider", outsider.name);
    event_add_text(packets, "outsider_kind", outsider_key(outsider.kind));
    event_add_text(packets, "waker", interval->wake.thread ? name_of(writer, interval->wake.thread) : NULL);
    event_add_stack(packets, "stack", interval->stack);
    event_add_stack(packets, "kernel_stack", interval->kernel_stack);
    event_close_slice(packets, track, interval->end_ns);
}

static void write_wake(struct writer *writer, uint64_t key, const struct state_interval *wait) {
    struct packets *packets = writer->packets;
    uint64_t from = track_of(writer, wait->wake.thread);
    uint64_t to = track_of(writer, key);
    event_open(packets, from, INSTANT, clamp_ns(wait->wake.time_ns, writer->range.start_ns, wait->end_ns), "wake",
               "wakes");
    event_add_text(packets, "thread", name_of(writer, key));
    event_add_number(packets, "inferred", wait->wake.inferred);
    event_start_flow(packets);
    event_close(packets);
    event_open(packets, to, INSTANT, wait->end_ns, "wake", "woken");
    event_end_flow(packets);
    event_close(packets);
}

static bool goes_on(const struct state_interval *open, const struct state_interval *next) {
    return open->end_ns == next->start_ns && open->event == next->event && open->wait == next->wait &&
           open->stack == next->stack && open->state == next->state && open->text == next->text &&
           open->kind == next->kind && (!open->wake.thread || open->wake.thread == next->wake.thread);
}

static void write_piece(struct writer *writer, struct time_range piece) {
    struct wait_graph wait_graph;
    wait_graph_open(&wait_graph, writer->timelines, piece.start_ns, piece.end_ns);
    MAP_EACH (entry, writer->timeline->threads) {
        uint32_t serial = (uint32_t)entry->key;
        uint64_t key = thread_key(writer->process->id, serial);
        const struct thread_events *line = map_entry_pointer(entry);
        if ((line->ended_ns && line->ended_ns < piece.start_ns) || first_event_ns(line) > piece.end_ns + PIECE_NS)
            continue;
        struct thread *thread = thread_for(writer->process, serial);
        const interval_array *intervals = wait_graph_intervals(&wait_graph, key);
        ARRAY_EACH (whole, *intervals) {
            struct state_interval part = *whole;
            part.start_ns = max_ns(part.start_ns, piece.start_ns);
            part.end_ns = min_ns(part.end_ns, piece.end_ns);
            if (part.start_ns >= part.end_ns)
                continue;
            if (thread->is_open && goes_on(&thread->open, &part))
                part.start_ns = thread->open.start_ns;
            else if (thread->is_open)
                write_state(writer, key, &thread->open);
            thread->open = part;
            thread->is_open = true;
            if (timelines_thread(writer->timelines, whole->wake.thread) && whole->end_ns <= piece.end_ns)
                write_wake(writer, key, whole);
        }
    }
    wait_graph_close(&wait_graph);
}

/* A time longer than any run is a damaged file's, and must not take for ever. */
static void write_states(struct writer *writer, struct time_range kept) {
    int64_t start_ns = max_ns(max_ns(kept.start_ns, writer->range.start_ns), writer->process->events.start_ns);
    int64_t end_ns = min_ns(min_ns(kept.end_ns, writer->range.end_ns), writer->process->events.end_ns);
    int64_t piece_ns = max_ns(PIECE_NS, (end_ns - start_ns) / (int64_t)(writer->timeline->event_count + 1));
    for (; start_ns < end_ns; start_ns += piece_ns)
        write_piece(writer, (struct time_range){start_ns, min_ns(start_ns + piece_ns, end_ns)});
}

/* ---- Zones, pauses and samples ---- */

static int outermost_first(const void *a, const void *b) {
    const struct span *first = a;
    const struct span *second = b;
    if (first->start_ns != second->start_ns)
        return COMPARE(first->start_ns, second->start_ns);
    return first->depth != second->depth ? COMPARE(first->depth, second->depth)
                                         : COMPARE(first->end_ns, second->end_ns);
}

/* A zone that was open while a frame was overdue is recorded as far as it had come, and again when it ends. */
static bool is_superseded(const span_array *spans, const struct span *span) {
    const struct span *next = span + 1;
    return next < spans->items + spans->count && next->start_ns == span->start_ns && next->depth == span->depth &&
           next->name == span->name;
}

/* The reader pairs each end with the last begin, and takes no notice if they cross. So a span is cut to its parent. */
static void write_spans(struct writer *writer, uint64_t key, span_array *spans, const char *category,
                        const char *suffix) {
    if (!spans->count)
        return;
    uint64_t track =
        child_track(writer->packets, track_of(writer, key), key, TRACK_OF_SLICES, name_of(writer, key), suffix);
    span_array open = {0};
    ARRAY_SORT(*spans, outermost_first);
    ARRAY_EACH (span, *spans) {
        if (is_superseded(spans, span) || span->end_ns < writer->range.start_ns ||
            span->start_ns > writer->range.end_ns)
            continue;
        span->start_ns = max_ns(span->start_ns, writer->range.start_ns);
        span->end_ns = min_ns(span->end_ns, writer->range.end_ns);
        while (open.count && ARRAY_LAST(open).end_ns <= span->start_ns &&
               (ARRAY_LAST(open).end_ns < span->end_ns || ARRAY_LAST(open).depth >= span->depth))
            packets_end_slice(writer->packets, track, open.items[--open.count].end_ns);
        span->end_ns = open.count ? min_ns(span->end_ns, ARRAY_LAST(open).end_ns) : span->end_ns;
        ARRAY_PUSH(open, *span);
        event_open(writer->packets, track, SLICE_BEGIN, span->start_ns, category, span->name);
        event_close(writer->packets);
    }
    while (open.count)
        packets_end_slice(writer->packets, track, open.items[--open.count].end_ns);
    ARRAY_FREE(open);
}

static void write_samples(struct writer *writer, const struct thread_events *line) {
    uint64_t key = thread_key(writer->process->id, line->serial);
    if (!tid_of(writer, key) || !line->by_type[EVENT_SAMPLE].count)
        return;
    track_of(writer, key);
    ARRAY_EACH (sample, line->by_type[EVENT_SAMPLE])
        if (!sample->wait && sample->stack && time_range_holds(writer->range, sample->end_ns, sample->end_ns))
            packets_sample(writer->packets, writer->timeline->pid, line->tid, sample->end_ns, sample->stack);
}

static void write_process(struct writer *writer, const struct gathered_threads *threads) {
    struct process *process = writer->process;
    writer->timeline = timelines_find(writer->timelines, process->id);
    for (size_t index = 0; writer->timeline && index < threads->kept.count; index++)
        write_states(writer, threads->kept.items[index]);
    MAP_EACH (entry, process->threads) {
        struct thread *thread = map_entry_pointer(entry);
        if (thread->is_open)
            write_state(writer, thread_key(process->id, (uint32_t)entry->key), &thread->open);
        write_spans(writer, thread_key(process->id, (uint32_t)entry->key), &thread->zones, "zone", " zones");
        write_spans(writer, thread_key(process->id, (uint32_t)entry->key), &thread->pauses, "pause", " pauses");
    }
    if (!writer->timeline)
        return;
    MAP_EACH (entry, writer->timeline->threads)
        write_samples(writer, map_entry_pointer(entry));
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const struct time_range *)a)->start_ns, ((const struct time_range *)b)->start_ns);
}

static int by_id(const void *a, const void *b) {
    return COMPARE((*(struct process *const *)a)->id, (*(struct process *const *)b)->id);
}

static void join_kept(struct gathered_threads *threads) {
    size_t count = 0;
    ARRAY_SORT(threads->kept, by_start);
    ARRAY_EACH (kept, threads->kept) {
        struct time_range *last = count ? &threads->kept.items[count - 1] : NULL;
        if (last && kept->start_ns <= last->end_ns)
            last->end_ns = max_ns(last->end_ns, kept->end_ns);
        else
            threads->kept.items[count++] = *kept;
    }
    threads->kept.count = count;
}

void threads_write(struct gathered_threads *threads, struct packets *packets, struct time_range range) {
    struct writer writer = {&threads->timelines, .packets = packets, .range = range};
    timelines_sort(&threads->timelines);
    ARRAY(struct process *) processes = {0};
    MAP_EACH (entry, threads->processes)
        ARRAY_PUSH(processes, map_entry_pointer(entry));
    ARRAY_SORT(processes, by_id);
    join_kept(threads);
    /* A track keeps the name that it was first given, and after an exec the last one says most. */
    for (size_t index = processes.count; index--;) {
        const struct timeline *timeline = timelines_find(writer.timelines, processes.items[index]->id);
        for (struct map_entry *entry = NULL; timeline && (entry = map_next(&timeline->threads, entry));)
            if (tid_of(&writer, thread_key(timeline->id, (uint32_t)entry->key)))
                track_of(&writer, thread_key(timeline->id, (uint32_t)entry->key));
    }
    ARRAY_EACH (process, processes) {
        writer.process = *process;
        write_process(&writer, threads);
    }
    ARRAY_FREE(processes);
    map_free(&writer.written_until);
}

void threads_free(struct gathered_threads *threads) {
    MAP_EACH (entry, threads->processes) {
        struct process *process = map_entry_pointer(entry);
        MAP_EACH (inner, process->threads)
            free_thread(map_entry_pointer(inner));
        map_free(&process->threads);
        free(process);
    }
    map_free(&threads->processes);
    timelines_free(&threads->timelines);
    ARRAY_FREE(threads->kept);
}
