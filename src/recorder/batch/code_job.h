/* Work that needs a program's files, and so may wait for the disk. The collector only copies what the work needs into
 * the batch; recorder/unwinding does the jobs in order on another thread, and puts the results into the same batch. */
#pragma once

#include "model/entry.h"
#include "recorder/symbols/unwind.h"
#include "wire/records.h"

#define NO_ITEM SIZE_MAX
#define NO_MODULE UINT32_MAX

/* Where an executable or library lay in a process, and when. */
struct module_range {
    uint64_t start, end, bias;
    int64_t load_ns, unload_ns;
};

static inline bool module_range_holds(const struct module_range *range, uint64_t address, int64_t time_ns) {
    return address >= range->start && address < range->end && time_ns >= range->load_ns && time_ns <= range->unload_ns;
}

struct module_change {
    uint32_t index; /* in the process's table of modules */
    struct module_range range;
    const char *path; /* null if the entry is now unused */
    const uint8_t *build_id;
    size_t build_id_size;
};

struct script_frame {
    const struct location *location;
    uint64_t anchor; /* as in struct jd_runtime_frame */
};

struct script_capture {
    const struct script_frame *frames; /* innermost first */
    uint32_t count;
    bool cut, owns_c_library;                   /* as in struct script_stack */
    uint64_t interpreters[JD_MAX_INTERPRETERS]; /* an address in the code of each, or 0 */
};

/* All that was copied of a thread's stack at one moment. Each of the three parts may be empty. */
struct stack_capture {
    const uint64_t *kernel_frames; /* innermost first */
    size_t kernel_depth;
    struct stack_copy user; /* empty if no register is known */
    struct script_capture script;
    const void *windows_parts; /* in place of `user`, for a thread under Wine; see wire/windows.h */
    size_t windows_bytes;
};

/* An unwound stack can be saved for later batches. Each thread slot has a place for one stack of each kind. */
enum saved_stack { SAVED_NONE, SAVED_LAST_SAMPLE, SAVED_BLOCKED, SAVED_KINDS };

/* Open descriptors of a process's root folder and its mount namespace; -1 if the process had gone. */
struct root_handles {
    int folder_fd, namespace_fd;
    bool is_sandboxed; /* else the process may have loaded its files before it changed its root */
};

struct code_job {
    enum {
        JOB_MODULE,      /* open `module` */
        JOB_UNWIND,      /* unwind `capture` for `item`, and save the stack unless `saved` is SAVED_NONE */
        JOB_SAVED_STACK, /* give `item` the stack that was saved for `thread` */
        JOB_ROUTINE,     /* give `item` a stack of the one frame at `address` */
        JOB_FUNCTION,    /* give `function` the process's next function number, which call counts refer to */
        JOB_PROGRAM,     /* add a note if the agent cannot get into `program` */
        JOB_ROOT,        /* the process has files of its own, under `root`, which the job takes over */
    } kind;
    uint32_t process, pid;
    int64_t time_ns;
    size_t item; /* an index in the batch, or NO_ITEM */
    uint32_t slot, thread;
    enum saved_stack saved;
    union {
        const struct module_change *module;
        const struct stack_capture *capture;
        uint64_t address;
        struct counted_function {
            uint32_t module;          /* an index, or NO_MODULE */
            struct code_address code; /* with a module, the job fills in its binary */
        } function;
        const char *program;
        struct root_handles root;
    };
};
