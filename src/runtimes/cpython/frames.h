/* Walks the frames of a CPython thread, which may have been caught in the middle of changing them. */
#pragma once

#include "runtimes/cpython/memory.h"

enum { JD_PYTHON_NAME_BYTES = 256, JD_PYTHON_FILE_BYTES = 512 };

struct jd_python_frame {
    uint64_t code, name, file, lines; /* the addresses of objects */
    uint64_t anchor;                  /* as in struct jd_runtime_frame */
    uint32_t first_line;
    uint32_t instruction; /* its index */
};

struct jd_python_walk {
    struct jd_python_memory *memory;
    uint64_t frame; /* the next, or 0 once the outermost has been given */
    uint64_t call;
    uint32_t skipped;
};

/* `thread` is the address of a thread's state. */
struct jd_python_walk jd_python_walk_start(struct jd_python_memory *memory, uint64_t thread);

/* Gives the frames from the innermost on. Returns false after the last, and at one that makes no sense. */
bool jd_python_walk_next(struct jd_python_walk *walk, struct jd_python_frame *frame);

/* Whether every frame has been given. */
bool jd_python_walk_is_over(struct jd_python_walk *walk);

/* The line that a frame is at, or 0 if it is at none. */
uint32_t jd_python_line(struct jd_python_memory *memory, const struct jd_python_frame *frame);

/* The state of the main interpreter's thread with this pthread_t, or 0. */
uint64_t jd_python_find_thread(struct jd_python_memory *memory, uint64_t handle);

/* The pthread_t of the thread that holds the interpreter lock, or 0. */
uint64_t jd_python_lock_holder(struct jd_python_memory *memory);
