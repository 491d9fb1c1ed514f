#include "recorder/recorder.h"

#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/faults.h"
#include "recorder/launch/bell.h"
#include "recorder/perf/perf.h"
#include "recorder/pipeline.h"
#include "recorder/retain/retention.h"
#include "recorder/sources/collector.h"
#include "recorder/symbols/helper.h"
#include "recorder/unwinding/code_jobs.h"
#include "wire/timers.h"

static const int64_t HAND_OVER_EVERY_NS = 500 * MILLISECOND, READ_PERF_MAPS_EVERY_NS = 4 * MILLISECOND;

enum { BATCH_BYTES = 512 << 10, BACKLOG_BYTES = 12 << 20, MAX_STOPS = 16, THREAD_STACK_BYTES = 1 << 20 };

struct stop {
    uint32_t pid;
    int64_t start_ns, end_ns;
};

struct recorder {
    struct recorder_options options;
    struct session *session;
    struct tick_clock clock;
    struct entry run;
    char command_line[NAME_MAX_BYTES];
    bool samples_are_unsafe;
    struct perf perf;
    struct file_writer *file;
    struct analysis *analysis;
    const struct report *report;
    struct collector collector;
    struct code_jobs *code_jobs;
    struct retention retention;
    struct pipeline pipeline;
    pthread_t threads[1 + PIPELINE_WORKERS];
    size_t thread_count;

    _Atomic size_t live_processes;

    pthread_mutex_t lock; /* guards what follows */
    struct stop stops[MAX_STOPS];
    size_t stop_count;
    bool program_has_ended, ending, failed;
    struct end_entry end;
};

bool cpu_timers_are_harmless(void) {
    return jd_cpu_timers_are_harmless();
}

static uint32_t evidence_of(const struct recorder *recorder) {
    uint32_t capabilities = recorder->perf.capabilities;
    return (recorder->options.attached ? 0u : EVIDENCE_AGENT) |
           (capabilities & PERF_SWITCHES ? EVIDENCE_SWITCHES : 0u) |
           (capabilities & PERF_WAKEUPS ? EVIDENCE_WAKEUPS : 0u) |
           (capabilities & PERF_SAMPLES ? EVIDENCE_PERF_SAMPLES : 0u) |
           (capabilities & PERF_KERNEL ? EVIDENCE_KERNEL : 0u);
}

static void describe_run(struct recorder *recorder) {
    size_t length = 0;
    for (char *const *word = recorder->options.command; *word && length < sizeof recorder->command_line; word++)
        length += (size_t)snprintf(recorder->command_line + length, sizeof recorder->command_line - length, "%s%s",
                                   length ? " " : "", *word);
    struct timespec today;
    clock_gettime(CLOCK_REALTIME, &today);
    recorder->run = (struct entry){
        ENTRY_RUN, recorder->clock.anchors[0].ns,
        .run = {recorder->command_line, JUDDER_VERSION, (uint64_t)(today.tv_sec * SECOND + today.tv_nsec),
                evidence_of(recorder), recorder->samples_are_unsafe ? 0 : recorder->options.sample_hz,
                recorder->options.watch.refresh_hz, recorder->options.watch.long_pause_ns, 0}};
}

static void copy_names(char setting[JD_NAMES_BYTES], const char *names) {
    snprintf(setting, JD_NAMES_BYTES, "%s", names ? names : "");
}

