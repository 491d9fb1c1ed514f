/* judder run */
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/file_writer.h"
#include "cli/command.h"
#include "cli/recordings.h"
#include "cli/stall_alarm.h"
#include "cli/stats_file.h"
#include "output/text.h"
#include "record/environment.h"
#include "record/launch.h"
#include "record/programs.h"
#include "record/supervisor.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, SUMMARY_CAUSES = 5, USUAL_SAMPLE_HZ = 250 };

struct run {
    struct recorder_options options;
    bool detach, quiet;
    bool created_output;
    char output_path[PATH_MAX];
    struct stall_alarm alarm;
    struct stats_file stats;
    struct inheritance inheritance;
    struct session session;
    struct recorder *recorder;
    char **environment;
};

static void on_stall(void *run, const struct stream_report *stream, const struct stall *stall) {
    sound_stall_alarm(&((struct run *)run)->alarm, stream, stall);
}

static void on_progress(void *run, struct analysis *analysis, bool last) {
    stats_file_update(&((struct run *)run)->stats, analysis, last);
}

static void read_options(struct run *run, int count, char **words) {
    struct recorder_options *options = &run->options;
    const char *keep = NULL;
    uint64_t sample_hz = USUAL_SAMPLE_HZ;
    options->stall_ns = 250 * MILLISECOND;
    options->long_pause_ns = 20 * MILLISECOND;
    const struct flag flags[] = {
        {"stall", 0, VALUE_DURATION, &options->stall_ns, "TIME",
         "dump all threads after this long with no frame (250ms; 0 for never; also JUDDER_STALL)", 0, 86400e9},
        {"output", 'o', VALUE_TEXT, &options->output_path, "FILE",
         .help = "record to FILE, replacing it (PROGRAM-DATE-TIME.judder)"},
        {"refresh", 0, VALUE_NUMBER, &options->refresh_hz, "HZ",
         "take this as the display's rate, instead of inferring it", REFRESH_LEAST_HZ, REFRESH_MOST_HZ},
        {"frame-at", 0, VALUE_TEXT, &options->frame_symbol, "SYMBOL",
         .help = "count each call of this library function as a frame"},
        {"keep", 0, VALUE_TEXT, &keep, "all", .help = "keep the detail of every frame, not just of hitches"},
        {"max-size", 0, VALUE_SIZE, &options->max_size, "SIZE",
         "stay under this much disk, keeping the totals and the newest detail", MAX_SIZE_LEAST, 0x1p60},
        STATS_FLAGS(run->stats),
        {"sample-hz", 0, VALUE_COUNT, &sample_hz, "N",
         "CPU samples a second, up to the kernel's tick (250; 0 for none)", 0, 10000},
        {"debug-memory", 0, VALUE_SIZE, &options->debug_bytes, "SIZE",
         "memory for debug information, which gives lines (36M)", 1 << 10, 0x1p40},
        {"detach", 0, VALUE_NONE, &run->detach,
         .help = "let the program keep this process id, with the recorder beside it"},
        {"quiet", 'q', VALUE_NONE, &run->quiet, .help = "print no summary and no stall dumps"},
        {0},
    };
    const char *stall = getenv("JUDDER_STALL");
    if (stall && *stall)
        read_value(&RUN_COMMAND, &flags[0], "JUDDER_STALL", stall);
    options->command = read_flags(&RUN_COMMAND, flags, count, words, true);
    if (!options->command[0])
        refuse_usage(&RUN_COMMAND, "no program was given");
    if (keep && strcmp(keep, "all") != 0)
        refuse_usage(&RUN_COMMAND, "--keep takes \"all\", not \"%s\"", keep);
    if (options->frame_symbol && strlen(options->frame_symbol) >= JD_SYMBOL_BYTES)
        refuse_usage(&RUN_COMMAND, "--frame-at takes a symbol of under %d bytes", JD_SYMBOL_BYTES);
    options->keep_all = keep;
    options->sample_hz = (uint32_t)sample_hz;
    options->analysis =
        (struct analysis_options){.summary_only = true, .on_stall = run->quiet ? NULL : on_stall, .context = run};
    options->on_progress = on_progress;
}

