/* The one table of what can be lost on the way to a report, and of the notes on a run. Every report shows them. */
#pragma once

#include "model/entry.h"

/* Recordings store these numbers, so new ones go last. */
enum loss {
    /* Overwritten in a ring before the recorder read them. */
    LOSS_PRESENTS,
    LOSS_WAITS,
    LOSS_STACKS,
    LOSS_PROGRAM_RECORDS,
    /* Dropped by the writer, inside the program. */
    LOSS_THREADS,
    LOSS_NO_ROOM,
    LOSS_INTERRUPTED,
    LOSS_NAMES,
    LOSS_HOOKS,
    LOSS_TIMERS,

    LOSS_CORRUPT,
    LOSS_PROCESSES,
    LOSS_STREAMS,
    LOSS_BACKLOG,
    LOSS_DAMAGED_CHUNKS,
    LOSS_PERF,
    LOSS_DETAIL,
    LOSS_BRIEF_ZONES,
    LOSS_UNKNOWN,       /* records, entries and losses of kinds that only a newer judder knows */
    LOSS_PRESENT_TIMES, /* given by the program, and stepping back */
    LOSS_MODULES,
    LOSS_JIT_CODE,
    LOSS_GPU_TIMES, /* frames with work that got no timestamps, or false ones */
    LOSSES,
};

/* The losses that wire/segment.h gives for an enum jd_ring_kind and an enum jd_drop. LOSS_UNKNOWN for any other. */
enum loss loss_of_ring(uint32_t ring);
enum loss loss_of_drop(uint32_t drop);

struct loss_description {
    const char *key;        /* in JSON */
    const char *one, *many; /* what follows a count */
    const char *rest;
};

extern const struct loss_description LOSS_DESCRIPTIONS[LOSSES];

struct note_description {
    const char *key;
    const char *text;
};

/* By enum note_kind. A description's text is printed after the note's own text. */
extern const struct note_description NOTE_DESCRIPTIONS[NOTE_KINDS];
