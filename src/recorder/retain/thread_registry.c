#include "recorder/retain/thread_registry.h"

#include "base/memory.h"

/* More than can be alive: reached only if the records of threads' ends were lost. */
enum { MAX_THREADS = 1 << 15 };
enum { LONGEST_NAME = 63 };

struct member {
    struct entry entry;
    uint32_t written_in; /* 1 + the last segment that names it */
    char name[LONGEST_NAME + 1];
    struct raw_stack *routine;
};

static void introduce(struct chunk_writer *chunk_writer, struct member *member) {
    if (member && member->written_in != chunk_writer->segment + 1) {
        member->written_in = chunk_writer->segment + 1;
        chunk_writer_write(chunk_writer, &member->entry, member->routine);
    }
}

void thread_registry_introduce(struct thread_registry *thread_registry, struct chunk_writer *chunk_writer,
                               uint32_t process, uint32_t serial) {
    introduce(chunk_writer, map_get_pointer(&thread_registry->processes, process));
    introduce(chunk_writer, map_get_pointer(&thread_registry->threads, thread_key(process, serial)));
}

static struct member *member_for(struct map *members, uint64_t key) {
    struct member *member = map_get_pointer(members, key);
    if (!member) {
        member = allocate(sizeof *member);
        map_put_pointer(members, key, member);
    }
    return member;
}

static void dismiss(struct map *members, uint64_t key, struct chunk_writer *chunk_writer, const struct entry *end) {
    struct member *member = map_get_pointer(members, key);
    if (!member)
        return;
    if (member->written_in)
        chunk_writer_write(chunk_writer, end, NULL);
    map_put(members, key, 0);
    free(member->routine);
    free(member);
}

static void update_thread(struct thread_registry *thread_registry, struct chunk_writer *chunk_writer,
                          const struct item *item) {
    const struct thread_entry *thread = &item->entry.thread;
    struct member *member = member_for(&thread_registry->threads, thread_key(thread->process, thread->serial));
    if (item->stack) {
        size_t size = raw_stack_size(item->stack->depth);
        member->routine = memcpy(reallocate(member->routine, 1, size), item->stack, size);
    }
    /* One thread may name another, so the records can come in either order. */
    if (item->entry.time_ns < member->entry.time_ns)
        return;
    struct priority priority = thread->priority.scale ? thread->priority : member->entry.thread.priority;
    member->entry = item->entry;
    member->entry.thread.priority = priority;
    member->entry.thread.name = strncpy(member->name, thread->name, LONGEST_NAME);
    if (member->written_in == chunk_writer->segment + 1)
        chunk_writer_write(chunk_writer, &member->entry, member->routine);
}

static void update_priority(struct thread_registry *thread_registry, struct chunk_writer *chunk_writer,
                            const struct thread_entry *thread) {
    struct member *member = map_get_pointer(&thread_registry->threads, thread_key(thread->process, thread->serial));
    if (!member)
        return;
    member->entry.thread.priority = thread->priority;
    if (member->written_in == chunk_writer->segment + 1)
        chunk_writer_write(chunk_writer, &member->entry, member->routine);
}

static void end_threads_of(struct thread_registry *thread_registry, uint32_t process, int64_t time_ns) {
    MAP_EACH (entry, thread_registry->threads)
        if (entry->key >> 32 == process)
            ARRAY_PUSH(thread_registry->ended,
                       (struct entry){ENTRY_THREAD_END, time_ns, .thread = {process, (uint32_t)entry->key, .tid = 0}});
}

void thread_registry_update(struct thread_registry *thread_registry, struct chunk_writer *chunk_writer,
                            const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_PROCESS) {
        member_for(&thread_registry->processes, entry->process.id)->entry = *entry;
    } else if (entry->type == ENTRY_THREAD && !entry->thread.name) {
        update_priority(thread_registry, chunk_writer, &entry->thread);
    } else if (entry->type == ENTRY_THREAD) {
        /* Starting afresh loses the names of older threads, which is better than growing without end. */
        if (thread_registry->threads.count == MAX_THREADS) {
            end_threads_of(thread_registry, entry->thread.process, entry->time_ns);
            thread_registry_sweep(thread_registry, chunk_writer);
        }
        if (thread_registry->threads.count < MAX_THREADS)
            update_thread(thread_registry, chunk_writer, item);
    } else {
        if (entry->type == ENTRY_PROCESS_END)
            end_threads_of(thread_registry, entry->process.id, entry->time_ns);
        ARRAY_PUSH(thread_registry->ended, *entry);
    }
}

void thread_registry_sweep(struct thread_registry *thread_registry, struct chunk_writer *chunk_writer) {
    ARRAY_EACH (end, thread_registry->ended) {
        if (end->type == ENTRY_PROCESS_END)
            dismiss(&thread_registry->processes, end->process.id, chunk_writer, end);
        else
            dismiss(&thread_registry->threads, thread_key(end->thread.process, end->thread.serial), chunk_writer, end);
    }
    thread_registry->ended.count = 0;
}

static void free_members(struct map *members) {
    MAP_EACH (entry, *members) {
        struct member *member = map_entry_pointer(entry);
        free(member->routine);
        free(member);
    }
    map_free(members);
}

void thread_registry_free(struct thread_registry *thread_registry) {
    free_members(&thread_registry->processes);
    free_members(&thread_registry->threads);
    ARRAY_FREE(thread_registry->ended);
}
