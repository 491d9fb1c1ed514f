#include "recorder/unwinding/code_jobs.h"

#include <limits.h>

#include "base/memory.h"
#include "recorder/batch/interleave.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/programs.h"
#include "recorder/unwinding/code_map.h"
#include "recorder/unwinding/stack_parts.h"

enum { MAX_NATIVE_FRAMES = 192, MAX_KERNEL_FRAMES = 32, MAX_EXAMINED_PROGRAMS = 4096, NOTE_TEXT_BYTES = 1 << 20 };
enum { JIT_NAME_BYTES = 8 << 20 };

struct thread_stack {
    uint32_t thread;
    struct raw_stack *stack;
};

struct process_code {
    struct code_map map;
    ARRAY(struct code_address) functions; /* by function number */
    ARRAY(struct thread_stack) saved;     /* by slot and kind */
};

struct code_jobs {
    struct open_binaries binaries;
    struct unwinder *unwinder;
    struct map processes; /* by id */
    struct map examined_programs;
    struct catalog note_texts, jit_names;
    struct raw_stack *native, *interleaved; /* scratch space */
    int64_t next_sweep_ns;
};

struct code_jobs *code_jobs_new(void) {
    struct code_jobs *jobs = allocate(sizeof *jobs);
    jobs->unwinder = unwinder_new();
    unwinder_set_jit_finder(jobs->unwinder, code_map_find_jit);
    jobs->jit_names.limit_bytes = JIT_NAME_BYTES;
    jobs->note_texts.limit_bytes = NOTE_TEXT_BYTES;
    jobs->native = allocate(raw_stack_size(MAX_NATIVE_FRAMES + MAX_KERNEL_FRAMES));
    jobs->interleaved = allocate(raw_stack_size(INTERLEAVED_MAX_FRAMES + MAX_KERNEL_FRAMES));
    return jobs;
}

static struct process_code *code_of(struct code_jobs *jobs, uint32_t process) {
    if (!map_get(&jobs->processes, process))
        map_put_pointer(&jobs->processes, process, allocate(sizeof(struct process_code)));
    return map_get_pointer(&jobs->processes, process);
}

static void free_process_code(struct process_code *code) {
    code_map_free(&code->map);
    ARRAY_FREE(code->functions);
    ARRAY_EACH (saved, code->saved)
        free(saved->stack);
    ARRAY_FREE(code->saved);
    free(code);
}

static struct raw_stack *add_script_frames(struct code_jobs *jobs, struct code_map *map, const struct code_job *job) {
    const struct script_capture *captured = &job->capture->script;
    struct script_stack script = {captured->count, captured->cut, captured->owns_c_library, .interpreters = {NULL}};
    memcpy(script.frames, captured->frames, captured->count * sizeof *script.frames);
    for (size_t index = 0; index < JD_MAX_INTERPRETERS; index++)
        if (captured->interpreters[index])
            script.interpreters[index] = code_map_locate(map, captured->interpreters[index], job->time_ns).binary;
    interleave(jobs->native, unwinder_stack_pointers(jobs->unwinder), &script, jobs->interleaved);
    return jobs->interleaved;
}

/* A caller's return address is moved back inside its call instruction. */
static void add_kernel_frames(struct raw_stack *stack, const struct stack_capture *capture) {
    size_t depth = capture->kernel_depth < MAX_KERNEL_FRAMES ? capture->kernel_depth : MAX_KERNEL_FRAMES;
    memmove(stack->frames + depth, stack->frames, stack->depth * sizeof *stack->frames);
    for (size_t index = 0; index < depth; index++)
        stack->frames[index] = (struct code_address){NULL, capture->kernel_frames[index] - (index > 0)};
    stack->depth += (uint32_t)depth;
}

static struct thread_stack *saved_stack_of(struct process_code *code, const struct code_job *job) {
    size_t index = (size_t)job->slot * SAVED_KINDS + job->saved;
    while (code->saved.count <= index)
        ARRAY_PUSH(code->saved, (struct thread_stack){0});
    return &code->saved.items[index];
}

