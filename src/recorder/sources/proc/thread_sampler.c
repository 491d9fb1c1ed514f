#include "recorder/sources/proc/thread_sampler.h"

#include <unistd.h>

#include "recorder/launch/i386_calls.h"
#include "recorder/sources/proc/blocked_calls.h"
#include "recorder/sources/shared/process_ids.h"
#include "recorder/sources/shared/runtime_frames.h"
#include "recorder/sources/shared/windows_stacks.h"
#include "recorder/symbols/code/machine.h"

static const int64_t LONGEST_EVENT_NS = 200 * MILLISECOND;

enum { MUTEX_WITH_WAITERS = 2, MOST_MUTEX_USERS = JD_MAX_SLOTS, TEXT_BYTES = 256 };

struct sampled_slot {
    uint32_t watched_thread;
    bool faulted; /* the thread was seen waiting for a page since the mapped pages were counted */
    int watch_fd; /* that thread's /proc file, or -1 */
    /* The open row of samples. */
    struct event event; /* its `thread` is 0 when there is none */
    uint64_t pc, sp, argument;
    int64_t found_ns; /* when the thread was first seen there */
    bool has_stack;
    bool lacks_memory; /* the address space was locked, so the stack is one function */
    char text[TEXT_BYTES];
};

/* A private copy of what a slot says of its thread. */
struct slot_copy {
    uint32_t thread, tid; /* the id as the program knows it */
    uint64_t handle, stack_top, wait_object;
    enum jd_wait wait, in_driver;
};

static struct slot_copy copy_slot(const struct live_process *process, size_t index) {
    const struct jd_slot *slot = &process->view.memory->slots[index];
    uint32_t wait = SHARED_LOAD(slot->wait_kind);
    uint32_t outer = SHARED_LOAD(slot->outer_kind);
    return (struct slot_copy){SHARED_LOAD(slot->thread),
                              SHARED_LOAD(slot->tid),
                              slot->handle,
                              slot->stack_top,
                              slot->wait_object,
                              wait < JD_WAITS ? wait : JD_WAIT_NONE,
                              jd_wait_is_in_driver(wait)            ? wait
                              : wait && jd_wait_is_in_driver(outer) ? outer
                                                                    : JD_WAIT_NONE};
}

static bool read_state(const struct thread_sampler *sampler, size_t index, const struct slot_copy *copy,
                       struct thread_state *state) {
    struct sampled_slot *slot = &sampler->slots.items[index];
    if (!copy->thread || !copy->tid)
        return false;
    if (slot->watched_thread != copy->thread || slot->watch_fd < 0) {
        if (slot->watch_fd >= 0)
            close(slot->watch_fd);
        slot->watch_fd = proc_open_thread(sampler->process->pid, process_thread_id(sampler->process, copy->tid));
        slot->watched_thread = copy->thread;
    }
    if (slot->watch_fd < 0 || !proc_thread_state(slot->watch_fd, state))
        return false;
    if (sampler->process->machine_32bit == EM_386)
        i386_translate_call(sampler->process->pid, state);
    return true;
}

static bool add_blocked_stack(const struct thread_sampler *sampler, const struct slot_copy *copy,
                              const struct thread_state *state, struct code_job job) {
    struct sink *sink = &sampler->context->sink;
    _Alignas(uint64_t) uint8_t bytes[JD_WINDOWS_STACK_BYTES];
    job.time_ns = sampler->now_ns;
    size_t windows_bytes = windows_stack_from_outside(sampler->process, job.slot, state->pc, state->sp, bytes);
    if (windows_bytes)
        return process_add_stack(sampler->process, sink, job,
                                 &(struct stack_capture){.windows_parts = bytes, .windows_bytes = windows_bytes});
    struct script_frame script_frames[JD_RUNTIME_MAX_FRAMES];
    uint64_t depth = copy->stack_top - state->sp;
    struct stack_capture capture = {
        .user = {.pc = state->pc, .known = 1u << REGISTER_SP, .address = state->sp, .bytes = bytes}};
    capture.user.registers[REGISTER_SP] = state->sp;
    capture.user.size = proc_read_memory(sampler->process->pid, state->sp, bytes,
                                         depth && depth < JD_STACK_MAX_BYTES ? (size_t)depth : JD_STACK_MAX_BYTES);
    capture.script = script_frames_from_outside(sampler->process, sink, job.slot, state->sp, script_frames);
    return process_add_stack(sampler->process, sink, job, &capture);
}