struct recorder *recorder_new(const struct recorder_options *options, struct session *session, struct error *error) {
    struct recorder *recorder = allocate(sizeof *recorder);
    recorder->options = *options;
    recorder->session = session;
    tick_clock_start(&recorder->clock, options->clock);
    if (!options->attached && !options->without_perf)
        perf_start(&recorder->perf, options->sample_hz);
    bool by_perf = recorder->perf.capabilities & PERF_SAMPLES;
    recorder->samples_are_unsafe = options->sample_hz && !by_perf && !cpu_timers_are_harmless();
    struct jd_settings *settings = &session->settings;
    settings->clock = recorder->clock.kind;
    settings->ticks_per_ms = (uint32_t)(1e6 / recorder->clock.ns_per_tick + 0.5);
    settings->sample_hz = recorder->samples_are_unsafe || by_perf ? 0 : options->sample_hz;
    settings->runtime_sample_hz = by_perf && cpu_timers_are_harmless() ? options->sample_hz : settings->sample_hz;
    settings->without_screen = options->without_screen;
    settings->count_calls = options->count_calls;
    settings->times_gpu = options->watch.times_gpu;
    settings->leaves_sound_out = options->without_sound;
    snprintf(settings->frame_symbol, sizeof settings->frame_symbol, "%s",
             options->frame_symbol ? options->frame_symbol : "");
    copy_names(settings->frame_threads, options->frame_threads);
    copy_names(settings->timer_threads, options->timer_threads);
    copy_names(settings->skipped_timer_threads, options->skipped_timer_threads);
    settings->keeps_picture = options->watch.symbol_beside_picture != NULL;
    describe_run(recorder);

    recorder->file = file_writer_new(options->output_fd, options->output_path, options->max_size, error);
    if (!recorder->file) {
        perf_stop(&recorder->perf);
        free(recorder);
        return NULL;
    }
    pthread_mutex_init(&recorder->lock, NULL);
    return recorder;
}

void recorder_follow_fork(struct recorder *recorder) {
    perf_follow_fork(&recorder->perf);
    recorder->run.run.evidence = evidence_of(recorder);
}

/* ---- Between the threads ---- */

static void set_failed(struct recorder *recorder) {
    pthread_mutex_lock(&recorder->lock);
    recorder->failed = true;
    pthread_mutex_unlock(&recorder->lock);
    bell_ring(recorder->session->bell);
}

static void begin_thread(struct recorder *recorder, const char *name) {
    prctl(PR_SET_NAME, name);
    catch_faults(recorder->session);
}

static bool run_stage(struct recorder *recorder, void (*work)(void *), void *argument) {
    if (run_guarded(work, argument))
        return true;
    say("the recorder ran out of memory; the recording ends here, and the program runs on");
    set_failed(recorder);
    return false;
}

/* ---- The collector's thread ---- */

static void hand_over(struct recorder *recorder, int64_t time_ns) {
    struct sink *sink = &recorder->collector.context.sink;
    size_t backlog_bytes = pipeline_add(&recorder->pipeline, sink_take_batch(sink, time_ns));
    sink->shedding = backlog_bytes > BACKLOG_BYTES;
    sink->shedding_presents = backlog_bytes > 2 * BACKLOG_BYTES;
}

/* Takes what the other threads have to say. Returns false if the recording is to end. */
static bool take_messages(struct recorder *recorder) {
    struct stop stops[MAX_STOPS];
    pthread_mutex_lock(&recorder->lock);
    recorder->failed |= fault_happened();
    memcpy(stops, recorder->stops, sizeof stops);
    size_t stop_count = recorder->stop_count;
    bool program_has_ended = recorder->program_has_ended, goes_on = !recorder->ending && !recorder->failed;
    recorder->stop_count = 0;
    recorder->program_has_ended = false;
    pthread_mutex_unlock(&recorder->lock);
    for (const struct stop *stop = stops; stop < stops + stop_count; stop++)
        collector_add_stop(&recorder->collector, stop->pid, stop->start_ns, stop->end_ns);
    if (program_has_ended)
        collector_check_all(&recorder->collector);
    return goes_on;
}

/* Routine rounds do not keep exact time, and one that is a little early will do. */
static bool is_time_to_hand_over(const struct batch *batch, int64_t age_ns, int64_t every_ns) {
    return batch->urgent || batch->replies_due || batch->has_files_to_open || age_ns >= every_ns / 8 * 7 ||
           batch_bytes(batch) > BATCH_BYTES;
}

