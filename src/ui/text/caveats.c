/* What the reader of a report should know before trusting its figures. */
#include <sys/wait.h>

#include "analysis/frames/verdict.h"
#include "ui/text/log_text.h"
#include "ui/text/sentence.h"
#include "ui/text/text.h"

enum { LOADER_FAILED = 127 };

struct caveats {
    const struct printer *printer;
    size_t most, count;
};

/* Whether there is room for another caveat. Prints an empty line before the first. */
static bool begin(struct caveats *caveats) {
    if (!caveats->count)
        end_line(caveats->printer);
    return caveats->count++ < caveats->most;
}

#define CAVEAT(caveats, ...) \
    (begin(caveats) ? (print((caveats)->printer, WARNING, __VA_ARGS__), end_line((caveats)->printer)) : (void)0)

static void warn_of_stalls(struct caveats *caveats, const struct report *report) {
    ARRAY_EACH (stall, report->stalls) {
        int64_t least_ns = stall->exited                                        ? GAP_NS
                           : report->whole && !WIFSIGNALED(report->wait_status) ? LEAST_HANG_NS
                                                                                : 0;
        if (stall->ended || stall->end_ns - stall->start_ns < least_ns || (stall->may_be_rest && stall->exited))
            continue;
        ARRAY_EACH (stream, report->streams) {
            if ((*stream)->id != stall->stream || (stall->may_be_rest && *stream != report_leading_stream(report)))
                continue;
            CAVEAT(caveats, "%s %s in its last %s%s. judder report --stalls shows what its threads were doing.",
                   (*stream)->name, stream_has_cycles(*stream) ? "finished no cycle" : "presented nothing",
                   duration_words(stall->end_ns - stall->start_ns).text,
                   stall->may_be_rest ? ": it left its loop, or hung" : "");
        }
    }
}

static bool was_kept_out_of_sandbox(const struct report *report) {
    static const enum note_kind REASONS[] = {NOTE_FILTERED,       NOTE_SANDBOX_REFUSED, NOTE_SANDBOX_CLOSED,
                                             NOTE_SESSION_HIDDEN, NOTE_OTHER_LIBC,      NOTE_PORTAL};
    for (size_t index = 0; index < COUNT_OF(REASONS); index++)
        if (report_has_note(report, REASONS[index]))
            return true;
    return false;
}

/* Flatpak and Steam's container run ldconfig, which is static, before they start the game. */
static bool is_launchers_helper(const struct report *report, const struct note_entry *note) {
    return note->kind == NOTE_STATIC && report->streams.count && !strcmp(base_name(note->text), "ldconfig");
}

static void list_caveats(struct caveats *caveats, const struct report *report) {
    ARRAY_EACH (note, report->notes)
        if (!is_launchers_helper(report, note))
            CAVEAT(caveats, "%s%s", note->text, NOTE_DESCRIPTIONS[note->kind].text);
    for (enum loss loss = 0; loss < LOSSES; loss++)
        if (report->losses[loss])
            CAVEAT(caveats, "Lost: %s.", loss_words(loss, report->losses[loss]).text);
    if (report->is_log) {
        print_log_caveats(caveats->printer, &report->log);
        return;
    }
    warn_of_stalls(caveats, report);
    if (report->run.segment && (report->from_ns || report->to_ns))
        CAVEAT(caveats,
               "The oldest part was dropped to keep the file small, and what it held of this range is not counted.");
    else if (report->run.segment)
        CAVEAT(caveats, "The oldest part was dropped to keep the file small. The counts are of the whole run, the "
                        "causes of its newest part.");
    if (!report->whole)
        CAVEAT(caveats,
               "The recording stops short: it is still being written, the recorder was killed, or the file was cut.");
    else if (WIFSIGNALED(report->wait_status))
        CAVEAT(caveats, "The program was ended by signal %d (%s).", WTERMSIG(report->wait_status),
               strsignal(WTERMSIG(report->wait_status)));
}

