/* What --gpu writes. A timer is one OpenGL context or Vulkan device, and has a GPU clock of its own.
 *
 * A piece of work lies between two timestamps. Its stack is written when it is submitted, and its times once the GPU
 * has finished. All but the stack go to the waits ring, with the timer's number in `word`:
 *
 *     JD_RECORD_GPU_WORK      a jd_record_gpu_work
 *     JD_RECORD_GPU_CLOCK     a jd_record_object with the GPU's clock, in ns, at the record's time
 *     JD_RECORD_GPU_PROGRESS  a jd_record_object with a time in ticks: all work submitted before it has been written.
 *                             One comes at least just before each present. */
#pragma once

#include "wire/records.h"

/* In place of the wait in a stack's record: the thread is submitting work, whose number is in `cpu_ns`. */
enum { JD_STACK_OF_GPU_SUBMIT = JD_WAIT_KIND_MASK };

enum jd_gpu_flag {
    JD_GPU_UNTIMED = 1,    /* it got no timestamps, so its frame's time is not known */
    JD_GPU_STAMPS_LATE = 2 /* the driver takes the first timestamp as it reaches the last tile */
};

struct jd_record_gpu_work {
    struct jd_record head;
    uint64_t earliest_ticks; /* when the first timestamp was asked for */
    uint64_t submit_ticks;
    uint64_t start_ns; /* by the GPU's clock, which may wrap */
    uint64_t length_ns;
    uint32_t submission; /* its number in the process */
    uint32_t thread;     /* that submitted it */
    uint32_t flags;
    uint32_t unused;
};
