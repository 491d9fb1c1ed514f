/* What a process says about its JIT code. */
#pragma once

#include "wire/jit_frame.h"
#include "wire/records.h"

enum { JD_JIT_TEXT_MAX = 255 };

enum jd_jit_change { JD_JIT_ADDED, JD_JIT_MOVED, JD_JIT_REMOVED };

/* The head's word is an enum jd_jit_change. */
struct jd_record_jit_code {
    struct jd_record head;
    uint64_t start;
    uint64_t size;      /* of added code */
    uint64_t old_start; /* of moved code */
    uint32_t line;
    int16_t function_slot; /* of an interpreter, as in jd_jit_interpreter_added; else 0 */
    uint16_t frame;        /* an enum jd_jit_frame */
    char text[];           /* the name and then the file, each with a NUL */
};