static size_t list_script_entries(const struct script_capture *script, uint64_t entries[JD_RUNTIME_MAX_FRAMES]) {
    size_t count = 0;
    for (uint32_t index = 0; index < script->count; index++) {
        uint64_t anchor = script->frames[index].anchor;
        if (anchor % sizeof(uint64_t) == JD_ANCHOR_AT_ENTRY &&
            (!count || anchor - JD_ANCHOR_AT_ENTRY > entries[count - 1]))
            entries[count++] = anchor - JD_ANCHOR_AT_ENTRY;
    }
    return count;
}

static const struct raw_stack *unwind_capture(struct code_jobs *jobs, struct process_code *code,
                                              const struct code_job *job) {
    const struct stack_capture *capture = job->capture;
    struct raw_stack *stack = jobs->native;
    *stack = (struct raw_stack){.whole = true};
    if (capture->user.known) {
        struct code_lookup lookup = {&code->map, job->time_ns};
        uint64_t entries[JD_RUNTIME_MAX_FRAMES];
        struct stack_copy copy = capture->user;
        copy.script_entries = entries;
        copy.script_entry_count = list_script_entries(&capture->script, entries);
        stack->depth = (uint32_t)unwind(jobs->unwinder, &copy, code_map_find, &lookup, stack->frames, MAX_NATIVE_FRAMES,
                                        &stack->whole);
        if (!copy.machine_32bit)
            jit_code_name_runtime_frames(&code->map.jit, &jobs->jit_names, job->time_ns, &copy,
                                         unwinder_frame_registers(jobs->unwinder), stack);
        code_map_name_jit_frames(&lookup, &jobs->binaries, &jobs->jit_names, job->pid, stack);
    }
    if (capture->windows_bytes) {
        stack->depth = (uint32_t)unwind_parts(jobs->unwinder, capture->windows_parts, capture->windows_bytes,
                                              code_map_find, &(struct code_lookup){&code->map, job->time_ns},
                                              stack->frames, MAX_NATIVE_FRAMES, &stack->whole);
        code_map_name_jit_frames(&(struct code_lookup){&code->map, job->time_ns}, &jobs->binaries, &jobs->jit_names,
                                 job->pid, stack);
    }
    if (capture->script.count)
        stack = add_script_frames(jobs, &code->map, job);
    jit_code_drop_hidden_frames(stack);
    if (capture->kernel_depth)
        add_kernel_frames(stack, capture);
    if (job->saved) {
        struct thread_stack *saved = saved_stack_of(code, job);
        size_t size = raw_stack_size(stack->depth);
        *saved = (struct thread_stack){job->thread, memcpy(reallocate(saved->stack, 1, size), stack, size)};
    }
    return stack;
}

static void examine_program(struct code_jobs *jobs, struct batch *batch, const struct code_job *job) {
    if (map_get(&jobs->examined_programs, hash_string(job->program)))
        return;
    if (jobs->examined_programs.count == MAX_EXAMINED_PROGRAMS)
        map_free(&jobs->examined_programs);
    map_put(&jobs->examined_programs, hash_string(job->program), 1);
    char path[PATH_MAX];
    enum note_kind obstacle = find_program(job->program, path, sizeof path) ? NOTE_KINDS : find_obstacle_to_agent(path);
    if (obstacle != NOTE_KINDS)
        batch_add(
            batch,
            &(struct entry){ENTRY_NOTE, job->time_ns, .note = {obstacle, catalog_string(&jobs->note_texts, path)}},
            NULL);
}

/* Returns the stack for the job's item, if it has one. */
static const struct raw_stack *run_job(struct code_jobs *jobs, struct batch *batch, const struct code_job *job) {
    struct process_code *code = code_of(jobs, job->process);
    switch (job->kind) {
    case JOB_MODULE:
        code_map_change(&code->map, &jobs->binaries, job->pid, job->module);
        break;
    case JOB_UNWIND:
        return unwind_capture(jobs, code, job);
    case JOB_SAVED_STACK:
        return saved_stack_of(code, job)->thread == job->thread ? saved_stack_of(code, job)->stack : NULL;
    case JOB_ROUTINE:
        *jobs->native = (struct raw_stack){.depth = 1};
        jobs->native->frames[0] = code_map_locate(&code->map, job->address, job->time_ns);
        return jobs->native;
    case JOB_FUNCTION:
        ARRAY_PUSH(code->functions, job->function.code);
        if (job->function.module < code->map.mappings.count)
            ARRAY_LAST(code->functions).binary = code->map.mappings.items[job->function.module].binary;
        break;
    case JOB_ROOT:
        code->map.files = (struct file_view){
            job->root.folder_fd < 0 ? NULL : roots_enter(&jobs->binaries.roots, job->root), job->root.is_sandboxed};
        break;
    case JOB_PROGRAM:
        examine_program(jobs, batch, job);
    }
    return NULL;
}

