/* What the analysis finds, ready to be printed. Names and stacks belong to the analysis's catalog. */
#pragma once

#include "analysis/cause/bottleneck.h"
#include "analysis/cause/fixes.h"
#include "analysis/cause/gpu_usage.h"
#include "analysis/cause/path_sum.h"
#include "analysis/findings/finding.h"
#include "analysis/frames/pauses.h"
#include "analysis/frames/screen.h"
#include "analysis/frames/tally.h"
#include "analysis/marks.h"
#include "analysis/profile/profile.h"
#include "analysis/sound.h"
#include "analysis/statistics.h"
#include "analysis/trace_log.h"
#include "model/log_summary.h"
#include "model/losses.h"

/* A frame's time on one thread group in one kind. */
struct part {
    struct thread_group thread_group;
    enum kind kind;
    int64_t ns;
    const char *state; /* as its program declared it, or null */
};

struct hitch {
    uint64_t number;
    enum frame_class class;
    int32_t missed;
    int64_t start_ns, end_ns, expected_ns;
    struct cause *cause;              /* null in a log; it is final only once the analysis has finished */
    const struct cause *other_causes; /* each would have made the frame late by itself too */
    size_t other_cause_count;
    const struct part *parts; /* in order of first appearance; they sum to the interval */
    size_t part_count;
    const struct part *peer_parts; /* what other processes did in those parts that were waits for them */
    size_t peer_part_count;
    const struct op *ops;
    size_t op_count;
    uint32_t group; /* the id of the one that counts it, or 0 */
    struct gpu_figures gpu;
    struct gpu_figures gpu_reason; /* in a log: of the frame whose GPU time explains this hitch, or zeroes */
    struct cycle cycle;
    bool is_catching_up; /* it shares the cause of the late cycle before it */
};

struct stream_report {
    uint32_t id;
    const char *name;
    enum jd_source source;
    uint32_t pid; /* 0 in a log */
    struct totals totals;
    struct rate rate;
    struct screen screen;
    bool ended;
    uint64_t first_number;          /* of the frame that its judge calls 1 */
    uint64_t frames_dropped;        /* counted in the totals, but from segments that the file no longer holds */
    uint64_t on_demand_frames;      /* not judged, since it is a secondary window that had nothing to draw */
    struct frame_range own_numbers; /* of its first and last frame, if the program numbered them itself */
    ARRAY(struct hitch) hitches;
    struct bottlenecks bottlenecks;
    struct gpu_usage gpu_usage; /* of its process, while it presented */
    group_array groups;
    struct fixes fixes; /* once finished */
    struct sound_report sound;
    struct path_sum path; /* of the frames that the options ask for */
    bool is_picked;       /* the user asked for it beside the picture */
};

static inline bool stream_has_cycles(const struct stream_report *stream) {
    return jd_stream_kind_of(stream->source) != JD_STREAM_PICTURE;
}

/* Such streams come after the picture's, and are in a gate only if there is no picture. */
static inline bool stream_is_beside_picture(const struct stream_report *stream) {
    return stream_has_cycles(stream) || stream->is_picked;
}

/* "picture", "sound", "timer" or "own" */
const char *stream_kind_word(enum jd_stream_kind kind);

static inline const char *stream_kind_name(const struct stream_report *stream) {
    return stream_kind_word(jd_stream_kind_of(stream->source));
}

/* A program's picture and its sound have one name, so --stream also takes a kind. */
bool stream_answers_to(const struct stream_report *stream, const char *name);

/* The number that reports give a frame. */
static inline uint64_t frame_label(const struct stream_report *stream, const struct frame *frame) {
    return frame->present.own_number ? frame->present.own_number : frame->number + stream->first_number - 1;
}

/* A piece of one frame's path. */
struct frame_step {
    int64_t start_ns, end_ns;
    struct thread_group thread_group;
    enum kind kind;
    enum jd_wait wait;
    const struct stack *stack;
    const char *text;
    const char *state;
    struct outsider outsider;
    bool is_pacing;
    bool lacks_guest_waker;
    bool has_waiter;
    struct via_step waiter; /* who was waiting for this thread meanwhile */
};

