/* judder attach */
#include <errno.h>
#include <unistd.h>

#include "base/units.h"
#include "recorder/launch/attach.h"
#include "recorder/launch/launch.h"
#include "recorder/supervisor.h"
#include "ui/cli/recording.h"

static int record(struct recording *recording, const struct attachment *attachment, int64_t duration_ns) {
    struct detached detached;
    int side = recording->detach ? launch_detached(&detached) : SIDE_RECORDER;
    if (side < 0) {
        say("cannot start the recorder: %s", strerror(errno));
        return recording_give_up(recording, EXIT_TROUBLE);
    }
    if (side == SIDE_PROGRAM)
        _exit(EXIT_DONE); /* all that was made is the recorder's now */
    attach_announce(attachment, true);
    if (recording->detach) {
        recording_note_detached(recording);
        launch_release_program(&detached);
    } else if (!recording->quiet) {
        say("recording %s (%d) until %s", attachment->program, attachment->pid,
            duration_ns ? "the time is up" : "it ends, or until Ctrl-C");
    }
    launch_step_aside();
    recorder_start(recording->recorder);
    supervise_attached(attachment->pid, duration_ns);
    attach_announce(attachment, false);
    return recording_conclude(recording, 0) ? EXIT_DONE : EXIT_TROUBLE;
}

static int run(int count, char **words) {
    static struct recording recording;
    int64_t duration_ns = 0;
    const struct flag flags[] = {
        RECORDING_FLAGS(recording),
        {"duration", 0, VALUE_DURATION, &duration_ns, "TIME", "stop after this long", 1e6, 1e17},
        {"detach", 0, VALUE_NONE, &recording.detach, .help = "return once attached, and record in the background"},
        {0},
    };
    char **rest = recording_read_flags(&recording, &ATTACH_COMMAND, flags, count, words, false);
    if (!rest[0] || rest[1])
        refuse_usage(&ATTACH_COMMAND, "attach takes one process id");
    uint64_t pid;
    read_value(&ATTACH_COMMAND, &(struct flag){.kind = VALUE_COUNT, .target = &pid, .least = 1, .most = INT_MAX}, "PID",
               rest[0]);

    struct error error;
    static struct attachment attachment;
    launch_prepare(&(struct inheritance){0});
    if (!attach_open(&attachment, (pid_t)pid, &error) || !session_open(&recording.session, &error)) {
        say("%s", error.text);
        return EXIT_TROUBLE;
    }
    recording.options.command = (char *[]){attachment.program, NULL};
    recording.options.clock = attachment.clock;
    recording.options.attached = true;
    if (!attach_join(&attachment, &recording.session, &error) || !recording_prepare(&recording, &error)) {
        say("%s", error.text);
        return recording_give_up(&recording, EXIT_TROUBLE);
    }
    return record(&recording, &attachment, duration_ns);
}

const struct command ATTACH_COMMAND = {"attach", "Record a running program that links libjudder", "[OPTION...] PID",
                                       "judder attach --duration 10m $(pidof display)", run};