static void collect(void *context) {
    struct recorder *recorder = context;
    struct collector *collector = &recorder->collector;
    struct sink *sink = &collector->context.sink;
    collector_start(collector, recorder->session, &recorder->clock, &recorder->options.watch,
                    recorder->perf.capabilities ? &recorder->perf : NULL);
    if (!recorder->options.attached)
        sink_examine_program(sink, recorder->options.command[0]);
    if (recorder->samples_are_unsafe)
        sink_add_note(sink, NOTE_NO_SAMPLES, "");

    int64_t progress_ns = recorder->options.progress_every_ns ? recorder->options.progress_every_ns : TIME_MAX;
    for (int64_t handed_over_ns = monotonic_ns();;) {
        int64_t late_ns = collector_sleep(collector, progress_ns);
        int64_t now_ns = monotonic_ns();
        collector_begin_round(collector, now_ns);
        if (!take_messages(recorder))
            break;
        collector_poll(collector, late_ns);
        recorder->live_processes = collector->processes.count;
        if (is_time_to_hand_over(sink->batch, now_ns - handed_over_ns, min_ns(progress_ns, HAND_OVER_EVERY_NS))) {
            collector_catch_up(collector);
            hand_over(recorder, handed_over_ns = now_ns);
        }
    }
    collector_finish(collector);
    if (session_has_filtered_process(recorder->session))
        sink_add_note(sink, NOTE_FILTERED, "");
    const char *frame_symbol = recorder->session->settings.frame_symbol;
    if (frame_symbol[0] && collector->process_count && !sink->stream_count)
        sink_add_note(sink, NOTE_NEVER_CALLED, frame_symbol);
    if (recorder->options.count_calls && collector->process_count && !sink->has_counted_calls)
        sink_add_note(sink, NOTE_NO_CALLS, "");
    hand_over(recorder, monotonic_ns());
}

static void *run_collector(void *context) {
    struct recorder *recorder = context;
    begin_thread(recorder, "judder-collect");
    run_stage(recorder, collect, recorder);
    pthread_mutex_lock(&recorder->lock);
    recorder->live_processes = 0;
    recorder->end.processes = recorder->collector.process_count;
    pthread_mutex_unlock(&recorder->lock);
    pipeline_add(&recorder->pipeline, NULL);
    session_withdraw(recorder->session);
    return NULL;
}

/* ---- The workers ---- */

struct batch_work {
    struct recorder *recorder;
    struct batch *batch;
    bool follows_perf_map;
};

static void unwind_batch(void *context) {
    struct batch_work *work = context;
    struct recorder *recorder = work->recorder;
    recorder->code_jobs = recorder->code_jobs ? recorder->code_jobs : code_jobs_new();
    if (work->batch)
        code_jobs_run(recorder->code_jobs, work->batch);
    work->follows_perf_map = code_jobs_read_jit_files(recorder->code_jobs);
}

static bool unwind_stage(void *recorder, struct batch *batch, int64_t *again_ns) {
    struct batch_work work = {recorder, batch, false};
    bool succeeded = run_stage(recorder, unwind_batch, &work);
    if (work.follows_perf_map)
        *again_ns = monotonic_ns() + READ_PERF_MAPS_EVERY_NS;
    return succeeded;
}

static void tell_progress(struct recorder *recorder, bool last) {
    if (recorder->options.on_progress)
        recorder->options.on_progress(recorder->options.analysis.context, recorder->analysis, last);
}

static void start_retention(void *context) {
    struct recorder *recorder = context;
    recorder->analysis = analysis_new(&recorder->options.analysis);
    recorder->retention.chunk_writer.stack_symbolizer.debug_bytes = recorder->options.debug_bytes;
    retention_start(&recorder->retention, recorder->file, recorder->analysis, &recorder->run, recorder->options.keep);
}

static void retain_batch(void *context) {
    const struct batch_work *work = context;
    retention_add(&work->recorder->retention, work->batch);
    tell_progress(work->recorder, false);
}

static void finish_retention(void *context) {
    struct recorder *recorder = context;
    pthread_mutex_lock(&recorder->lock);
    bool failed = recorder->failed;
    pthread_mutex_unlock(&recorder->lock);
    retention_finish(&recorder->retention, failed ? NULL : &recorder->end);
    const struct report *report = analysis_finish(recorder->analysis);
    tell_progress(recorder, true);
    recorder->report = report;
}

static bool start_stage(void *recorder) {
    return run_stage(recorder, start_retention, recorder);
}