static void fill_in_functions(struct code_jobs *jobs, struct batch *batch) {
    ARRAY_EACH (count, batch->calls)
        count->function = code_of(jobs, count->process)->functions.items[count->function.address];
    ARRAY_EACH (request, batch->requests)
        if (request->calls.count)
            request->calls.functions = arena_copy(&batch->arena, code_of(jobs, request->process)->functions.items,
                                                  request->calls.count * sizeof(struct code_address));
}

/* Counted functions are named again and again, so their files stay open as long as their process lives. */
static void close_deleted_files(struct code_jobs *jobs, int64_t now_ns) {
    MAP_EACH (entry, jobs->processes) {
        const struct process_code *code = map_entry_pointer(entry);
        ARRAY_EACH (mapping, code->map.mappings)
            if (mapping->range.unload_ns == TIME_MAX)
                open_binaries_use(&jobs->binaries, mapping->binary, now_ns);
        ARRAY_EACH (function, code->functions)
            open_binaries_use(&jobs->binaries, function->binary, now_ns);
    }
    open_binaries_close_deleted(&jobs->binaries, now_ns);
    jobs->next_sweep_ns = now_ns + 5 * SECOND;
}

bool code_jobs_read_jit_files(struct code_jobs *jobs) {
    bool has_perf_map = false;
    MAP_EACH (entry, jobs->processes) {
        struct jit_files *files = &((struct process_code *)map_entry_pointer(entry))->map.jit.files;
        jit_files_read(files);
        has_perf_map |= files->map.is_open && !files->dump.is_open;
    }
    return has_perf_map;
}

static int by_time(const void *a, const void *b) {
    const struct announced_change *first = a;
    const struct announced_change *second = b;
    return first->change.time_ns != second->change.time_ns ? COMPARE(first->change.time_ns, second->change.time_ns)
                                                           : COMPARE(first->order, second->order);
}

/* One thread may move code that another has added, and rings are read thread by thread. */
static void change_jit_code(struct code_jobs *jobs, struct batch *batch) {
    ARRAY_SORT(batch->jit_changes, by_time);
    ARRAY_EACH (announced, batch->jit_changes)
        jit_table_change(&code_of(jobs, announced->process)->map.jit.announced, &announced->change);
    ARRAY_FREE(batch->jit_changes);
    code_jobs_read_jit_files(jobs);
}

void code_jobs_run(struct code_jobs *jobs, struct batch *batch) {
    change_jit_code(jobs, batch);
    ARRAY_EACH (job, batch->jobs) {
        const struct raw_stack *stack = run_job(jobs, batch, job);
        if (job->item != NO_ITEM)
            batch->items.items[job->item].stack = batch_copy_stack(batch, stack);
    }
    ARRAY_FREE(batch->jobs);
    arena_free(&batch->job_arena);
    fill_in_functions(jobs, batch);
    if (monotonic_ns() >= jobs->next_sweep_ns)
        close_deleted_files(jobs, monotonic_ns());
    ARRAY_EACH (item, batch->items) {
        if (item->entry.type == ENTRY_PROCESS_END) {
            root_leave(code_of(jobs, item->entry.process.id)->map.files.root, monotonic_ns());
            free_process_code(code_of(jobs, item->entry.process.id));
            map_put(&jobs->processes, item->entry.process.id, 0);
        }
    }
}

void code_jobs_free(struct code_jobs *jobs) {
    if (!jobs)
        return;
    unwinder_free(jobs->unwinder);
    MAP_EACH (entry, jobs->processes)
        free_process_code(map_entry_pointer(entry));
    map_free(&jobs->processes);
    open_binaries_free(&jobs->binaries);
    map_free(&jobs->examined_programs);
    catalog_free(&jobs->note_texts);
    catalog_free(&jobs->jit_names);
    free(jobs->native);
    free(jobs->interleaved);
    free(jobs);
}
