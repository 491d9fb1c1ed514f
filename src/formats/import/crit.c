#include "formats/import/crit.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "model/declared.h"

#define MAGIC "CRIT"

enum { MAGIC_BYTES = 4, HEADER_BYTES = 12, THREAD_BYTES = 16, EVENT_BYTES = 32 };
enum { FLAG_MAIN = 1, FLAG_PRESENTER = 2 };
enum { ENTERS, WAKES }; /* any other kind is a present */
enum { HOST = 0, PROCESS = 1, STREAM = 1 };

/* Readers of JSON keep whole numbers exact up to here. */
static const uint64_t MOST_FRAME_NUMBER = UINT64_C(1) << 53;

struct crit_thread {
    struct thread_entry entry;
    struct declared_thread declared;
};

struct crit_event {
    int64_t time_ns;
    uint32_t number; /* its place in the file, from 1 */
    uint32_t thread, waker;
    uint16_t kind, state;
};

struct crit {
    struct source *source;
    struct catalog *catalog;
    struct error *error;
    uint32_t thread_count, event_count; /* as the header says */
    ARRAY(struct crit_thread) threads;
    struct map serials; /* by handle */
    ARRAY(struct crit_event) events;
    ARRAY(uint64_t) frame_numbers; /* of each present; only if they rise throughout */
    bool is_unnumbered;
    int64_t last_present_ns;
    bool unsorted;
};

