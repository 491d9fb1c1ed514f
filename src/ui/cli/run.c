/* judder run */
#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/same_file.h"
#include "recorder/launch/environment.h"
#include "recorder/launch/launch.h"
#include "recorder/launch/programs.h"
#include "recorder/supervisor.h"
#include "ui/cli/output_names.h"
#include "ui/cli/recording.h"
#include "wire/trace/table.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, USUAL_SAMPLE_HZ = 250 };

struct run {
    struct recording recording;
    char *const *command;
    struct inheritance inheritance;
    char **environment;
    bool without_sandbox_access;
};

/* Appends the settings to those in the environment, so that the flag's settings win. */
static void pass_on_traces(const char *settings) {
    char complaint[JD_TABLE_LINE_BYTES];
    if (jd_settings_check(settings, complaint, sizeof complaint))
        refuse_usage(&RUN_COMMAND, "--traces: %s", complaint);
    const char *earlier = getenv(JD_TRACES_VARIABLE);
    char *all = format_string("%s%s%s", earlier ? earlier : "", earlier ? ":" : "", settings);
    if (setenv(JD_TRACES_VARIABLE, all, true))
        out_of_memory();
    free(all);
}

static void check_names(const char *flag, const char *names) {
    if (names && strlen(names) >= JD_NAMES_BYTES)
        refuse_usage(&RUN_COMMAND, "%s takes threads' names, with commas between them, of under %d bytes in all", flag,
                     JD_NAMES_BYTES);
}

static void read_options(struct run *run, int count, char **words) {
    struct recorder_options *options = &run->recording.options;
    uint64_t sample_hz = USUAL_SAMPLE_HZ;
    const char *traces = NULL;
    bool keeps_picture = false;
    const struct flag flags[] = {
        RECORDING_FLAGS(run->recording),
        {"traces", 't', VALUE_TEXT, &traces, "SETTINGS",
         .help = "set traces and tweaks, such as wire_*:drop_stats=100 (also JUDDER_TRACES)"},
        {"frame-at", 0, VALUE_TEXT, &options->frame_symbol, "SYMBOL",
         .help = "count each call of this library function as a frame"},
        {"frame-threads", 0, VALUE_TEXT, &options->frame_threads, "NAMES",
         .help = "with --frame-at, count only the calls of these threads, such as 'sim,worker*'"},
        {"keep-picture", 0, VALUE_NONE, &keeps_picture,
         .help = "with --frame-at, also count graphics presents as frames"},
        {"timer-threads", 0, VALUE_TEXT, &options->timer_threads, "NAMES",
         .help = "look for timer loops only in these threads, even if the program also draws"},
        {"skip-timer-threads", 0, VALUE_TEXT, &options->skipped_timer_threads, "NAMES",
         .help = "do not look for timer loops in these threads; '*' for all"},
        {"sample-hz", 0, VALUE_COUNT, &sample_hz, "N",
         "stack samples per second of a thread's CPU time (250; 0 for none)", 0, 10000},
        {"count-calls", 0, VALUE_NONE, &options->count_calls,
         .help = "count every call of a script's functions, which slows the script down"},
        {"gpu", 0, VALUE_NONE, &options->watch.times_gpu,
         .help = "time each frame's work on the GPU, with timestamp queries in OpenGL and Vulkan"},
        {"no-screen", 0, VALUE_NONE, &options->without_screen,
         .help = "do not ask the display for its rate, or when each picture was shown"},
        {"no-perf", 0, VALUE_NONE, &options->without_perf,
         .help = "do not use perf, even where it is allowed (also JUDDER_PERF=0)"},
        {"no-sound", 0, VALUE_NONE, &options->without_sound,
         .help = "do not record sound, or hook the sound libraries"},
        {"no-sandbox-access", 0, VALUE_NONE, &run->without_sandbox_access,
         .help = "do not record inside Flatpak or bubblewrap sandboxes, or mount anything there"},
        {"detach", 0, VALUE_NONE, &run->recording.detach,
         .help = "record in the background; the program keeps this process id"},
        {0},
    };
    options->command = run->command = recording_read_flags(&run->recording, &RUN_COMMAND, flags, count, words, true);
    if (!run->command[0])
        refuse_usage(&RUN_COMMAND, "no program was given");
    if (options->frame_symbol && strlen(options->frame_symbol) >= JD_SYMBOL_BYTES)
        refuse_usage(&RUN_COMMAND, "--frame-at takes a symbol of under %d bytes", JD_SYMBOL_BYTES);
    if (!options->frame_symbol && (options->frame_threads || keeps_picture))
        refuse_usage(&RUN_COMMAND, "%s needs --frame-at", keeps_picture ? "--keep-picture" : "--frame-threads");
    options->watch.symbol_beside_picture = keeps_picture ? options->frame_symbol : NULL;
    check_names("--frame-threads", options->frame_threads);
    check_names("--timer-threads", options->timer_threads);
    check_names("--skip-timer-threads", options->skipped_timer_threads);
    if (traces)
        pass_on_traces(traces);
    options->sample_hz = (uint32_t)sample_hz;
    options->clock = best_clock();
    const char *perf = getenv("JUDDER_PERF");
    options->without_perf |= perf && !strcmp(perf, "0");
}