static bool retain_stage(void *recorder, struct batch *batch) {
    return run_stage(recorder, retain_batch, &(struct batch_work){recorder, batch, false});
}

static bool finish_stage(void *recorder) {
    return run_stage(recorder, finish_retention, recorder);
}

static void *run_worker(void *context) {
    struct recorder *recorder = context;
    begin_thread(recorder, "judder-work");
    pipeline_work(&recorder->pipeline);
    return NULL;
}

/* ---- The caller's thread ---- */

void recorder_start(struct recorder *recorder) {
    /* Otherwise each batch gives its pages back to the kernel, and the next takes them again. */
    mallopt(M_TOP_PAD, 2 * BATCH_BYTES);
    mallopt(M_MMAP_THRESHOLD, 2 * BATCH_BYTES);
    pipeline_prepare(&recorder->pipeline,
                     &(struct pipeline_stages){unwind_stage, start_stage, retain_stage, finish_stage, recorder});
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    for (size_t index = 0; index < COUNT_OF(recorder->threads); index++) {
        int failure =
            pthread_create(&recorder->threads[index], &attributes, index ? run_worker : run_collector, recorder);
        if (failure) {
            say("cannot start the recorder: %s; the recording ends here, and the program runs on", strerror(failure));
            set_failed(recorder);
            if (!index)
                session_withdraw(recorder->session);
            break;
        }
        recorder->thread_count++;
    }
    pthread_attr_destroy(&attributes);
}

void recorder_note_stop(struct recorder *recorder, uint32_t pid, int64_t start_ns, int64_t end_ns) {
    pthread_mutex_lock(&recorder->lock);
    if (recorder->stop_count < MAX_STOPS)
        recorder->stops[recorder->stop_count++] = (struct stop){pid, start_ns, end_ns};
    pthread_mutex_unlock(&recorder->lock);
    bell_ring(recorder->session->bell);
}

void recorder_note_end_request(struct recorder *recorder) {
    pthread_mutex_lock(&recorder->lock);
    recorder->end.requested_ns = monotonic_ns();
    pthread_mutex_unlock(&recorder->lock);
}

void recorder_note_exit(struct recorder *recorder, uint32_t pid, struct jd_footprint footprint) {
    pthread_mutex_lock(&recorder->lock);
    recorder->end.pid = pid;
    recorder->end.footprint = footprint;
    recorder->program_has_ended = true;
    pthread_mutex_unlock(&recorder->lock);
    bell_ring(recorder->session->bell);
}

bool recorder_has_processes(struct recorder *recorder) {
    return recorder->live_processes && !fault_happened();
}

/* Gives up after a fault, since the thread may then never end. */
static void join_thread(pthread_t thread) {
    struct timespec deadline;
    do {
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
    } while (!fault_happened() && pthread_timedjoin_np(thread, NULL, &deadline));
}

struct recorder_outcome recorder_finish(struct recorder *recorder, int wait_status) {
    pthread_mutex_lock(&recorder->lock);
    recorder->ending = true;
    recorder->end.wait_status = (uint32_t)wait_status;
    pthread_mutex_unlock(&recorder->lock);
    bell_ring(recorder->session->bell);
    for (size_t index = 0; index < recorder->thread_count; index++)
        join_thread(recorder->threads[index]);
    if (fault_happened()) {
        exit_soon(wait_status);
        return (struct recorder_outcome){NULL, false};
    }

    struct error error;
    bool closed = file_writer_close(recorder->file, &error);
    if (!closed)
        say("%s", error.text);
    return (struct recorder_outcome){recorder->report, closed && recorder->report && recorder->report->whole &&
                                                           !recorder->retention.chunk_writer.failure.text[0]};
}

/* After a failure, the threads' data may be half changed, and is left alone. */
void recorder_free(struct recorder *recorder) {
    if (fault_happened() || recorder->failed)
        return;
    perf_stop(&recorder->perf);
    helper_stop(); /* or it would be told of each file that is closed */
    retention_free(&recorder->retention);
    code_jobs_free(recorder->code_jobs);
    collector_free(&recorder->collector);
    if (recorder->analysis)
        analysis_free(recorder->analysis);
    free(recorder);
}
