#include "recorder/retain/time_accounting.h"

#include "base/memory.h"
#include "base/units.h"

/* Each profiled thread takes room in every slice in which it is busy. */
enum { MAX_PROFILED_THREADS = 256, MAX_NAMESAKES = 8, MAX_THREADS = 1 << 13, LONGEST_NAME = 63 };

struct live_process {
    uint32_t pid;
    const char *name; /* the collector's */
    bool is_apart;    /* from an earlier process of the same name */
};

struct live_thread {
    struct thread_account account; /* with no profiled thread until it needs one, since most threads are soon renamed */
    uint32_t serial, tid;
    int64_t named_ns;
    char name[LONGEST_NAME + 1];
    const struct raw_stack *routine;
};

static uint64_t key_of(const struct profiled_thread *profiled_thread) {
    const struct code_address *start =
        profiled_thread->routine ? profiled_thread->routine->frames : &(struct code_address){0};
    uint64_t names = hash_mix(hash_string(profiled_thread->process), hash_string(profiled_thread->thread));
    return hash_mix(hash_mix(hash_mix(names, (uintptr_t)start->binary), start->address),
                    (uint64_t)profiled_thread->pid << 1 | profiled_thread->is_main);
}

static const struct profiled_thread *profiled_thread_for(struct time_accounting *accounting,
                                                         struct profiled_thread wanted) {
    if (accounting->profiled_threads.count >= MAX_PROFILED_THREADS &&
        !map_get(&accounting->profiled_threads, key_of(&wanted)))
        wanted = (struct profiled_thread){.process = "", .thread = "(other threads)"};
    struct profiled_thread *profiled_thread = map_get_pointer(&accounting->profiled_threads, key_of(&wanted));
    if (!profiled_thread) {
        profiled_thread = allocate(sizeof *profiled_thread);
        *profiled_thread = (struct profiled_thread){(uint32_t)accounting->profiled_threads.count,
                                                    catalog_string(&accounting->names, wanted.process),
                                                    catalog_string(&accounting->names, wanted.thread),
                                                    stack_pool_hold(accounting->pool, wanted.routine),
                                                    wanted.is_main,
                                                    wanted.pid,
                                                    .first_thread = wanted.first_thread};
        map_put_pointer(&accounting->profiled_threads, key_of(&wanted), profiled_thread);
    }
    profiled_thread->several_threads |= profiled_thread->first_thread != wanted.first_thread;
    return profiled_thread;
}

static void close_account(struct time_accounting *accounting, uint64_t key) {
    struct live_thread *live = map_get_pointer(&accounting->threads, key);
    if (!live)
        return;
    thread_account_close(&live->account);
    stack_pool_release(accounting->pool, live->routine);
    map_put(&accounting->threads, key, 0);
    free(live);
}

/* An `process` of 0 means all. */
static void close_accounts(struct time_accounting *accounting, uint32_t process) {
    ARRAY(uint64_t) keys = {0};
    MAP_EACH (entry, accounting->threads)
        if (!process || process_of(entry->key) == process)
            ARRAY_PUSH(keys, entry->key);
    ARRAY_EACH (key, keys)
        close_account(accounting, *key);
    ARRAY_FREE(keys);
}

static struct live_thread *live_thread_for(struct time_accounting *accounting, uint32_t process, uint32_t serial) {
    struct live_thread *live = map_get_pointer(&accounting->threads, thread_key(process, serial));
    if (live)
        return live;
    /* Only if the records of threads' ends were lost. Starting afresh costs the names of the live ones. */
    if (accounting->threads.count == MAX_THREADS)
        close_accounts(accounting, 0);
    live = allocate(sizeof *live);
    live->account =
        (struct thread_account){.process = process, accounting->pool, accounting->on_sample, accounting->context};
    live->serial = serial;
    strcpy(live->name, "(unknown thread)");
    map_put_pointer(&accounting->threads, thread_key(process, serial), live);
    return live;
}

static void find_profiled_thread(struct time_accounting *accounting, struct live_thread *live) {
    const struct live_process *owner = map_get_pointer(&accounting->processes, live->account.process);
    bool is_main = owner && owner->pid == live->tid;
    live->account.thread = profiled_thread_for(
        accounting, (struct profiled_thread){0, owner ? owner->name : "", live->name, is_main ? NULL : live->routine,
                                             is_main, owner && owner->is_apart ? owner->pid : 0,
                                             .first_thread = thread_key(live->account.process, live->serial)});
}

