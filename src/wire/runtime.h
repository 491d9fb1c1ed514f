/* The frames of an interpreter, which are on its heap and so in no copy of the C stack.
 *
 * A runtime either announces its calls, which libjudder keeps on a shadow stack, or registers a walker. A thread puts
 * the frames of both after each stack that it copies. For a thread that is blocked, the recorder reads them from the
 * process's memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { JD_RUNTIME_MAX_FRAMES = 128, JD_RUNTIME_WORDS = 64, JD_MAX_INTERPRETERS = 7 };

/* In place of a site: the calls that a shadow stack had no room for. */
enum { JD_FUNCTION_TOO_DEEP = 1 };

struct jd_runtime_frame {
    uint32_t function; /* a site, with its first line */
    uint32_t file;     /* a site whose name is the path, or 0 for the function's own file */
    uint32_t line;     /* the one that is running, or 0 */
    uint32_t unused;
    uint64_t anchor; /* an address in the native frame that runs it, or 0 for the same as its caller's */
};

/* Follows the copy in a jd_record_stack, at the next multiple of 8. */
struct jd_runtime_frames {
    uint32_t count;
    uint32_t cut;                     /* outer frames were left out */
    struct jd_runtime_frame frames[]; /* innermost first */
};

/* A walker fills `frames` for the calling thread, innermost first, and sets `*cut` if outer frames were left out. It is
 * called in the sampling signal's handler, for every thread, and is never re-entered. It must keep errno. */
typedef uint32_t jd_runtime_walker(struct jd_runtime_frame *frames, uint32_t capacity, bool *cut);

enum jd_walker_kind { JD_WALKER_NONE, JD_WALKER_CPYTHON, JD_WALKER_KINDS };

struct jd_runtimes {
    uint32_t walker; /* an enum jd_walker_kind; stored after the layout */
    uint32_t interpreter_count;
    uint64_t interpreters[JD_MAX_INTERPRETERS]; /* an address in each module whose frames scripts stand for */
    uint64_t layout[JD_RUNTIME_WORDS];          /* what the recorder's walker of that kind needs to know */
};

struct jd_shadow_frame {
    uint32_t function, line;
    uint64_t anchor;
};

/* The open calls of a thread or a coroutine, in the process's private memory. */
struct jd_shadow_stack {
    uint64_t frames;  /* the address of the array, outermost first */
    uint64_t resumer; /* of the stack that this one runs on top of, or 0 */
    uint64_t anchor;  /* where it was last resumed */
    uint32_t moved;   /* this many frames began before that, so that their own anchors no longer hold */
    uint32_t depth;   /* may be above the capacity */
    uint32_t capacity;
    uint32_t unused;
};

typedef bool jd_memory_reader(void *context, uint64_t address, void *to, size_t size);

/* Fills `frames`, innermost first, from the shadow stack at `address` and those beneath it. */
static inline uint32_t jd_read_shadow_stack(uint64_t address, jd_memory_reader *read_memory, void *context,
                                            struct jd_runtime_frame *frames, uint32_t capacity, bool *cut) {
    enum { AT_ONCE = 8 };
    uint32_t count = 0;
    struct jd_shadow_stack stack;
    struct jd_shadow_frame some[AT_ONCE];
    for (uint32_t stacks = 0; address; stacks++, address = stack.resumer) {
        *cut = true;
        if (stacks == capacity || !read_memory(context, address, &stack, sizeof stack))
            return count;
        uint32_t depth = stack.depth < stack.capacity ? stack.depth : stack.capacity;
        if (stack.depth > depth && count < capacity)
            frames[count++] = (struct jd_runtime_frame){.function = JD_FUNCTION_TOO_DEEP};
        while (depth) {
            uint32_t from = depth > AT_ONCE ? depth - AT_ONCE : 0;
            if (!read_memory(context, stack.frames + from * sizeof *some, some, (depth - from) * sizeof *some))
                return count;
            for (; depth > from; depth--) {
                if (count == capacity)
                    return count;
                const struct jd_shadow_frame *frame = &some[depth - 1 - from];
                frames[count++] = (struct jd_runtime_frame){
                    frame->function, .line = frame->line, .anchor = depth > stack.moved ? frame->anchor : stack.anchor};
            }
        }
    }
    *cut = false;
    return count;
}
