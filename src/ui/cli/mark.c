/* judder mark */
#include <sys/stat.h>
#include <unistd.h>

#include "base/same_file.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/mailbox.h"
#include "ui/cli/command.h"
#include "ui/cli/recorders.h"
#include "ui/text/printer.h"

static void join_words(char *const *words, char note[MARK_NOTE_BYTES]) {
    size_t length = 0;
    for (; *words && length < MARK_NOTE_BYTES; words++)
        length += (size_t)snprintf(note + length, MARK_NOTE_BYTES - length, "%s%s", length ? " " : "", *words);
    if (length >= MARK_NOTE_BYTES)
        say("the note is cut to %d bytes", MARK_NOTE_BYTES - 1);
}

/* Root may look into everybody's recorders, but means its own unless it names one. */
static bool is_own(const struct running_recorder *recorder) {
    char path[32];
    struct stat process;
    snprintf(path, sizeof path, "/proc/%d", recorder->pid);
    return !stat(path, &process) && process.st_uid == geteuid();
}

/* `choice` is a file, a process id, or null for all of this user's. */
static bool is_chosen(const struct running_recorder *recorder, const char *choice) {
    struct stat file;
    if (!choice)
        return is_own(recorder);
    if (!stat(choice, &file))
        return is_file_at(&file, recorder->path);
    char *end;
    long pid = strtol(choice, &end, 10);
    return !*end && pid > 0 && pid <= INT_MAX && (recorder->pid == pid || recorder_records(recorder, (pid_t)pid));
}

static bool mark_recording(const struct running_recorder *recorder, const struct sent_mark *mark, bool quiet) {
    struct error error;
    if (!mailbox_send(recorder->pid, mark, &error)) {
        say("cannot mark %s: %s", recorder->path, error.text);
        return false;
    }
    if (!quiet) {
        struct printer printer = printer_for(stdout);
        print(&printer, PLAIN, "Marked %s", recorder->path);
        end_line(&printer);
    }
    return true;
}

static int run(int count, char **words) {
    struct sent_mark mark = {.time_ns = monotonic_ns()};
    const char *choice = NULL;
    bool quiet = false;
    const struct flag flags[] = {
        {"in", 0, VALUE_TEXT, &choice, "FILE|PID",
         .help = "mark only this recording, given by its file or a process id"},
        {"quiet", 'q', VALUE_NONE, &quiet, .help = "do not say which recordings were marked"},
        {0},
    };
    join_words(read_flags(&MARK_COMMAND, flags, count, words, false), mark.note);
    recorder_array recorders = find_recorders();
    size_t chosen = 0;
    size_t marked = 0;
    ARRAY_EACH (recorder, recorders) {
        if (is_chosen(recorder, choice)) {
            chosen++;
            marked += mark_recording(recorder, &mark, quiet);
        }
    }
    ARRAY_FREE(recorders);
    if (!chosen && choice)
        say("%s is not being recorded, or is another user's", choice);
    else if (!chosen)
        say("no program of this user is being recorded; start one with judder run");
    return finish_output(chosen && marked == chosen ? EXIT_DONE : EXIT_TROUBLE);
}

const struct command MARK_COMMAND = {
    "mark", "Say that you just saw a stutter, so that the report opens with it",
    "[OPTION...] [NOTE...]\nMarks every recording that this user is making. Bind it to a key of your desktop.",
    "judder mark opening the map", run};
