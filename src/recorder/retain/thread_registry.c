#include "recorder/retain/thread_registry.h"

#include <stdio.h>

#include "base/memory.h"

/* More than can be alive: reached only if the records of threads' ends were lost. */
enum { MAX_THREADS = 1 << 15 };
enum { LONGEST_NAME = 63, MAX_NAMES = 4096 };

struct registration {
    struct entry entry;
    uint32_t written_in; /* 1 + the last segment that names it */
    char name[LONGEST_NAME + 1];
    struct raw_stack *routine;
    uint32_t main_thread; /* of a process: the serial number of the thread whose name it goes by */
};

static void describe(struct chunk_writer *writer, struct registration *registration) {
    if (registration && registration->written_in != writer->segment + 1) {
        registration->written_in = writer->segment + 1;
        chunk_writer_write(writer, &registration->entry, registration->routine);
    }
}

void thread_registry_describe(struct thread_registry *registry, struct chunk_writer *writer, uint32_t process,
                              uint32_t serial) {
    struct registration *owner = map_get_pointer(&registry->processes, process);
    describe(writer, owner);
    if (owner)
        describe(writer, map_get_pointer(&registry->threads, thread_key(process, owner->main_thread)));
    describe(writer, map_get_pointer(&registry->threads, thread_key(process, serial)));
}

static struct registration *registration_for(struct map *registrations, uint64_t key) {
    struct registration *registration = map_get_pointer(registrations, key);
    if (!registration) {
        registration = allocate(sizeof *registration);
        map_put_pointer(registrations, key, registration);
    }
    return registration;
}

static void unregister(struct map *registrations, uint64_t key, struct chunk_writer *writer, const struct entry *end) {
    struct registration *registration = map_get_pointer(registrations, key);
    if (!registration)
        return;
    if (registration->written_in)
        chunk_writer_write(writer, end, NULL);
    map_put(registrations, key, 0);
    free(registration->routine);
    free(registration);
}

static bool admit_name(struct thread_registry *registry, const char *name, size_t most) {
    if (registry->names.count < most)
        map_put(&registry->names, hash_string(name), 1);
    return map_get(&registry->names, hash_string(name));
}

/* A program that numbers its short threads would fill every reader's table of names, which functions need too. So past
 * a limit, each number in a new name becomes "#". */
static void limit_names(struct thread_registry *registry, char name[LONGEST_NAME + 1]) {
    if (admit_name(registry, name, MAX_NAMES))
        return;
    char *to = name;
    for (const char *from = name; *from; to++) {
        size_t digits = strspn(from, "0123456789");
        *to = (char)(digits ? '#' : *from);
        from += digits ? digits : 1;
    }
    *to = '\0';
    if (!admit_name(registry, name, 2 * MAX_NAMES))
        snprintf(name, LONGEST_NAME + 1, "(other threads)");
}

static void update_thread(struct thread_registry *registry, struct chunk_writer *writer, const struct item *item) {
    const struct thread_entry *thread = &item->entry.thread;
    struct registration *registration =
        registration_for(&registry->threads, thread_key(thread->process, thread->serial));
    struct registration *owner = map_get_pointer(&registry->processes, thread->process);
    if (owner && owner->entry.process.pid == thread->tid && !owner->main_thread)
        owner->main_thread = thread->serial;
    if (item->stack) {
        size_t size = raw_stack_size(item->stack->depth);
        registration->routine = memcpy(reallocate(registration->routine, 1, size), item->stack, size);
    }
    /* One thread may name another, so the records can come in either order. */
    if (item->entry.time_ns < registration->entry.time_ns)
        return;
    struct priority priority = thread->priority.scale ? thread->priority : registration->entry.thread.priority;
    registration->entry = item->entry;
    registration->entry.thread.priority = priority;
    registration->entry.thread.name = strncpy(registration->name, thread->name, LONGEST_NAME);
    limit_names(registry, registration->name);
    if (registration->written_in == writer->segment + 1)
        chunk_writer_write(writer, &registration->entry, registration->routine);
}

static void update_priority(struct thread_registry *registry, struct chunk_writer *writer,
                            const struct thread_entry *thread) {
    struct registration *registration =
        map_get_pointer(&registry->threads, thread_key(thread->process, thread->serial));
    if (!registration)
        return;
    registration->entry.thread.priority = thread->priority;
    if (registration->written_in == writer->segment + 1)
        chunk_writer_write(writer, &registration->entry, registration->routine);
}

static void end_threads_of(struct thread_registry *registry, uint32_t process, int64_t time_ns) {
    MAP_EACH (entry, registry->threads)
        if (entry->key >> 32 == process)
            ARRAY_PUSH(registry->ended,
                       (struct entry){ENTRY_THREAD_END, time_ns, .thread = {process, (uint32_t)entry->key, .tid = 0}});
}

void thread_registry_update(struct thread_registry *registry, struct chunk_writer *writer, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_PROCESS) {
        struct registration *registration = registration_for(&registry->processes, entry->process.id);
        registration->entry = *entry;
        if (registration->written_in == writer->segment + 1) /* under its earlier name */
            chunk_writer_write(writer, entry, NULL);
    } else if (entry->type == ENTRY_THREAD && !entry->thread.name) {
        update_priority(registry, writer, &entry->thread);
    } else if (entry->type == ENTRY_THREAD) {
        /* Starting afresh loses the names of older threads, which is better than growing without end. */
        if (registry->threads.count == MAX_THREADS) {
            end_threads_of(registry, entry->thread.process, entry->time_ns);
            thread_registry_sweep(registry, writer);
        }
        if (registry->threads.count < MAX_THREADS)
            update_thread(registry, writer, item);
    } else {
        if (entry->type == ENTRY_PROCESS_END)
            end_threads_of(registry, entry->process.id, entry->time_ns);
        ARRAY_PUSH(registry->ended, *entry);
    }
}

void thread_registry_sweep(struct thread_registry *registry, struct chunk_writer *writer) {
    ARRAY_EACH (end, registry->ended) {
        if (end->type == ENTRY_PROCESS_END)
            unregister(&registry->processes, end->process.id, writer, end);
        else
            unregister(&registry->threads, thread_key(end->thread.process, end->thread.serial), writer, end);
    }
    registry->ended.count = 0;
}

static void free_registrations(struct map *registrations) {
    MAP_EACH (entry, *registrations) {
        struct registration *registration = map_entry_pointer(entry);
        free(registration->routine);
        free(registration);
    }
    map_free(registrations);
}

void thread_registry_free(struct thread_registry *registry) {
    free_registrations(&registry->processes);
    free_registrations(&registry->threads);
    map_free(&registry->names);
    ARRAY_FREE(registry->ended);
}
