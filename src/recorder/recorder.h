/* The recorder passes batches through three stages:
 *
 *     collector              ->  unwinding                ->  retention
 *     copies evidence, and       opens binaries, and          names frames, and
 *     never waits for disk       shrinks copies of stacks     writes the file
 *
 * The collector has a thread, and two more share the other stages (pipeline.h). So files are opened before a program
 * can delete them, and stack copies do not pile up, while retention reads debug information. If any stage fails,
 * recording ends and the caller is not affected. */
#pragma once

#include "analysis/analysis.h"
#include "model/frame_range.h"
#include "recorder/launch/session.h"
#include "recorder/sources/shared/source.h"

struct recorder_options {
    char *const *command;
    int output_fd; /* an empty file, which the recorder takes over */
    const char *output_path;
    uint64_t max_size;    /* 0 for no limit */
    uint64_t debug_bytes; /* 0 for the default */
    uint32_t sample_hz;
    enum jd_clock clock;
    struct watch_options watch;
    bool without_perf;
    bool count_calls;
    bool without_sound;
    bool without_screen;
    bool attached; /* the program was not started for this recording */
    struct frame_range keep;
    const char *frame_symbol;                                          /* may be null */
    const char *frame_threads, *timer_threads, *skipped_timer_threads; /* lists of names; may be null */
    struct analysis_options analysis;

    /* Called in the retention stage once or twice a second, also while the program hangs, and once more
     * with `last` after analysis_finish. May be null. It gets the context of `analysis`. */
    void (*on_progress)(void *context, struct analysis *analysis, bool last);
    int64_t progress_every_ns; /* if it is needed more often; else 0 */
};

/* Whether samples may come from a signal on this kernel. */
bool cpu_timers_are_harmless(void);

struct recorder;

/* Fills in the session's settings and writes the file's header. Starts no thread, so the process may still fork. */
struct recorder *recorder_new(const struct recorder_options *options, struct session *session, struct error *error);

/* For a child of fork that is to record in its parent's place, before the parent goes on to exec. */
void recorder_follow_fork(struct recorder *recorder);

/* The threads take the caller's signal mask. */
void recorder_start(struct recorder *recorder);

/* A process was continued; every process, for a pid of 0. `start_ns` is 0 if its stop was not seen. These three
 * allocate nothing. */
void recorder_note_stop(struct recorder *recorder, uint32_t pid, int64_t start_ns, int64_t end_ns);

/* The user or the system asked for the run to end, as with Ctrl-C. */
void recorder_note_end_request(struct recorder *recorder);

/* The program has ended, having used this much; the pid is 0 if that is not known. Allocates nothing. */
void recorder_note_exit(struct recorder *recorder, uint32_t pid, struct jd_footprint footprint);

bool recorder_has_processes(struct recorder *recorder);

struct recorder_outcome {
    const struct report *report; /* null if recording failed */
    bool file_is_whole;
};

/* Ends the recording. The report lasts until recorder_free. */
struct recorder_outcome recorder_finish(struct recorder *recorder, int wait_status);
void recorder_free(struct recorder *recorder);
