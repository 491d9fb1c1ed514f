/* A stream's frames in consecutive blocks of equal length, for the method of batch means. Hitches come in bursts, so
 * frames are not independent trials, but long blocks nearly are: the variance between blocks estimates how much a
 * second run would differ. A zeroed series is empty. */
#pragma once

#include "analysis/frames/distribution.h"
#include "analysis/frames/judge.h"
#include "analysis/frames/screen.h"

/* At this many blocks, neighbours are merged in pairs and the block length doubles. */
enum { SERIES_MAX_BLOCKS = 64 };

struct block {
    uint64_t timed_frames, late_frames;
    uint64_t freezes;            /* and gaps */
    double lost_s, lost_squares; /* the seconds that each hitch lost, and their squares */
    int64_t rest_ns;             /* between cycles, which their intervals leave out */
    struct distribution intervals;
};

struct series {
    ARRAY(struct block) blocks;
    unsigned doublings; /* of the blocks' length */
    int64_t usual_ns;   /* what the last timed frame should have taken */
};

static inline bool counts_as_freeze(enum frame_class class) {
    return class == FRAME_FREEZE || class == FRAME_GAP;
}

/* Leaves out what says nothing of the motion: static and lost frames, and handovers. */
void series_add(struct series *series, const struct frame *frame);

/* A time on screen counts as a frame, which is late if it ended in a holdup. */
void series_add_picture(struct series *series, const struct picture *picture);

/* The length of every block but the last. */
uint64_t series_block_frames(const struct series *series);

/* All blocks as one. The caller frees its intervals. */
struct block series_sum(const struct series *series);

void series_free(struct series *series);