/* glibc's locks hold their owner: a mutex and a write-locked rwlock its id, a stream's lock its pthread_t. A joined
 * thread is its own object. */
static uint32_t holder_of(const struct thread_sampler *sampler, uint32_t waiter, enum jd_wait wait, uint64_t object) {
    uint32_t words[8] = {0};
    bool has_handle_as_object = wait == JD_WAIT_JOIN || wait == JD_WAIT_INTERPRETER;
    object = wait == JD_WAIT_INTERPRETER ? interpreter_lock_holder(sampler->process, object) : object;
    if (!has_handle_as_object && ((wait != JD_WAIT_MUTEX && wait != JD_WAIT_RWLOCK && wait != JD_WAIT_FUTEX) ||
                                  proc_read_memory(sampler->process->pid, object, words, sizeof words) < 16))
        return 0;
    bool is_32bit = sampler->process->machine_32bit;
    uint64_t handle = has_handle_as_object ? object : words[2] | (is_32bit ? 0 : (uint64_t)words[3] << 32);
    /* A bare futex may be anything, and in a container any small number is some thread's id. */
    bool is_held_mutex = wait == JD_WAIT_FUTEX
                             ? words[0] == MUTEX_WITH_WAITERS && words[is_32bit ? 4 : 3] <= MOST_MUTEX_USERS
                             : words[0];
    uint32_t tid = wait == JD_WAIT_RWLOCK ? words[is_32bit ? 7 : 6] : is_held_mutex ? words[2] : 0;
    for (size_t index = 0; index < sampler->slots.count; index++) {
        struct slot_copy other = copy_slot(sampler->process, index);
        bool has_handle = handle && other.handle == handle &&
                          (other.thread != waiter || (wait != JD_WAIT_FUTEX && wait != JD_WAIT_INTERPRETER));
        if (other.thread && ((tid && other.tid == tid) || has_handle))
            return other.thread;
    }
    return 0;
}

/* `text` must have room for TEXT_BYTES. */
static struct event describe(const struct thread_sampler *sampler, const struct slot_copy *copy,
                             const struct thread_state *state, char *text) {
    struct event event = {sampler->now_ns, sampler->now_ns, sampler->process->id, copy->thread,
                          .type = EVENT_PROC_SAMPLE};
    text[0] = '\0';
    if (state->runnable) {
        event.flags = THREAD_RUNNABLE;
        return event;
    }
    event.wait = (uint8_t)describe_blocked_call(sampler->process->pid, process_thread_id(sampler->process, copy->tid),
                                                state, text, TEXT_BYTES);
    if (event.wait == JD_WAIT_ADDRESS_SPACE) {
        proc_note_lock_wait(sampler->process->pid);
        return event;
    }
    event.flags = state->in_call || event.wait == JD_WAIT_SPLIT_LOCK ? 0 : THREAD_FAULTING;
    event.sync_object = event.wait == JD_WAIT_FUTEX ? state->arguments[0] : 0;
    tidy_descriptor_name(text, TEXT_BYTES);
    if (event.wait == JD_WAIT_CHILD)
        name_process(&sampler->context->process_names,
                     outer_pid(&sampler->context->process_names, sampler->process, (uint32_t)state->arguments[0]), text,
                     TEXT_BYTES);
    if (copy->wait && !jd_wait_is_in_driver(copy->wait)) {
        event.wait = (uint8_t)copy->wait;
        event.sync_object = copy->wait_object;
    }
    event.lock_holder = holder_of(sampler, copy->thread, event.wait, event.sync_object);
    return event;
}

static void end_row(const struct thread_sampler *sampler, uint32_t index) {
    struct sampled_slot *slot = &sampler->slots.items[index];
    struct sink *sink = &sampler->context->sink;
    if (!slot->event.thread)
        return;
    slot->event.text = slot->text[0] ? arena_copy_text(&sink->batch->arena, slot->text, sizeof slot->text) : NULL;
    size_t item = sink_add_event(sink, &slot->event);
    if (item != NO_ITEM && slot->has_stack)
        process_add_job(sampler->process, sink,
                        (struct code_job){JOB_SAVED_STACK, .item = item, index, slot->event.thread, SAVED_BLOCKED});
    slot->event.thread = 0;
}