static bool open_output(struct run *run, struct error *error) {
    struct recorder_options *options = &run->options;
    if (!options->output_path) {
        options->output_fd = create_recording(options->command[0], run->output_path, error);
        options->output_path = run->output_path;
        run->created_output = options->output_fd >= 0;
        return run->created_output;
    }
    struct stat file;
    bool existed = !stat(options->output_path, &file);
    if (existed && options->max_size && !S_ISREG(file.st_mode))
        return fail(error, "%s is no ordinary file, so --max-size cannot shorten it", options->output_path);
    options->output_fd =
        open(options->output_path, (options->max_size ? O_RDWR : O_WRONLY) | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    run->created_output = !existed && options->output_fd >= 0;
    return options->output_fd >= 0 || fail(error, "cannot write %s: %s", options->output_path, strerror(errno));
}

static int refuse_to_start(const char *program, int cause) {
    say("cannot run %s: %s", program,
        cause == ENOENT && !strchr(program, '/') ? "there is no such command" : strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int give_up(struct run *run, int status) {
    if (run->created_output)
        unlink(run->options.output_path);
    session_close(&run->session);
    return status;
}

static void conclude(struct run *run, int wait_status) {
    struct recorder_outcome outcome = recorder_finish(run->recorder, wait_status);
    session_close(&run->session);
    if (outcome.report && !run->quiet) {
        struct printer printer = printer_for(stderr);
        end_line(&printer);
        print_report(&printer, outcome.report, &(struct text_options){NULL, SUMMARY_CAUSES, true});
        end_line(&printer);
    }
    if (!outcome.file_is_whole)
        say("%s holds only the first part of the run", run->options.output_path);
    else if (!run->quiet)
        say("saved %s; judder report says more", run->options.output_path);
    recorder_free(run->recorder);
    environment_free(run->environment);
}

/* For when the limit on processes leaves no room for a recorder. */
static int run_unrecorded(struct run *run) {
    say("cannot start the recorder: %s; the program runs unrecorded", strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    give_up(run, 0);
    return refuse_to_start(run->options.command[0], launch_in_place(&run->inheritance, run->options.command, environ));
}

static int run_as_parent(struct run *run) {
    struct witness witness;
    witness_start(&witness);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that a daemon stays a descendant, which judder may read and wait for */
    pid_t program = launch_child(&run->inheritance, run->options.command, run->environment);
    if (program < 0 && errno == EAGAIN) {
        witness_end(&witness);
        errno = EAGAIN;
        return run_unrecorded(run);
    }
    if (program < 0)
        return give_up(run, refuse_to_start(run->options.command[0], errno));
    launch_step_aside();
    recorder_start(run->recorder);
    int wait_status = supervise_child(run->recorder, program, &witness);
    witness_end(&witness);
    conclude(run, wait_status);
    exit_like(wait_status);
}

static int run_detached(struct run *run) {
    pid_t program = getpid();
    struct detached detached;
    int side = launch_detached(&detached);
    if (side < 0)
        return run_unrecorded(run);
    if (side == SIDE_PROGRAM) {
        int failure = launch_in_place(&run->inheritance, run->options.command, run->environment);
        launch_call_off(&detached);
        return give_up(run, refuse_to_start(run->options.command[0], failure));
    }

    /* A service's standard error is often nowhere. If it is the journal, that is where syslog leads too. */
    run->alarm.to_syslog = !isatty(STDERR_FILENO) && (getenv("INVOCATION_ID") || launch_error_goes_nowhere());
    run->session.settings.tracer_pid = (uint32_t)getpid();
    session_publish(&run->session, &(struct error){""});
    if (!launch_release_program(&detached))
        return EXIT_TROUBLE;
    launch_step_aside();
    recorder_start(run->recorder);
    supervise_detached(run->recorder, program);
    conclude(run, 0);
    return EXIT_DONE;
}

static int run_program(int count, char **words) {
    static struct run run;
    read_options(&run, count, words);
    char path[PATH_MAX];
    int missing = find_program(run.options.command[0], path, sizeof path);
    if (missing)
        return refuse_to_start(run.options.command[0], missing);

    struct error error;
    launch_prepare(&run.inheritance);
    if (!session_open(&run.session, &error)) {
        say("%s", error.text);
        return EXIT_TROUBLE;
    }
    if (!environment_prepare(&run.session, &error) ||
        !stats_file_start(&run.stats, run.options.long_pause_ns, &error) || !open_output(&run, &error) ||
        !(run.recorder = recorder_new(&run.options, &run.session, &error)) || !session_publish(&run.session, &error)) {
        say("%s", error.text);
        return give_up(&run, EXIT_TROUBLE);
    }
    run.environment = environment_build(&run.session);
    return run.detach ? run_detached(&run) : run_as_parent(&run);
}

const struct command RUN_COMMAND = {"run", "Run a program, and record its frames and what held them up",
                                    "[OPTION...] -- PROGRAM [ARGUMENT...]", "judder run -- ./game --level 3",
                                    run_program};
