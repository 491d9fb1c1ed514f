/* The one table of what can be lost on the way to a report, and of the notes on a run. Every report shows them. */
#pragma once

#include "model/entry.h"

/* Recordings store these numbers, so new ones go last. */
enum loss {
    /* Overwritten before the recorder read them, in the order of enum jd_ring_kind. */
    LOSS_PRESENTS,
    LOSS_WAITS,
    LOSS_STACKS,
    LOSS_PROGRAM_RECORDS,
    /* Left out by the program's side, in the order of enum jd_drop. */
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
    LOSSES,
};

_Static_assert((int)LOSS_THREADS == JD_RINGS && LOSS_CORRUPT == LOSS_THREADS + JD_DROPS, "losses follow the wire");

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

/* By enum note_kind. Their text follows the note's own. */
extern const struct note_description NOTE_DESCRIPTIONS[NOTE_KINDS];