/* Such a thread's record of its wait cannot tell whether the sound server was late in ending it. */
static bool is_graph_client(const struct live_process *process, uint32_t thread) {
    ARRAY_EACH (stream, process->streams)
        if (jd_source_has_graph(stream->source) && stream->presenter == thread)
            return true;
    return false;
}

/* A thread that is blocked in a wrapped call will tell of that itself. */
static void sample_thread(const struct thread_sampler *sampler, uint32_t index) {
    struct sampled_slot *slot = &sampler->slots.items[index];
    struct slot_copy copy = copy_slot(sampler->process, index);
    struct thread_state state;
    bool has_state = read_state(sampler, index, &copy, &state);
    if (has_state)
        ARRAY_PUSH(sampler->process->seen_threads,
                   (struct seen_thread){copy.thread, process_thread_id(sampler->process, copy.tid), state,
                                        wait_of_call(&state)});
    copy.wait = copy.wait ? copy.wait : copy_slot(sampler->process, index).wait;
    bool is_wrapped = has_state && !state.runnable && copy.wait && !jd_wait_is_in_driver(copy.wait);
    if (!has_state || (is_wrapped && !is_graph_client(sampler->process, copy.thread))) {
        end_row(sampler, index);
        return;
    }
    bool is_same = slot->event.thread == copy.thread && slot->pc == state.pc && slot->sp == state.sp &&
                   slot->argument == state.arguments[0];
    if (is_same && slot->event.wait == JD_WAIT_ADDRESS_SPACE)
        proc_note_lock_wait(sampler->process->pid);
    if (is_same && (!slot->lacks_memory || proc_memory_is_locked(sampler->process->pid))) {
        slot->event.end_ns = sampler->now_ns;
        if (sampler->now_ns - slot->event.start_ns > LONGEST_EVENT_NS) {
            end_row(sampler, index);
            slot->event.thread = copy.thread;
            slot->event.start_ns = sampler->now_ns;
        }
        return;
    }
    int64_t start_ns = is_same ? slot->event.start_ns : sampler->now_ns;
    if (!is_same)
        end_row(sampler, index);
    slot->event = describe(sampler, &copy, &state, slot->text);
    slot->event.start_ns = start_ns;
    slot->found_ns = sampler->now_ns;
    slot->pc = state.pc;
    slot->sp = state.sp;
    slot->argument = state.arguments[0];
    slot->has_stack = slot->lacks_memory = false;
    if (state.runnable || is_wrapped)
        return;
    slot->faulted |= slot->event.flags & THREAD_FAULTING;
    slot->has_stack = add_blocked_stack(sampler, &copy, &state,
                                        (struct code_job){.item = NO_ITEM, index, copy.thread, SAVED_BLOCKED});
    slot->lacks_memory = proc_memory_is_locked(sampler->process->pid);
    /* If the thread moved on meanwhile, the copy is of some other stack. */
    struct thread_state after;
    if (!read_state(sampler, index, &copy, &after) || after.pc != state.pc || after.sp != state.sp)
        slot->event.thread = 0;
}

/* A thread that waits for an interpreter's lock wakes often, only to ask for it again. */
static void see_through_retry(const struct thread_sampler *sampler, const struct slot_copy *copy, struct event *event) {
    event->lock_holder = holder_of(sampler, copy->thread, copy->wait, copy->wait_object);
    if (event->lock_holder) {
        event->flags = 0;
        event->wait = (uint8_t)copy->wait;
        event->sync_object = copy->wait_object;
    }
}

static void dump_thread(const struct thread_sampler *sampler, uint32_t index) {
    struct sink *sink = &sampler->context->sink;
    struct slot_copy copy = copy_slot(sampler->process, index);
    struct thread_state state;
    char text[TEXT_BYTES];
    if (!read_state(sampler, index, &copy, &state))
        return;
    struct entry entry = {ENTRY_STALL_THREAD, sampler->now_ns, .event = describe(sampler, &copy, &state, text)};
    if (copy.in_driver && !state.runnable && !entry.event.lock_holder)
        entry.event.wait = (uint8_t)copy.in_driver;
    if (state.runnable && copy.wait == JD_WAIT_INTERPRETER)
        see_through_retry(sampler, &copy, &entry.event);
    entry.event.text = text[0] ? arena_copy_text(&sink->batch->arena, text, sizeof text) : NULL;
    size_t item = sink_add_entry(sink, &entry);
    if (state.runnable)
        process_add_job(sampler->process, sink,
                        (struct code_job){JOB_SAVED_STACK, .item = item, index, copy.thread, SAVED_LAST_SAMPLE});
    else
        add_blocked_stack(sampler, &copy, &state, (struct code_job){.item = item, .slot = index});
}