static uint64_t little_endian(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static uint32_t u32_at(const uint8_t *bytes) {
    return (uint32_t)little_endian(bytes, sizeof(uint32_t));
}

/* A table whose first column is named CRITICAL or the like has text where a thread count has a zero byte. */
bool is_crit(struct source *source) {
    size_t ready = source_fill(source, HEADER_BYTES);
    if (ready < MAGIC_BYTES || memcmp(source_bytes(source), MAGIC, MAGIC_BYTES) != 0)
        return false;
    for (size_t index = MAGIC_BYTES; index < HEADER_BYTES; index++) {
        if (index == ready)
            return true;
        uint8_t byte = source_bytes(source)[index];
        if (byte > '~' || (byte < ' ' && byte != '\t' && byte != '\r' && byte != '\n'))
            return true;
    }
    return false;
}

/* The next record, valid until the one after. Null, with the error set, if the file ends first. */
static const uint8_t *take(struct crit *crit, size_t size, const char *noun, uint32_t number, uint32_t count) {
    if (source_fill(crit->source, size) < size) {
        if (source_check(crit->source, crit->error))
            fail(crit->error, "%s is truncated: it ends at %s %" PRIu32 " of %" PRIu32, crit->source->name, noun,
                 number, count);
        return NULL;
    }
    const uint8_t *bytes = source_bytes(crit->source);
    source_skip(crit->source, size);
    return bytes;
}

static bool read_header(struct crit *crit) {
    const char *name = crit->source->name;
    if (source_fill(crit->source, HEADER_BYTES) < HEADER_BYTES)
        return source_check(crit->source, crit->error) &&
               fail(crit->error, "%s is truncated: it ends inside its CRIT header", name);
    crit->thread_count = u32_at(source_bytes(crit->source) + 4);
    crit->event_count = u32_at(source_bytes(crit->source) + 8);
    source_skip(crit->source, HEADER_BYTES);
    if (crit->thread_count > CRIT_MAX_THREADS || crit->event_count > CRIT_MAX_EVENTS)
        return fail(crit->error, "%s claims %" PRIu32 " threads and %" PRIu32 " events; the limits are %d and %d", name,
                    crit->thread_count, crit->event_count, CRIT_MAX_THREADS, CRIT_MAX_EVENTS);
    return true;
}

/* Null for the host. */
static struct crit_thread *thread_at(const struct crit *crit, uint32_t handle) {
    uint64_t serial = map_get(&crit->serials, handle);
    return serial ? &crit->threads.items[serial & ~DECLARED_SERIAL] : NULL;
}

/* A runtime may list only the threads that were alive when it wrote the file, so an event can bring a new one. */
static bool note_thread(struct crit *crit, uint32_t handle) {
    if (handle == HOST || map_get(&crit->serials, handle))
        return true;
    if (crit->threads.count == CRIT_MAX_THREADS)
        return fail(crit->error, "%s has more than %d threads", crit->source->name, CRIT_MAX_THREADS);
    char name[16];
    snprintf(name, sizeof name, "%#" PRIx32, handle);
    uint32_t serial = DECLARED_SERIAL | (uint32_t)crit->threads.count;
    ARRAY_PUSH(crit->threads,
               (struct crit_thread){{PROCESS, serial, handle, .name = catalog_string(crit->catalog, name)},
                                    {.process = PROCESS, .serial = serial}});
    map_put(&crit->serials, handle, serial);
    return true;
}

/* A handle that is listed twice was reused. No event tells its owners apart, so they are one thread. */
static bool read_thread(struct crit *crit, uint32_t number) {
    const uint8_t *bytes = take(crit, THREAD_BYTES, "thread", number, crit->thread_count);
    if (!bytes || !note_thread(crit, u32_at(bytes)))
        return false;
    struct crit_thread *thread = thread_at(crit, u32_at(bytes));
    if (!thread)
        return fail(crit->error, "%s is inconsistent: thread %" PRIu32 " has the handle 0, which means the host",
                    crit->source->name, number);
    uint32_t flags = u32_at(bytes + 8);
    thread->entry.priority = (struct priority){PRIORITY_OWN, (int32_t)u32_at(bytes + 4)};
    thread->entry.roles |= (flags & FLAG_MAIN ? ROLE_MAIN : 0) | (flags & FLAG_PRESENTER ? ROLE_PRESENTER : 0);
    return true;
}

static void note_frame_number(struct crit *crit, uint64_t number) {
    crit->is_unnumbered |=
        number > MOST_FRAME_NUMBER || (crit->frame_numbers.count && number <= ARRAY_LAST(crit->frame_numbers));
    if (crit->is_unnumbered)
        crit->frame_numbers.count = 0;
    else
        ARRAY_PUSH(crit->frame_numbers, number);
}

static bool read_event(struct crit *crit, uint32_t number) {
    const uint8_t *bytes = take(crit, EVENT_BYTES, "event", number, crit->event_count);
    if (!bytes)
        return false;
    uint64_t time_ns = little_endian(bytes, sizeof time_ns);
    if (time_ns > (uint64_t)TIME_MAX)
        return fail(crit->error, "%s is inconsistent: the time of event %" PRIu32 ", %" PRIu64 " ns, is over 73 years",
                    crit->source->name, number, time_ns);
    struct crit_event event = {.time_ns = (int64_t)time_ns,
                               .number = number,
                               .thread = u32_at(bytes + 16),
                               .waker = u32_at(bytes + 20),
                               .kind = (uint16_t)little_endian(bytes + 24, sizeof event.kind),
                               .state = (uint16_t)little_endian(bytes + 26, sizeof event.state)};
    if (event.kind > WAKES) {
        if (event.time_ns < crit->last_present_ns)
            return fail(crit->error,
                        "%s is inconsistent: event %" PRIu32 " presents earlier than the present before it",
                        crit->source->name, number);
        crit->last_present_ns = event.time_ns;
        note_frame_number(crit, little_endian(bytes + 8, sizeof(uint64_t)));
    }
    crit->unsorted |= crit->events.count && event.time_ns < ARRAY_LAST(crit->events).time_ns;
    ARRAY_PUSH(crit->events, event);
    return note_thread(crit, event.thread) && (event.kind != WAKES || note_thread(crit, event.waker));
}

static int by_time(const void *a, const void *b) {
    const struct crit_event *first = a;
    const struct crit_event *second = b;
    return first->time_ns != second->time_ns ? COMPARE(first->time_ns, second->time_ns)
                                             : COMPARE(first->number, second->number);
}

static bool read_all(struct crit *crit) {
    if (!read_header(crit))
        return false;
    for (uint32_t number = 1; number <= crit->thread_count; number++)
        if (!read_thread(crit, number))
            return false;
    for (uint32_t number = 1; number <= crit->event_count; number++)
        if (!read_event(crit, number))
            return false;
    if (source_fill(crit->source, 1))
        return fail(crit->error, "%s is inconsistent: it goes on after the %" PRIu32 " events that its header counts",
                    crit->source->name, crit->event_count);
    /* Threads that read the clock and then take a place in a shared buffer may do so in either order. */
    if (crit->unsorted)
        ARRAY_SORT(crit->events, by_time);
    return source_check(crit->source, crit->error);
}

/* `index` counts the presents, which sorting has left in the file's order. */
static void play_present(const struct crit *crit, const struct span_writer *writer, const struct crit_event *event,
                         size_t index) {
    struct crit_thread *thread = thread_at(crit, event->thread);
    if (thread)
        declared_flush(writer, &thread->declared, event->time_ns);
    struct present present = {event->time_ns, .hold = 1, .thread = thread ? thread->entry.serial : 0,
                              .own_number = index < crit->frame_numbers.count ? crit->frame_numbers.items[index] : 0,
                              .moving = true};
    writer->on_entry(writer->context,
                     &(struct entry){ENTRY_PRESENT, event->time_ns, .present = {STREAM, .present = present}});
}

static void play_change(const struct crit *crit, const struct span_writer *writer, const struct crit_event *event) {
    struct crit_thread *thread = thread_at(crit, event->thread);
    if (thread && event->kind == WAKES) {
        struct crit_thread *waker = thread_at(crit, event->waker);
        declared_wake(writer, &thread->declared, event->time_ns, waker ? &waker->declared : NULL);
    } else if (thread) {
        declared_enter(writer, &thread->declared, event->time_ns, numbered_state(crit->catalog, event->state), 0);
    }
}

static void play(const struct crit *crit, entry_callback *on_entry, void *context) {
    int64_t start_ns = crit->events.count ? crit->events.items[0].time_ns : 0;
    int64_t end_ns = crit->events.count ? ARRAY_LAST(crit->events).time_ns : 0;
    const char *name = catalog_string(crit->catalog, base_name(crit->source->name));
    on_entry(context, &(struct entry){ENTRY_RUN, start_ns, .run = {.command = name, .version = ""}});
    on_entry(context, &(struct entry){ENTRY_PROCESS, start_ns, .process = {PROCESS, .name = name}});
    on_entry(context, &(struct entry){ENTRY_STREAM, start_ns, .stream = {STREAM, PROCESS, JD_SOURCES, .name = name}});
    on_entry(context, &(struct entry){ENTRY_KEPT, end_ns, .kept_from_ns = start_ns});
    ARRAY_EACH (thread, crit->threads)
        on_entry(context, &(struct entry){ENTRY_THREAD, start_ns, .thread = thread->entry});
    struct span_writer writer = {on_entry, .context = context};
    size_t presents = 0;
    ARRAY_EACH (event, crit->events) {
        if (event->kind > WAKES)
            play_present(crit, &writer, event, presents++);
        else
            play_change(crit, &writer, event);
    }
    on_entry(context, &(struct entry){ENTRY_END, end_ns, .end = {.processes = 1}});
}

bool read_crit(struct source *source, struct catalog *catalog, entry_callback *on_entry, void *context,
               struct error *error) {
    struct crit crit = {source, catalog, .error = error};
    bool was_read = read_all(&crit);
    if (was_read)
        play(&crit, on_entry, context);
    ARRAY_FREE(crit.threads);
    ARRAY_FREE(crit.events);
    ARRAY_FREE(crit.frame_numbers);
    map_free(&crit.serials);
    return was_read;
}
