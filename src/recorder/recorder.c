#include "recorder/recorder.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <time.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/faults.h"
#include "recorder/perf/perf.h"
#include "recorder/retain/retention.h"
#include "recorder/sources/collector.h"
#include "recorder/unwinding/code_jobs.h"
#include "wire/timers.h"

static const int64_t HAND_OVER_EVERY_NS = 100 * MILLISECOND, READ_PERF_MAPS_EVERY_NS = 4 * MILLISECOND;

enum { BATCH_BYTES = 512 << 10, BACKLOG_BYTES = 12 << 20, MAX_STOPS = 16, THREAD_STACK_BYTES = 1 << 20 };

struct stop {
    uint32_t pid;
    int64_t start_ns, end_ns;
};

/* The batches that wait for a thread. */
struct batch_queue {
    struct batch_list batches;
    pthread_cond_t changed;
    bool closed; /* no more will come */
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
    pthread_t threads[3];
    size_t thread_count;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t wake_collector;
    struct batch_queue to_unwind, to_retain;
    struct stop stops[MAX_STOPS];
    size_t stop_count;
    size_t live_processes;
    bool ending, failed;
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
    settings->count_calls = options->count_calls;
    snprintf(settings->frame_symbol, sizeof settings->frame_symbol, "%s",
             options->frame_symbol ? options->frame_symbol : "");
    describe_run(recorder);

    recorder->file = file_writer_new(options->output_fd, options->output_path, options->max_size, error);
    if (!recorder->file) {
        perf_stop(&recorder->perf);
        free(recorder);
        return NULL;
    }
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&recorder->lock, NULL);
    pthread_cond_init(&recorder->wake_collector, &monotonic);
    pthread_cond_init(&recorder->to_unwind.changed, &monotonic);
    pthread_cond_init(&recorder->to_retain.changed, NULL);
    return recorder;
}

void recorder_follow_fork(struct recorder *recorder) {
    perf_follow_fork(&recorder->perf);
    recorder->run.run.evidence = evidence_of(recorder);
}

/* ---- Between the threads ---- */

/* A null batch closes the queue. Returns the bytes in both queues. */
static size_t queue_push(struct recorder *recorder, struct batch_queue *queue, struct batch *batch) {
    pthread_mutex_lock(&recorder->lock);
    if (batch)
        batch_list_push(&queue->batches, batch);
    queue->closed = !batch;
    size_t backlog_bytes = recorder->to_unwind.batches.bytes + recorder->to_retain.batches.bytes;
    pthread_mutex_unlock(&recorder->lock);
    pthread_cond_signal(&queue->changed);
    return backlog_bytes;
}

/* Null when no more will come. */
static struct batch *queue_pop(struct recorder *recorder, struct batch_queue *queue) {
    pthread_mutex_lock(&recorder->lock);
    while (!queue->batches.first && !queue->closed)
        pthread_cond_wait(&queue->changed, &recorder->lock);
    struct batch *batch = batch_list_pop(&queue->batches);
    pthread_mutex_unlock(&recorder->lock);
    return batch;
}

static void set_failed(struct recorder *recorder) {
    pthread_mutex_lock(&recorder->lock);
    recorder->failed = true;
    pthread_mutex_unlock(&recorder->lock);
}

static void run_stage(struct recorder *recorder, const char *thread_name, void (*work)(void *)) {
    prctl(PR_SET_NAME, thread_name);
    catch_faults(recorder->session);
    if (run_guarded(work, recorder))
        return;
    say("the recorder ran out of memory; the recording ends here, and the program runs on");
    set_failed(recorder);
}

/* ---- The collector's thread ---- */

static void hand_over(struct recorder *recorder, int64_t time_ns) {
    struct sink *sink = &recorder->collector.context.sink;
    size_t backlog_bytes = queue_push(recorder, &recorder->to_unwind, sink_take_batch(sink, time_ns));
    sink->shedding = backlog_bytes > BACKLOG_BYTES;
    sink->shedding_presents = backlog_bytes > 2 * BACKLOG_BYTES;
}

struct messages {
    struct stop stops[MAX_STOPS];
    size_t stop_count;
    bool ending;
};

static struct messages sleep_until(struct recorder *recorder, int64_t time_ns) {
    struct messages messages;
    pthread_mutex_lock(&recorder->lock);
    recorder->failed |= fault_happened();
    recorder->live_processes = recorder->collector.processes.count;
    if (!recorder->ending && !recorder->failed)
        pthread_cond_timedwait(&recorder->wake_collector, &recorder->lock,
                               &(struct timespec){time_ns / SECOND, time_ns % SECOND});
    memcpy(messages.stops, recorder->stops, sizeof messages.stops);
    messages.stop_count = recorder->stop_count;
    messages.ending = recorder->ending || recorder->failed;
    recorder->stop_count = 0;
    pthread_mutex_unlock(&recorder->lock);
    return messages;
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

