/* Where a 64-bit Guile 3.0 keeps things. The offsets are those of its installed headers (threads.h, vm.h, frames.h),
 * which the 3.0 series does not change. */
#pragma once

#include "runtimes/memory.h"

enum { JD_GUILE_WORD = 8, JD_GUILE_OPERATION = 4 }; /* bytes in a stack slot, and in a unit of bytecode */

/* In struct scm_thread, which holds the struct scm_vm. */
enum {
    JD_GUILE_IP = 8,
    JD_GUILE_FP = 24,
    JD_GUILE_APPLY_HOOK_ENABLED = 41,
    JD_GUILE_DISABLE_MCODE = 45,
    JD_GUILE_ENGINE = 46,
    JD_GUILE_STACK_BOTTOM = 56,
    JD_GUILE_APPLY_HOOK = 64,
    JD_GUILE_STACK_TOP = 96,
    JD_GUILE_REGISTERS = 112, /* a jmp_buf, in the frame of the innermost scm_call_n */
    JD_GUILE_TRACE_LEVEL = 128,
    JD_GUILE_PTHREAD = 416,
    JD_GUILE_EXITED = 432,
};

/* In a frame of the VM's stack. The link is the distance to the caller's frame, in slots. */
enum { JD_GUILE_RETURN_ADDRESS = 8, JD_GUILE_LINK = 16, JD_GUILE_FRAME_SLOTS = 3 };

/* Opcodes, which are the low byte of an operation. Every procedure starts with instrument-entry. */
enum { JD_GUILE_HALT = 0, JD_GUILE_INSTRUMENT_ENTRY = 1, JD_GUILE_SUBR_CALL = 28 };

/* Compiled Scheme, which is an ELF image that stays loaded for good. Its addresses are the process's. */
struct jd_guile_image {
    uint64_t text, text_end;
    uint64_t symbols, symbols_end, names;
    uint64_t lines, lines_end; /* .debug_line; empty if the image was stripped */
    uint64_t base;
};

enum { JD_GUILE_MAX_IMAGES = 8192 };

/* What the agent has found out about one process. A member is 0 until it is known. */
struct jd_guile_layout {
    uint64_t library, library_end; /* libguile */
    uint64_t thread_offset;        /* from a pthread_t to the agent's thread-local pointer to the scm_thread */
    uint64_t images;               /* an array that only grows */
    uint32_t image_count;
    uint64_t primitive_names;    /* where libguile keeps its pointer to the array of their symbols */
    uint32_t jump_buffer_height; /* above the stack pointer of scm_call_n */
    uint32_t jump_buffer_pc;     /* the offset of the saved program counter in a jmp_buf */
};

static inline bool jd_guile_in_library(const struct jd_guile_layout *layout, uint64_t address) {
    return address >= layout->library && address < layout->library_end;
}