static void begin_round(struct thread_sampler *sampler, int64_t now_ns) {
    sampler->now_ns = now_ns;
    while (sampler->slots.count < sampler->process->slot_count)
        ARRAY_PUSH(sampler->slots, (struct sampled_slot){.watch_fd = -1});
}

static void visit_threads(struct thread_sampler *sampler, int64_t now_ns,
                          void (*visit)(const struct thread_sampler *, uint32_t index)) {
    begin_round(sampler, now_ns);
    for (uint32_t index = 0; index < sampler->slots.count; index++)
        visit(sampler, index);
}

/* Tells the threads that waited for pages which file has gained pages since the count. */
static void name_faulted_file(struct thread_sampler *sampler) {
    struct sink *sink = &sampler->context->sink;
    int64_t start_ns = sampler->mapped_pages.counted_ns;
    const char *path = file_with_new_pages(&sampler->mapped_pages, sampler->process->pid, &sink->batch->arena);
    ARRAY_EACH (slot, sampler->slots) {
        if (path && slot->faulted)
            sink_add_event(sink, &(struct event){start_ns, sampler->now_ns, sampler->process->id, slot->watched_thread,
                                                 EVENT_FAULTED_FILE, .text = path});
        slot->faulted = false;
    }
}

static void follow_faults(struct thread_sampler *sampler) {
    bool faulted = false;
    ARRAY_EACH (slot, sampler->slots)
        faulted |= slot->faulted;
    if (faulted && !sampler->mapped_pages.counted_ns)
        count_mapped_pages(&sampler->mapped_pages, sampler->process->pid, sampler->now_ns);
    else if (faulted && sampler->now_ns - sampler->mapped_pages.counted_ns > LONGEST_EVENT_NS)
        name_faulted_file(sampler);
}

static void name_lock_holders(struct thread_sampler *sampler) {
    ARRAY_EACH (slot, sampler->slots)
        if (slot->event.thread && slot->event.wait == JD_WAIT_ADDRESS_SPACE && !slot->text[0] &&
            slot->event.end_ns > slot->event.start_ns)
            name_maps_reader(&sampler->maps_reader, sampler->process->pid, sampler->now_ns, slot->text,
                             sizeof slot->text);
}

static void forget_seen_threads(const struct thread_sampler *sampler, int64_t now_ns) {
    sampler->process->seen_threads.count = 0;
    sampler->process->seen_ns = now_ns;
}

void thread_sampler_sample(struct thread_sampler *sampler, int64_t now_ns) {
    forget_seen_threads(sampler, now_ns);
    visit_threads(sampler, now_ns, sample_thread);
    sampler->saw_change = false;
    ARRAY_EACH (slot, sampler->slots)
        sampler->saw_change |= slot->event.thread && (slot->event.flags & THREAD_RUNNABLE || slot->found_ns == now_ns);
    follow_faults(sampler);
    name_lock_holders(sampler);
}

void thread_sampler_sample_one(struct thread_sampler *sampler, uint32_t thread, int64_t now_ns) {
    forget_seen_threads(sampler, now_ns);
    begin_round(sampler, now_ns);
    for (uint32_t index = 0; index < sampler->slots.count; index++)
        if (SHARED_LOAD(sampler->process->view.memory->slots[index].thread) == thread)
            sample_thread(sampler, index);
    follow_faults(sampler);
    name_lock_holders(sampler);
}

void thread_sampler_flush(struct thread_sampler *sampler) {
    visit_threads(sampler, sampler->now_ns, end_row);
    name_faulted_file(sampler);
}

void thread_sampler_dump(struct thread_sampler *sampler, int64_t now_ns) {
    visit_threads(sampler, now_ns, dump_thread);
}

void thread_sampler_free(struct thread_sampler *sampler) {
    ARRAY_EACH (slot, sampler->slots)
        if (slot->watch_fd >= 0)
            close(slot->watch_fd);
    ARRAY_FREE(sampler->slots);
    mapped_pages_free(&sampler->mapped_pages);
}