void print_first_caveats(const struct printer *printer, const struct report *report, size_t most) {
    struct caveats caveats = {printer, most, 0};
    list_caveats(&caveats, report);
    if (caveats.count > most) {
        print(printer, FAINT, "and %s; judder report lists all",
              counted_words(caveats.count - most, "more warning").text);
        end_line(printer);
    }
}

void print_caveats(const struct printer *printer, const struct report *report) {
    print_first_caveats(printer, report, SIZE_MAX);
}

void print_no_frames(const struct printer *printer, const struct report *report) {
    static const char *const UNKNOWN_API[] = {
        "judder sees presents through SDL2, SDL3, GLX, EGL, Vulkan, Wayland and X11 images, sound through JACK,",
        "PipeWire, PulseAudio, ALSA and SDL, and loops on a timer. The program may have ended before any of those,",
        "handed over to an instance that was already running, or worked in some other way. For another way, name a",
        "library function that it calls once a frame (judder run --frame-at SYMBOL), or link libjudder and call",
        "jd_frame(), or jd_deadline_begin() in a loop that has deadlines.",
        "With or without frames, judder profile says where the time went.",
        NULL};
    static const char *const WRONG_SYMBOL[] = {
        "--frame-at needs a function that one shared library defines and that the program or another library calls.",
        "nm -D --undefined-only PROGRAM lists such functions. Give the name without its @version, and mangled if C++.",
        NULL};
    static const char *const NOT_LOADED[] = {
        "judder's agent never got into the program. It cannot enter one that is statically linked or setuid.",
        "Run a dynamically linked build, or link libjudder and call jd_frame().", NULL};
    static const char *const NEVER_STARTED[] = {
        "It ended before judder's agent started, as a program does when the loader cannot find a library.",
        "ldd PROGRAM shows which; LD_LIBRARY_PATH or an rpath tells the loader where it is.", NULL};
    print(printer, WARNING,
          report->streams.count ? "No frames: there was a single present, and a frame lies between two."
                                : "No frames were presented.");
    end_line(printer);
    if (report->streams.count || report->is_log || !report->whole)
        return;
    bool is_barred = report_has_note(report, NOTE_STATIC) || report_has_note(report, NOTE_FOREIGN) ||
                     report_has_note(report, NOTE_NO_I386_AGENT);
    int status = WIFEXITED(report->wait_status) ? WEXITSTATUS(report->wait_status) : 0;
    if (status) {
        print(printer, PLAIN, "The program failed, with exit status %d.", status);
        end_line(printer);
    }
    if (was_kept_out_of_sandbox(report))
        return; /* the note says why, and what to do */
    const char *const *advice = report_has_note(report, NOTE_NEVER_CALLED) ? WRONG_SYMBOL : UNKNOWN_API;
    if (!report->processes)
        advice = !is_barred && status == LOADER_FAILED ? NEVER_STARTED : NOT_LOADED;
    for (const char *const *line = advice; *line; line++) {
        print(printer, PLAIN, "%s", *line);
        end_line(printer);
    }
    /* Some processes were recorded, so the one that was not may be a mere helper, such as ldconfig. */
    if (is_barred && report->processes) {
        print(printer, PLAIN,
              "If the program that draws is one that judder could not record (see below), run a native, dynamically "
              "linked build.");
        end_line(printer);
    }
}

void print_evidence(const struct printer *printer, const struct report *report) {
    static const char *const WORDS[] = {"the agent's waits and stacks", "context switches", "wakers", "perf's samples",
                                        "kernel stacks"};
    print(printer, FAINT, "Evidence: frames");
    for (size_t bit = 0; bit < COUNT_OF(WORDS); bit++)
        if (report->run.evidence >> bit & 1)
            print(printer, FAINT, ", %s", WORDS[bit]);
    print(printer, FAINT,
          report->run.evidence & EVIDENCE_WAKEUPS ? "." : ". judder doctor says what more there could be.");
    end_line(printer);
}
