/* Where a CPython interpreter keeps its frames. A module that was built from its headers fills this in, and then both
 * the agent and the recorder can read its stacks with no header of Python's. */
#pragma once

#include <stdint.h>

struct jd_python_layout {
    /* Addresses. */
    uint64_t first_thread;   /* of the main interpreter's pointer to it */
    uint64_t lock, lock_end; /* the interpreter lock, with its conditions */
    uint64_t lock_holder, lock_is_held;
    uint64_t code_type, text_type, bytes_type;

    uint32_t minor_version;
    uint32_t pointer_size;

    /* The rest are offsets in structures, up to `entry_mark`. */
    uint32_t object_type, object_size;
    uint32_t thread_next, thread_handle;
    uint32_t thread_frame; /* before 3.13 it leads to a call's record on the C stack, and that to the frame */
    uint32_t call_frame, call_previous;
    uint32_t frame_code, frame_previous, frame_instruction;
    uint32_t frame_mark; /* a byte that tells where a call from C begins */
    uint32_t code_name, code_file, code_first_line, code_lines, code_first_traceable, code_instructions;
    uint32_t text_length, text_state, text_ascii, text_wide;
    uint32_t bytes_data;
    uint32_t entry_mark; /* that byte's value in the call's first frame; from 3.12, in a frame of no code before it */
    uint32_t unused;
};

_Static_assert(sizeof(struct jd_python_layout) == 168, "the layout must not depend on the compiler");