static int refuse_to_start(const char *program, int cause) {
    say("cannot run %s: %s", program,
        cause == ENOENT && !strchr(program, '/') ? "there is no such command" : strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* For when the limit on processes leaves no room for a recorder. */
static int run_unrecorded(struct run *run) {
    say("cannot start the recorder: %s; the program runs unrecorded", strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    recording_give_up(&run->recording, 0);
    return refuse_to_start(run->command[0], launch_in_place(&run->inheritance, run->command, environ));
}

static int run_as_parent(struct run *run) {
    struct recording *recording = &run->recording;
    struct signal_probe signal_probe;
    signal_probe_start(&signal_probe);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that a daemon stays a descendant, which judder may read and wait for */
    int64_t launched_ns = monotonic_ns();
    pid_t program = launch_child(&run->inheritance, run->command, run->environment);
    if (program < 0 && errno == EAGAIN) {
        signal_probe_end(&signal_probe);
        errno = EAGAIN;
        return run_unrecorded(run);
    }
    if (program < 0)
        return recording_give_up(recording, refuse_to_start(run->command[0], errno));
    environment_free(run->environment);
    launch_step_aside();
    recorder_start(recording->recorder);
    int wait_status = supervise_child(recording->recorder, program, launched_ns, &signal_probe);
    signal_probe_end(&signal_probe);
    recording_conclude(recording, wait_status);
    exit_like(wait_status);
}

static int run_detached(struct run *run) {
    struct recording *recording = &run->recording;
    pid_t program = getpid();
    struct detached detached;
    int side = launch_detached(&detached);
    if (side < 0)
        return run_unrecorded(run);
    if (side == SIDE_PROGRAM) {
        int failure = launch_in_place(&run->inheritance, run->command, run->environment);
        launch_call_off(&detached);
        return recording_give_up(recording, refuse_to_start(run->command[0], failure));
    }

    recording_note_detached(recording);
    recorder_follow_fork(recording->recorder);
    recording->session.settings.tracer_pid = (uint32_t)getpid();
    session_publish(&recording->session, &(struct error){""});
    if (!launch_release_program(&detached))
        return EXIT_TROUBLE;
    environment_free(run->environment);
    launch_step_aside();
    recorder_start(recording->recorder);
    supervise_detached(recording->recorder, program);
    return recording_conclude(recording, 0) ? EXIT_DONE : EXIT_TROUBLE;
}

/* Success shows by the environment having been made. */
static void prepare(void *context) {
    struct run *run = context;
    struct error error;
    if (!run->without_sandbox_access)
        session_admit_sandboxes(&run->recording.session);
    if (environment_prepare(&run->recording.session, &error) && recording_prepare(&run->recording, &error))
        run->environment = environment_build(&run->recording.session);
    else
        say("%s", error.text);
}

static void refuse_to_overwrite(const char *output, const char *input) {
    struct stat written;
    if (output && !stat(output, &written) && S_ISREG(written.st_mode) && is_file_at(&written, input))
        refuse_usage(&RUN_COMMAND, "the recording would overwrite %s, which the command needs", input);
}

static int run_program(int count, char **words) {
    static struct run run;
    read_options(&run, count, words);
    char path[PATH_MAX];
    int missing = find_program(run.command[0], path, sizeof path);
    if (missing)
        return refuse_to_start(run.command[0], missing);
    const char *output = run.recording.options.output_path;
    refuse_to_overwrite(output, path);
    /* A program may well be told where its own recording is. */
    for (char *const *word = run.command + 1; *word && output && !is_recording_name(output); word++)
        refuse_to_overwrite(output, *word);

    struct error error;
    struct session *session = &run.recording.session;
    launch_prepare(&run.inheritance);
    /* Publishing takes the room for the settings, before the output is touched. */
    if (!session_open(session, &error) || !session_publish(session, &error)) {
        say("%s; the program runs unrecorded", error.text);
        session_close(session);
        return refuse_to_start(run.command[0], launch_in_place(&run.inheritance, run.command, environ));
    }
    if (!run_guarded(prepare, &run))
        say("out of memory");
    if (!run.environment)
        return recording_give_up(&run.recording, EXIT_TROUBLE);
    return run.recording.detach ? run_detached(&run) : run_as_parent(&run);
}

const struct command RUN_COMMAND = {"run", "Run a program, and record its frames and what held them up",
                                    "[OPTION...] -- PROGRAM [ARGUMENT...]", "judder run -- ./game --level 3",
                                    run_program};
