#include "ui/cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/same_file.h"
#include "base/units.h"
#include "recorder/launch/launch.h"
#include "ui/cli/output_names.h"
#include "ui/text/statistics.h"
#include "ui/text/summary.h"

static void on_stall(void *recording, const struct stream_report *stream, const struct stall *stall) {
    sound_stall_alarm(&((struct recording *)recording)->alarm, stream, stall);
}

static void on_progress(void *recording, struct analysis *analysis, bool last) {
    stats_file_update(&((struct recording *)recording)->stats, analysis, last);
    metrics_update(&((struct recording *)recording)->metrics, analysis, last);
}

static void on_frame(void *recording, const struct stream_report *stream, const struct frame *frame) {
    meter_add_frame(&((struct recording *)recording)->metrics.meter, stream, frame);
}

static void on_cause(void *recording, const struct stream_report *stream, const struct hitch *hitch,
                     const struct cause *cause) {
    meter_add_cause(&((struct recording *)recording)->metrics.meter, stream, hitch, cause);
}

char **recording_read_flags(struct recording *recording, const struct command *command, const struct flag *flags,
                            int count, char **words, bool stop_at_first) {
    struct recorder_options *options = &recording->options;
    options->watch.stall_ns = 250 * MILLISECOND;
    options->watch.long_pause_ns = 20 * MILLISECOND;
    const char *stall = getenv("JUDDER_STALL");
    if (stall && *stall)
        read_value(command, &(struct flag)STALL_FLAG(*recording), "JUDDER_STALL", stall);
    char **rest = read_flags(command, flags, count, words, stop_at_first);
    if (recording->keep && !read_frame_range(recording->keep, &options->keep))
        refuse_usage(command, "--keep takes \"all\" or frame numbers such as 100-200, not \"%s\"", recording->keep);
    options->analysis = (struct analysis_options){
        .summary_only = true, .on_stall = recording->quiet ? NULL : on_stall, .context = recording};
    if (metrics_are_wanted(&recording->metrics)) {
        options->analysis.on_frame = on_frame;
        options->analysis.on_cause = on_cause;
    }
    options->on_progress = on_progress;
    int64_t shortest_ns = min_ns(recording->stats.every_ns ? recording->stats.every_ns : TIME_MAX,
                                 recording->metrics.every_ns ? recording->metrics.every_ns : TIME_MAX);
    options->progress_every_ns = shortest_ns < 2 * SECOND ? max_ns(shortest_ns / 4, 100 * MILLISECOND) : 0;
    return rest;
}

/* A recorder holds a lock on its file, so that a second one with the same name is refused before it empties the file.
 * The name is checked again afterwards, since --max-size moves a recording to a new file. A file system with no locks,
 * or a pipe or device, gets no protection. */
static bool take_over(int fd, const char *path, struct error *error) {
    struct stat file;
    if (fstat(fd, &file) || !S_ISREG(file.st_mode))
        return true;
    bool is_locked = flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
    if (is_locked || !is_file_at(&file, path))
        return fail(error, "another judder is recording to %s; name another file with -o", path);
    return !ftruncate(fd, 0) || fail(error, "cannot write %s: %s", path, strerror(errno));
}

static bool open_output(struct recording *recording, struct error *error) {
    struct recorder_options *options = &recording->options;
    if (!options->output_path) {
        options->output_fd = create_recording(options->command[0], recording->output_path, error);
        options->output_path = recording->output_path;
        recording->created_output = options->output_fd >= 0;
        return recording->created_output && take_over(options->output_fd, options->output_path, error);
    }
    struct stat file;
    bool existed = !stat(options->output_path, &file);
    if (existed && options->max_size && !S_ISREG(file.st_mode))
        return fail(error, "%s is not a regular file, so --max-size cannot shorten it", options->output_path);
    options->output_fd =
        open(options->output_path, (options->max_size ? O_RDWR : O_WRONLY) | O_CREAT | O_CLOEXEC, 0600);
    if (options->output_fd < 0)
        return fail(error, "cannot write %s: %s", options->output_path, strerror(errno));
    if (!take_over(options->output_fd, options->output_path, error))
        return false;
    recording->created_output = !existed;
    return true;
}

bool recording_prepare(struct recording *recording, struct error *error) {
    if (!metrics_start(&recording->metrics, recording->options.command[0], recording->quiet, error) ||
        !stats_file_start(&recording->stats, recording->options.watch.long_pause_ns, error) ||
        !open_output(recording, error))
        return false;
    recording->recorder = recorder_new(&recording->options, &recording->session, error);
    return recording->recorder && session_publish(&recording->session, error);
}

/* A service's standard error is often nowhere. If it is the journal, that is where syslog leads too. */
void recording_note_detached(struct recording *recording) {
    recording->alarm.to_syslog = !isatty(STDERR_FILENO) && (getenv("INVOCATION_ID") || launch_error_goes_nowhere());
}

int recording_give_up(struct recording *recording, int status) {
    if (recording->created_output)
        unlink(recording->options.output_path);
    session_close(&recording->session);
    return status;
}

static void show_summary(void *report) {
    struct printer printer = printer_for(stderr);
    end_line(&printer);
    print_summary(&printer, report, terminal_size_of(STDERR_FILENO));
    end_line(&printer);
}

bool recording_conclude(struct recording *recording, int wait_status) {
    struct recorder_outcome outcome = recorder_finish(recording->recorder, wait_status);
    metrics_stop(&recording->metrics);
    session_close(&recording->session);
    /* The program's exit status must come through whatever happens to the summary. */
    if (outcome.report && !recording->quiet && !run_guarded(show_summary, (void *)outcome.report))
        say("out of memory for the summary");
    if (!outcome.file_is_whole)
        say("%s holds only the first part of the run", recording->options.output_path);
    else if (!recording->quiet)
        say("saved %s; judder report says more", recording->options.output_path);
    if (outcome.report && recording->prints_statistics)
        print_statistics(stderr, &outcome.report->statistics);
    recorder_free(recording->recorder);
    return outcome.file_is_whole;
}