    int64_t due_ns = monotonic_ns();
    int64_t handed_over_ns = due_ns;
    for (;;) {
        struct messages messages = sleep_until(recorder, due_ns);
        int64_t now_ns = monotonic_ns();
        for (const struct stop *stop = messages.stops; stop < messages.stops + messages.stop_count; stop++)
            collector_add_stop(collector, stop->pid, stop->start_ns, stop->end_ns);
        if (messages.ending)
            break;
        due_ns = collector_poll(collector, max_ns(now_ns - due_ns, 0));
        const struct batch *batch = sink->batch;
        if (batch->urgent || batch->replies_due || batch->has_files_to_open ||
            now_ns - handed_over_ns >= HAND_OVER_EVERY_NS || batch_bytes(batch) > BATCH_BYTES)
            hand_over(recorder, handed_over_ns = now_ns);
    }
    collector_finish(collector);
    if (session_has_filtered_process(recorder->session))
        sink_add_note(sink, NOTE_FILTERED, "");
    const char *frame_symbol = recorder->session->settings.frame_symbol;
    if (frame_symbol[0] && collector->process_count && !sink->stream_count)
        sink_add_note(sink, NOTE_NEVER_CALLED, frame_symbol);
    hand_over(recorder, monotonic_ns());
}

static void *run_collector(void *context) {
    struct recorder *recorder = context;
    run_stage(recorder, "judder-collect", collect);
    pthread_mutex_lock(&recorder->lock);
    recorder->live_processes = 0;
    recorder->end.processes = recorder->collector.process_count;
    pthread_mutex_unlock(&recorder->lock);
    queue_push(recorder, &recorder->to_unwind, NULL);
    session_withdraw(recorder->session);
    return NULL;
}

/* ---- The unwinding thread ---- */

/* Returns false if the time ran out before queue_pop could return. */
static bool wait_for_batch(struct recorder *recorder, int64_t until_ns) {
    struct batch_queue *queue = &recorder->to_unwind;
    pthread_mutex_lock(&recorder->lock);
    if (!queue->batches.first && !queue->closed)
        pthread_cond_timedwait(&queue->changed, &recorder->lock,
                               &(struct timespec){until_ns / SECOND, until_ns % SECOND});
    bool is_ready = queue->batches.first || queue->closed;
    pthread_mutex_unlock(&recorder->lock);
    return is_ready;
}

static void unwind_batches(void *context) {
    struct recorder *recorder = context;
    recorder->code_jobs = code_jobs_new();
    for (struct batch *batch; (batch = queue_pop(recorder, &recorder->to_unwind));) {
        code_jobs_run(recorder->code_jobs, batch);
        queue_push(recorder, &recorder->to_retain, batch);
        while (code_jobs_read_jit_files(recorder->code_jobs) &&
               !wait_for_batch(recorder, monotonic_ns() + READ_PERF_MAPS_EVERY_NS))
            continue;
    }
}

static void *run_unwinding(void *context) {
    struct recorder *recorder = context;
    run_stage(recorder, "judder-unwind", unwind_batches);
    queue_push(recorder, &recorder->to_retain, NULL);
    return NULL;
}

/* ---- The retention thread ---- */

static void tell_progress(struct recorder *recorder, bool last) {
    if (recorder->options.on_progress)
        recorder->options.on_progress(recorder->options.analysis.context, recorder->analysis, last);
}

static void retain_batches(void *context) {
    struct recorder *recorder = context;
    recorder->analysis = analysis_new(&recorder->options.analysis);
    recorder->retention.chunk_writer.stack_symbolizer.debug_bytes = recorder->options.debug_bytes;
    retention_start(&recorder->retention, recorder->file, recorder->analysis, &recorder->run, recorder->options.keep);
    for (struct batch *batch; (batch = queue_pop(recorder, &recorder->to_retain));) {
        retention_add(&recorder->retention, batch);
        tell_progress(recorder, false);
    }
    pthread_mutex_lock(&recorder->lock);
    bool failed = recorder->failed;
    pthread_mutex_unlock(&recorder->lock);
    retention_finish(&recorder->retention, failed ? NULL : &recorder->end);
    const struct report *report = analysis_finish(recorder->analysis);
    tell_progress(recorder, true);
    recorder->report = report;
}

static void *run_retention(void *context) {
    run_stage(context, "judder-keep", retain_batches);
    return NULL;
}

/* ---- The caller's thread ---- */

void recorder_start(struct recorder *recorder) {
    void *(*const routines[])(void *) = {run_collector, run_unwinding, run_retention};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    for (size_t index = 0; index < COUNT_OF(routines); index++) {
        int failure = pthread_create(&recorder->threads[index], &attributes, routines[index], recorder);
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
    pthread_mutex_unlock(&recorder->lock);
}

bool recorder_has_processes(struct recorder *recorder) {
    pthread_mutex_lock(&recorder->lock);
    bool any = recorder->live_processes && !fault_happened();
    pthread_mutex_unlock(&recorder->lock);
    return any;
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
    pthread_cond_signal(&recorder->wake_collector);
    pthread_mutex_unlock(&recorder->lock);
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
    retention_free(&recorder->retention);
    code_jobs_free(recorder->code_jobs);
    collector_free(&recorder->collector);
    if (recorder->analysis)
        analysis_free(recorder->analysis);
    free(recorder);
}