static void name_thread(struct time_accounting *accounting, const struct item *item) {
    const struct thread_entry *thread = &item->entry.thread;
    struct live_thread *live = live_thread_for(accounting, thread->process, thread->serial);
    /* A Windows thread's own start function comes after Wine's. */
    if (item->stack) {
        const struct raw_stack *earlier = live->routine;
        live->routine = stack_pool_hold(accounting->pool, item->stack);
        stack_pool_release(accounting->pool, earlier);
    }
    /* One thread may name another, so the records can come in either order. */
    if (item->entry.time_ns >= live->named_ns) {
        live->named_ns = item->entry.time_ns;
        live->tid = thread->tid;
        strncpy(live->name, thread->name, LONGEST_NAME);
    }
    if (live->account.thread)
        find_profiled_thread(accounting, live);
}

/* Processes of one name that run side by side, as after a fork, would otherwise seem to spend the same time twice. */
static bool keep_apart(struct time_accounting *accounting, const struct process_entry *process) {
    uint64_t name = hash_string(process->name);
    uint64_t count = map_get(&accounting->namesakes, name);
    MAP_EACH (entry, accounting->processes) {
        const struct live_process *other = map_entry_pointer(entry);
        if (other->is_apart || other->pid == process->pid || strcmp(other->name, process->name) ||
            count == MAX_NAMESAKES || accounting->namesakes.count == MAX_PROFILED_THREADS)
            continue;
        map_put(&accounting->namesakes, name, count + 1);
        return true;
    }
    return false;
}

static void take_item(struct time_accounting *accounting, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_THREAD && entry->thread.name) {
        name_thread(accounting, item);
    } else if (entry->type == ENTRY_THREAD_END || entry->type == ENTRY_PROCESS_END) {
        ARRAY_PUSH(accounting->ended, *entry);
    } else if (entry->type == ENTRY_PROCESS) {
        struct live_process *owner = map_get_pointer(&accounting->processes, entry->process.id); /* if it is renamed */
        owner = owner ? owner : allocate(sizeof *owner);
        *owner =
            (struct live_process){entry->process.pid, entry->process.name, keep_apart(accounting, &entry->process)};
        map_put_pointer(&accounting->processes, entry->process.id, owner);
    }
}

static void take_end(struct time_accounting *accounting, const struct entry *end) {
    if (end->type == ENTRY_THREAD_END) {
        close_account(accounting, thread_key(end->thread.process, end->thread.serial));
        return;
    }
    close_accounts(accounting, end->process.id);
    free(map_get_pointer(&accounting->processes, end->process.id));
    map_put(&accounting->processes, end->process.id, 0);
}

void time_accounting_add(struct time_accounting *accounting, const struct batch *batch) {
    size_t ended_earlier = accounting->ended.count;
    ARRAY_EACH (item, batch->items)
        take_item(accounting, item);
    ARRAY_EACH (item, batch->items) {
        const struct event *event = &item->entry.event;
        if (item->entry.type != ENTRY_EVENT || !thread_account_wants(event))
            continue;
        struct live_thread *live = live_thread_for(accounting, event->process, event->thread);
        if (!live->account.thread)
            find_profiled_thread(accounting, live);
        thread_account_add(&live->account, event, item->stack);
    }
    MAP_EACH (entry, accounting->threads)
        thread_account_advance(&((struct live_thread *)map_entry_pointer(entry))->account, batch->time_ns);
    for (size_t index = 0; index < ended_earlier; index++)
        take_end(accounting, &accounting->ended.items[index]);
    ARRAY_REMOVE(accounting->ended, 0, ended_earlier);
}

const struct profiled_thread *time_accounting_thread(struct time_accounting *accounting, uint32_t process,
                                                     uint32_t serial) {
    struct live_thread *live = map_get_pointer(&accounting->threads, thread_key(process, serial));
    if (live && !live->account.thread)
        find_profiled_thread(accounting, live);
    return live ? live->account.thread : NULL;
}

void time_accounting_finish(struct time_accounting *accounting) {
    close_accounts(accounting, 0);
}

void time_accounting_free(struct time_accounting *accounting) {
    time_accounting_finish(accounting);
    MAP_EACH (entry, accounting->processes)
        free(map_entry_pointer(entry));
    MAP_EACH (entry, accounting->profiled_threads)
        free(map_entry_pointer(entry));
    map_free(&accounting->processes);
    map_free(&accounting->threads);
    map_free(&accounting->profiled_threads);
    map_free(&accounting->namesakes);
    catalog_free(&accounting->names);
    ARRAY_FREE(accounting->ended);
}
