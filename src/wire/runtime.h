/* The frames of an interpreter, which are on its heap and so in no copy of the C stack.
 *
 * An interpreter either announces its calls, which libjudder keeps on a shadow stack, or has a walker (see
 * runtimes/runtime.h). A thread appends the frames of its shadow stack, and then those of each walker, to every stack
 * that it copies. For a thread that is blocked, the recorder reads the same frames from the process's memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { JD_RUNTIME_MAX_FRAMES = 128, JD_MAX_RUNTIMES = 16, JD_MAX_LAYOUT_BYTES = 1024, JD_MAX_INTERPRETERS = 7 };

/* In place of a site: the calls that a shadow stack had no room for. */
enum { JD_FUNCTION_TOO_DEEP = 1 };

struct jd_runtime_frame {
    uint32_t function; /* a site, with its first line */
    uint32_t file;     /* a site whose name is the path, or 0 for the function's own file */
    uint32_t line;     /* the line that is running, or 0 */
    uint32_t runtime;  /* the enum jd_runtime_id of its walker, or 0; the writer fills this in */
    uint64_t anchor;   /* an address in the native frame that runs the function, or 0 for the same as its caller's */
};

/* Added to an anchor that is the stack pointer of the native code that entered the script, with that code's return
 * address and frame pointer in the two words below. The unwinder can then cross JIT code that has no frame pointers. */
enum { JD_ANCHOR_AT_ENTRY = 1 };

/* Follows the copy in a jd_record_stack, at the next multiple of 8. */
struct jd_runtime_frames {
    uint32_t count;
    uint32_t cut;                     /* outer frames were left out */
    struct jd_runtime_frame frames[]; /* innermost first, within each runtime */
};

/* For a walker that knows only roughly where its interpreter's native frames are. If the interpreter is hidden, a frame
 * with the first flag goes to the next of those frames instead of to its anchor. The second flag says that the function
 * has called a native function outside the interpreter, whose frames come before. */
#define JD_ANCHOR_IS_ROUGH (UINT64_C(1) << 63)
#define JD_ANCHOR_CALLS_OUT (UINT64_C(1) << 62)
#define JD_ANCHOR_ADDRESS(anchor) ((anchor) & ~(JD_ANCHOR_IS_ROUGH | JD_ANCHOR_CALLS_OUT))

/* A walker fills `frames` for the calling thread, innermost first, and sets `*cut` if outer frames were left out. It is
 * called in the sampling signal's handler, for every thread, and is never re-entered. It must keep errno. */
typedef uint32_t jd_runtime_walker(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut);

enum jd_runtime_state { JD_RUNTIME_ABSENT, JD_RUNTIME_WALKED, JD_RUNTIME_UNSUPPORTED };

struct jd_runtime_entry {
    uint32_t state; /* an enum jd_runtime_state; stored last */
    union {
        uint32_t layout_size;
        uint32_t unknown; /* in entry 0, which no runtime has: a bit for each row of runtimes/unknown.h */
    };
    uint64_t layout; /* the address, in the process, of what the runtime's reader needs to know */
};

struct jd_runtimes {
    /* Release 0.1 has no entries. It has one walker, whose id is here, and copies its layout to `inline_layout`. */
    uint32_t inline_runtime;
    uint32_t interpreter_count;
    uint64_t interpreters[JD_MAX_INTERPRETERS]; /* an address in each module that is hidden from scripts' stacks */
    uint64_t inline_layout[32];
    struct jd_runtime_entry entries[JD_MAX_RUNTIMES]; /* by enum jd_runtime_id */
};

_Static_assert(sizeof(struct jd_runtimes) == 576, "the tables that follow in the segment may not move");

struct jd_shadow_frame {
    uint32_t function, line;
    uint64_t anchor;
};

/* The open calls of a thread or a coroutine, in the process's private memory. */
struct jd_shadow_stack {
    uint64_t frames;  /* the address of the array, outermost first */
    uint64_t resumer; /* the address of the stack that resumed this stack, or 0 */
    uint64_t anchor;  /* where the coroutine was last resumed */
    uint32_t moved;   /* this many frames began before that resume, so their own anchors are stale */
    uint32_t depth;   /* may be above the capacity */
    uint32_t capacity;
    uint32_t unused;
};

typedef bool jd_memory_reader(void *context, uint64_t address, void *to, size_t size);

/* Fills `frames`, innermost first, from the shadow stack at `address` and those beneath it. */
static inline uint32_t jd_read_shadow_stack(uint64_t address, jd_memory_reader *read_memory, void *context,
                                            struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    enum { BATCH_FRAMES = 8 };
    uint32_t count = 0;
    struct jd_shadow_stack stack;
    struct jd_shadow_frame batch[BATCH_FRAMES];
    for (uint32_t stacks = 0; address; stacks++, address = stack.resumer) {
        *cut = true;
        if (stacks == capacity || !read_memory(context, address, &stack, sizeof stack))
            return count;
        uint32_t depth = stack.depth < stack.capacity ? stack.depth : stack.capacity;
        if (stack.depth > depth && count < capacity)
            frames[count++] = (struct jd_runtime_frame){.function = JD_FUNCTION_TOO_DEEP};
        while (depth) {
            uint32_t from = depth > BATCH_FRAMES ? depth - BATCH_FRAMES : 0;
            if (!read_memory(context, stack.frames + from * sizeof *batch, batch, (depth - from) * sizeof *batch))
                return count;
            for (; depth > from; depth--) {
                if (count == capacity)
                    return count;
                const struct jd_shadow_frame *frame = &batch[depth - 1 - from];
                frames[count++] = (struct jd_runtime_frame){
                    frame->function, .line = frame->line, .anchor = depth > stack.moved ? frame->anchor : stack.anchor};
            }
        }
    }
    *cut = false;
    return count;
}