/* The frame that was asked for by number, in one stream. */
struct frame_report {
    uint32_t stream;
    struct hitch frame; /* whatever its class; with a cause only if it is a hitch */
    bool has_detail;
    ARRAY(struct frame_step) steps; /* in time order */
};

struct stall_thread {
    uint32_t serial;
    struct thread_group thread_group;
    bool running;
    enum jd_wait wait;
    uint64_t object;
    uint32_t holder; /* the serial number of the thread that has the lock, or 0 */
    const struct stack *stack;
    const char *text;
};

/* A run that ends in a shorter stall did not hang. */
#define LEAST_HANG_NS INT64_C(1000000000)

struct stall {
    uint32_t stream;
    uint32_t presenter;
    int64_t start_ns, dump_ns, end_ns;
    bool ended;         /* by a present, rather than by the end of the stream */
    bool exited;        /* the program was shutting down, and then exited of its own accord */
    bool by_flag_alone; /* a static present may yet show that the picture had stopped moving */
    bool withdrawn;     /* that happened, or its window was idle; only on_stall sees such a stall */
    bool may_be_rest;   /* a timer loop's thread may just have left its loop, so this is no hang */
    bool announced;     /* on_stall has been told of the dump */
    int64_t recorder_late_ns, recorder_starved_ns;
    const char *pause;
    bool handover;
    bool stopped; /* the whole process was */
    ARRAY(struct stall_thread) threads;
};

static inline bool stall_is_hang(const struct stall *stall) {
    return !stall->ended && !stall->exited && !stall->may_be_rest && stall->end_ns - stall->start_ns >= LEAST_HANG_NS;
}

typedef ARRAY(struct fact_entry) fact_array; /* each key once, in order of first appearance */

struct machine_report {
    fact_array facts;
    uint32_t watched, active; /* sets of conditions; the latter as of `active_until_ns` */
    int64_t active_until_ns;
    int64_t active_ns[CONDITIONS];
    uint32_t undecided; /* once finished: those that went with many of some stream's hitches, by chance or not */
    bool hides_processes;
};

struct report {
    bool is_log;
    struct log_summary log;
    struct run_entry run;
    int64_t start_ns, end_ns;
    int64_t from_ns, to_ns; /* the range that was asked for, as in the options */
    bool whole;             /* the recorder saw the run end */
    uint32_t wait_status;
    uint64_t processes;
    uint64_t losses[LOSSES];
    struct cost cost;
    int64_t cost_over_ns; /* 0 if the file does not say */
    ARRAY(struct note_entry) notes;
    fact_array facts;
    struct machine_report machine;
    struct pause_totals pauses;
    struct statistics statistics;
    struct profile profile;                         /* empty with `summary_only` */
    struct tally tally;                             /* only with `summary_only` */
    ARRAY(struct stream_report *) streams;          /* once finished, the picture's first, and then by their frames */
    ARRAY(struct stream_report *) unlisted_streams; /* timer loops of processes that went on to present */
    finding_array findings;                         /* once finished */
    ARRAY(struct stall) stalls;
    struct marks marks;
    ARRAY(struct frame_report) frames;
    struct trace_log traces; /* only if the options ask for them */
};

void report_free(struct report *report);

/* A range may count changes that it has no record of. */
static inline bool rate_change_is_known(const struct rate_change *change) {
    return change->from_hz > 0 || change->to_hz > 0;
}

/* The one with most frames, of those that are still open if any is. A picture comes before any other stream.
 * Null before the first. */
const struct stream_report *report_leading_stream(const struct report *report);

/* The stream must have a group with that id. */
const struct group *stream_group(const struct stream_report *stream, uint32_t id);

/* Null if the program did not say. */
const char *report_fact(const struct report *report, const char *key);

/* How much longer a hitch took than it should have. */
static inline int64_t hitch_lost_ns(const struct hitch *hitch) {
    int64_t lost_ns = hitch->end_ns - hitch->start_ns - hitch->expected_ns;
    return lost_ns > 0 ? lost_ns : 0;
}

bool report_has_note(const struct report *report, enum note_kind kind);
