#include "record/keep/payroll.h"

#include "base/memory.h"
#include "base/units.h"

/* Each spender takes room in every slice in which it is busy. */
enum { MAX_SPENDERS = 256, MAX_THREADS = 1 << 13, LONGEST_NAME = 63 };

struct employer {
    uint32_t pid;
    const char *name; /* the collector's */
};

struct employee {
    struct timesheet sheet; /* with no spender until it needs one, since most threads are soon renamed */
    uint32_t tid;
    int64_t named_ns;
    char name[LONGEST_NAME + 1];
    const struct raw_stack *routine;
};

static uint64_t key_of(const struct spender *spender) {
    const struct code_address *start = spender->routine ? spender->routine->frames : &(struct code_address){0};
    uint64_t names = hash_mix(hash_string(spender->process), hash_string(spender->thread));
    return hash_mix(hash_mix(hash_mix(names, (uintptr_t)start->binary), start->address), spender->is_main);
}

static const struct spender *spender_for(struct payroll *payroll, struct spender wanted) {
    if (payroll->spenders.count >= MAX_SPENDERS && !map_get(&payroll->spenders, key_of(&wanted)))
        wanted = (struct spender){.process = "", .thread = "(other threads)"};
    struct spender *spender = map_get_pointer(&payroll->spenders, key_of(&wanted));
    if (!spender) {
        spender = allocate(sizeof *spender);
        *spender = (struct spender){(uint32_t)payroll->spenders.count, catalog_string(&payroll->names, wanted.process),
                                    catalog_string(&payroll->names, wanted.thread),
                                    stack_pool_hold(payroll->pool, wanted.routine), wanted.is_main};
        map_put_pointer(&payroll->spenders, key_of(&wanted), spender);
    }
    return spender;
}

static void dismiss(struct payroll *payroll, uint64_t key) {
    struct employee *employee = map_get_pointer(&payroll->threads, key);
    if (!employee)
        return;
    timesheet_close(&employee->sheet);
    stack_pool_release(payroll->pool, employee->routine);
    map_put(&payroll->threads, key, 0);
    free(employee);
}

/* An `image` of 0 means all. */
static void dismiss_all(struct payroll *payroll, uint32_t image) {
    ARRAY(uint64_t) keys = {0};
    MAP_EACH (entry, payroll->threads)
        if (!image || entry->key >> 32 == image)
            ARRAY_PUSH(keys, entry->key);
    ARRAY_EACH (key, keys)
        dismiss(payroll, *key);
    ARRAY_FREE(keys);
}

static struct employee *employee_for(struct payroll *payroll, uint32_t image, uint32_t serial) {
    struct employee *employee = map_get_pointer(&payroll->threads, thread_key(image, serial));
    if (employee)
        return employee;
    /* Only if the records of threads' ends were lost. Starting afresh costs the names of the live ones. */
    if (payroll->threads.count == MAX_THREADS)
        dismiss_all(payroll, 0);
    employee = allocate(sizeof *employee);
    employee->sheet = (struct timesheet){.image = image, payroll->pool, payroll->on_expense, payroll->context};
    strcpy(employee->name, "(unknown thread)");
    map_put_pointer(&payroll->threads, thread_key(image, serial), employee);
    return employee;
}

static void find_spender(struct payroll *payroll, struct employee *employee) {
    const struct employer *employer = map_get_pointer(&payroll->images, employee->sheet.image);
    bool is_main = employer && employer->pid == employee->tid;
    employee->sheet.spender = spender_for(payroll, (struct spender){0, employer ? employer->name : "", employee->name,
                                                                    is_main ? NULL : employee->routine, is_main});
}

static void name_thread(struct payroll *payroll, const struct item *item) {
    const struct thread_entry *thread = &item->entry.thread;
    struct employee *employee = employee_for(payroll, thread->image, thread->serial);
    if (!employee->routine)
        employee->routine = stack_pool_hold(payroll->pool, item->stack);
    /* One thread may name another, so the records can come in either order. */
    if (item->entry.time_ns >= employee->named_ns) {
        employee->named_ns = item->entry.time_ns;
        employee->tid = thread->tid;
        strncpy(employee->name, thread->name, LONGEST_NAME);
    }
    if (employee->sheet.spender)
        find_spender(payroll, employee);
}

static void take_item(struct payroll *payroll, const struct item *item) {
    const struct entry *entry = &item->entry;
    if (entry->type == ENTRY_EVENT && timesheet_wants(&entry->event)) {
        ARRAY_PUSH(payroll->events, item);
    } else if (entry->type == ENTRY_THREAD && entry->thread.name) {
        name_thread(payroll, item);
    } else if (entry->type == ENTRY_THREAD_END || entry->type == ENTRY_IMAGE_END) {
        ARRAY_PUSH(payroll->ended, *entry);
    } else if (entry->type == ENTRY_IMAGE && !map_get(&payroll->images, entry->image.id)) {
        struct employer *employer = allocate(sizeof *employer);
        *employer = (struct employer){entry->image.pid, entry->image.name};
        map_put_pointer(&payroll->images, entry->image.id, employer);
    }
}

static void take_end(struct payroll *payroll, const struct entry *end) {
    if (end->type == ENTRY_THREAD_END) {
        dismiss(payroll, thread_key(end->thread.image, end->thread.serial));
        return;
    }
    dismiss_all(payroll, end->image.id);
    free(map_get_pointer(&payroll->images, end->image.id));
    map_put(&payroll->images, end->image.id, 0);
}

static int by_thread(const void *a, const void *b) {
    const struct event *first = &(*(const struct item *const *)a)->entry.event;
    const struct event *second = &(*(const struct item *const *)b)->entry.event;
    int order = COMPARE(thread_key(first->image, first->thread), thread_key(second->image, second->thread));
    return order ? order : timesheet_order(first, second);
}

void payroll_add(struct payroll *payroll, const struct batch *batch) {
    size_t ended_earlier = payroll->ended.count;
    ARRAY_EACH (item, batch->items)
        take_item(payroll, item);
    ARRAY_SORT(payroll->events, by_thread);
    ARRAY_EACH (item, payroll->events) {
        const struct event *event = &(*item)->entry.event;
        struct employee *employee = employee_for(payroll, event->image, event->thread);
        if (!employee->sheet.spender)
            find_spender(payroll, employee);
        timesheet_add(&employee->sheet, event, (*item)->stack);
    }
    payroll->events.count = 0;
    for (size_t index = 0; index < ended_earlier; index++)
        take_end(payroll, &payroll->ended.items[index]);
    ARRAY_REMOVE(payroll->ended, 0, ended_earlier);
}

const struct spender *payroll_spender(struct payroll *payroll, uint32_t image, uint32_t serial) {
    struct employee *employee = map_get_pointer(&payroll->threads, thread_key(image, serial));
    if (employee && !employee->sheet.spender)
        find_spender(payroll, employee);
    return employee ? employee->sheet.spender : NULL;
}

void payroll_finish(struct payroll *payroll) {
    dismiss_all(payroll, 0);
}

void payroll_free(struct payroll *payroll) {
    payroll_finish(payroll);
    MAP_EACH (entry, payroll->images)
        free(map_entry_pointer(entry));
    MAP_EACH (entry, payroll->spenders)
        free(map_entry_pointer(entry));
    map_free(&payroll->images);
    map_free(&payroll->threads);
    map_free(&payroll->spenders);
    catalog_free(&payroll->names);
    ARRAY_FREE(payroll->ended);
    ARRAY_FREE(payroll->events);
}
