#include "record/keep/roster.h"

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

static void introduce(struct scribe *scribe, struct member *member) {
    if (member && member->written_in != scribe->segment + 1) {
        member->written_in = scribe->segment + 1;
        scribe_write(scribe, &member->entry, member->routine);
    }
}

void roster_introduce(struct roster *roster, struct scribe *scribe, uint32_t image, uint32_t serial) {
    introduce(scribe, map_get_pointer(&roster->images, image));
    introduce(scribe, map_get_pointer(&roster->threads, thread_key(image, serial)));
}

static struct member *member_for(struct map *members, uint64_t key) {
    struct member *member = map_get_pointer(members, key);
    if (!member) {
        member = allocate(sizeof *member);
        map_put_pointer(members, key, member);
    }
    return member;
}

static void dismiss(struct map *members, uint64_t key, struct scribe *scribe, const struct entry *end) {
    struct member *member = map_get_pointer(members, key);
    if (!member)
        return;
    if (member->written_in)
        scribe_write(scribe, end, NULL);
    map_put(members, key, 0);
    free(member->routine);
    free(member);
}

static void update_thread(struct roster *roster, struct scribe *scribe, const struct item *item) {
    const struct thread_entry *thread = &item->entry.thread;
    struct member *member = member_for(&roster->threads, thread_key(thread->image, thread->serial));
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
    if (member->written_in == scribe->segment + 1)
        scribe_write(scribe, &member->entry, member->routine);
}

static void update_priority(struct roster *roster, struct scribe *scribe, const struct thread_entry *thread) {
    struct member *member = map_get_pointer(&roster->threads, thread_key(thread->image, thread->serial));
    if (!member)
        return;
    member->entry.thread.priority = thread->priority;
    if (member->written_in == scribe->segment + 1)
        scribe_write(scribe, &member->entry, member->routine);
}

static void end_threads_of(struct roster *roster, uint32_t image, int64_t time_ns) {
    MAP_EACH (entry, roster->threads)
        if (entry->key >> 32 == image)
            ARRAY_PUSH(roster->ended,
                       (struct entry){ENTRY_THREAD_END, time_ns, .thread = {image, (uint32_t)entry->key, .tid = 0}});
}

void roster_update(struct roster *roster, struct scribe *scribe, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_IMAGE) {
        member_for(&roster->images, entry->image.id)->entry = *entry;
    } else if (entry->type == ENTRY_THREAD && !entry->thread.name) {
        update_priority(roster, scribe, &entry->thread);
    } else if (entry->type == ENTRY_THREAD) {
        /* Starting afresh loses the names of older threads, which is better than growing without end. */
        if (roster->threads.count == MAX_THREADS) {
            end_threads_of(roster, entry->thread.image, entry->time_ns);
            roster_sweep(roster, scribe);
        }
        if (roster->threads.count < MAX_THREADS)
            update_thread(roster, scribe, item);
    } else {
        if (entry->type == ENTRY_IMAGE_END)
            end_threads_of(roster, entry->image.id, entry->time_ns);
        ARRAY_PUSH(roster->ended, *entry);
    }
}

void roster_sweep(struct roster *roster, struct scribe *scribe) {
    ARRAY_EACH (end, roster->ended) {
        if (end->type == ENTRY_IMAGE_END)
            dismiss(&roster->images, end->image.id, scribe, end);
        else
            dismiss(&roster->threads, thread_key(end->thread.image, end->thread.serial), scribe, end);
    }
    roster->ended.count = 0;
}

static void free_members(struct map *members) {
    MAP_EACH (entry, *members) {
        struct member *member = map_entry_pointer(entry);
        free(member->routine);
        free(member);
    }
    map_free(members);
}

void roster_free(struct roster *roster) {
    free_members(&roster->images);
    free_members(&roster->threads);
    ARRAY_FREE(roster->ended);
}
