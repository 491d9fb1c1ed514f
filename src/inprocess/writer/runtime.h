/* Adds a script's frames to the stacks that a thread copies. wire/runtime.h explains the scheme. */
#pragma once

#include "wire/records.h"

struct jd_walker {
    jd_runtime_walker *walk;
    uint32_t runtime;   /* an enum jd_runtime_id */
    const void *layout; /* for the runtime's reader in the recorder; it must last until the walker is withdrawn */
    size_t layout_size;
};

struct jd_runtime_core {
    /* Leaves the module that holds `code` out of every stack that has a script's frames. */
    void (*hide)(const void *code);

    /* Replaces a runtime's walker, and waits for the walks that are under way. A null `walk` withdraws the walker. */
    void (*set_walker)(const struct jd_walker *walker);

    /* Makes the calling thread sample itself even where perf could, since perf's samples lack a script's frames.
     * Setting a walker does so for its caller and for all later threads, and setting a shadow stack for its caller. */
    void (*adopt_thread)(void);

    /* Sets the calling thread's innermost shadow stack, which may be null. */
    void (*set_shadow_stack)(const struct jd_shadow_stack *stack);

    /* As jd_script_site_id, but 0 when nothing is being recorded. */
    uint32_t (*site)(const char *name, const char *file, uint32_t line);

    /* As jd_copy_tested, for a walker whose pointers may be bad. */
    size_t (*copy)(void *to, uintptr_t from, size_t size);
};

extern const struct jd_runtime_core jd_own_runtime;

/* Whether the calling thread's stacks may have a script's frames. */
bool jd_thread_has_runtime(void);

/* How much to add to the size of a stack's record, for jd_add_runtime_frames. */
size_t jd_runtime_frames_room(void);

/* Puts the calling thread's frames after the copy in an open record with `room`, and returns the record's size. */
size_t jd_add_runtime_frames(struct jd_record_stack *record, size_t room);

/* For a walker: the record that its frames are for, which has the thread's registers and the copy of its stack. */
const struct jd_record_stack *jd_walked_stack(void);
