/* judder top. It follows the recording as it is written, so the recorder neither knows of it nor waits for it. */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/same_file.h"
#include "formats/recording/file_reader.h"
#include "recorder/launch/attach.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/mailbox.h"
#include "recorder/launch/runtime_control.h"
#include "recorder/symbolize/offline_symbolizer.h"
#include "ui/cli/input.h"
#include "ui/cli/recorders.h"
#include "ui/top/view.h"

static const int64_t REDRAW_EVERY_NS = 500 * MILLISECOND;
static const int64_t RETRY_TABLE_NS = SECOND;

enum { POLL_MS = 100, ENTRIES_BETWEEN_KEYS = 1 << 16 };

struct top {
    struct analysis_options options;
    struct view view;
    struct live_state *state;
    struct source source;
    uint64_t entries, entries_drawn;
    int64_t drawn_ns, tried_table_ns;
    uint32_t controlled_process;
    bool has_quit, must_reopen;
};

/* ---- The program's traces and tweaks ---- */

/* A pid in an old recording, or in one from another machine, may be any process here. */
static bool is_recorded_into(const char *path, uint32_t pid) {
    struct stat file;
    bool is_so = false;
    recorder_array recorders = find_recorders();
    ARRAY_EACH (recorder, recorders)
        is_so |= !stat(path, &file) && is_file_at(&file, recorder->path) && recorder_records(recorder, (pid_t)pid);
    ARRAY_FREE(recorders);
    return is_so;
}

/* The process of the stream on show, or with no stream the newest. */
static const struct process_entry *process_to_control(const struct top *top) {
    const struct report *report = analysis_so_far(top->state->analysis);
    const struct stream_report *stream = view_stream(&top->view, report);
    const struct process_entry *found = NULL;
    ARRAY_EACH (process, top->state->processes)
        found = !report->whole && (!stream || stream->pid == process->pid) ? process : found;
    return found;
}

static void drop_table(struct top *top) {
    if (top->view.flags_pane.table)
        runtime_control_close(top->view.flags_pane.table);
    top->view.flags_pane = (struct flags_pane){0};
    top->tried_table_ns = 0;
}

static void find_table(struct top *top, int64_t now_ns) {
    const struct process_entry *process = top->view.has_caught_up ? process_to_control(top) : NULL;
    if (!process || process->id != top->controlled_process)
        drop_table(top);
    if (!process || top->view.flags_pane.table || now_ns - top->tried_table_ns < RETRY_TABLE_NS)
        return;
    top->controlled_process = process->id;
    top->tried_table_ns = now_ns;
    struct jd_switches *table = runtime_control_open((pid_t)process->pid, &(struct error){""});
    if (table && is_recorded_into(top->view.path, process->pid))
        top->view.flags_pane.table = table;
    else if (table)
        runtime_control_close(table);
}

/* ---- Marks ---- */

static bool send_mark(const char *path, struct error *error) {
    struct sent_mark mark = {.time_ns = monotonic_ns()};
    struct stat file;
    pid_t pid = 0;
    recorder_array recorders = find_recorders();
    ARRAY_EACH (recorder, recorders)
        pid = !stat(path, &file) && is_file_at(&file, recorder->path) ? recorder->pid : pid;
    ARRAY_FREE(recorders);
    return pid ? mailbox_send(pid, &mark, error) : fail(error, "no recorder of this user is writing this file");
}

/* ---- Reading and drawing by turns ---- */

static void draw(struct top *top) {
    top->drawn_ns = monotonic_ns();
    top->entries_drawn = top->entries;
    find_table(top, top->drawn_ns);
    view_draw(&top->view, top->state);
}

static void draw_and_read_key(struct top *top, int wait_ms) {
    bool has_new_entries = top->view.has_caught_up && top->entries != top->entries_drawn;
    if (has_new_entries || monotonic_ns() - top->drawn_ns >= REDRAW_EVERY_NS)
        draw(top);
    int key = terminal_read_key(wait_ms);
    if (key && view_press(&top->view, top->state, key))
        draw(top);
    else if (key)
        top->has_quit = true;
}

static void take_entry(void *context, const struct entry *entry) {
    struct top *top = context;
    if (top->has_quit)
        return;
    live_state_add(top->state, entry);
    if (++top->entries % ENTRIES_BETWEEN_KEYS == 0)
        draw_and_read_key(top, 0);
    if (top->has_quit)
        source_stop(&top->source);
}

/* Reopens the file when --max-size replaces it with a shorter file, or a service's next run truncates it. */
static bool wait_for_more(void *context, int fd) {
    struct top *top = context;
    struct stat file;
    struct timespec today;
    if (fstat(fd, &file))
        return false;
    top->must_reopen =
        file.st_size < lseek(fd, 0, SEEK_CUR) || (!access(top->view.path, R_OK) && !is_file_at(&file, top->view.path));
    if (top->must_reopen || top->has_quit)
        return false;
    clock_gettime(CLOCK_REALTIME, &today);
    top->view.silent_ns = clamp_ns(today.tv_sec - file.st_mtim.tv_sec, 0, TIME_MAX / SECOND) * SECOND;
    top->view.has_caught_up = true;
    draw_and_read_key(top, POLL_MS);
    return !top->has_quit;
}

/* A report gives events their names once its analysis has finished. Here it never does, so they get them at once. */
static void take_named_entry(void *context, const struct entry *entry) {
    struct top *top = context;
    struct entry named = *entry;
    if (entry->type == ENTRY_EVENT || entry->type == ENTRY_PAUSE || entry->type == ENTRY_STALL_THREAD)
        named.event.stack = renames_find(analysis_renames(top->state->analysis), entry->event.stack);
    take_entry(top, &named);
}

static bool read_entries(struct top *top, struct error *error) {
    struct catalog *catalog = analysis_catalog(top->state->analysis);
    if (!top->options.symbols_folder)
        return read_recording(&top->source, catalog, take_entry, top, error);
    struct offline_symbolizer symbolizer = {catalog, analysis_renames(top->state->analysis), take_named_entry,
                                            .context = top};
    bool was_read = offline_symbolizer_start(&symbolizer, top->options.symbols_folder, error) &&
                    read_recording(&top->source, catalog, offline_symbolizer_add, &symbolizer, error);
    offline_symbolizer_free(&symbolizer);
    return was_read;
}

static bool follow(struct top *top, struct error *error) {
    bool was_read;
    do {
        top->must_reopen = top->view.has_caught_up = false;
        top->view.hitch_pane = (struct hitch_pane){.tab = top->view.hitch_pane.tab};
        top->state = live_state_new(top->options);
        was_read =
            source_open_growing(&top->source, top->view.path, wait_for_more, top, error) && read_entries(top, error);
        source_close(&top->source);
        drop_table(top);
        live_state_free(top->state);
    } while (top->must_reopen && !top->has_quit);
    return was_read || top->has_quit;
}

/* ---- Which recording ---- */

/* Suggests judder attach only where that would work. */
static bool refuse_unrecorded(pid_t pid, struct error *error) {
    if (kill(pid, 0))
        return errno == ESRCH ? fail(error, "there is no process %d, and no file of that name", pid)
                              : fail(error, "process %d is another user's; run judder top as that user", pid);
    if (attach_is_possible(pid))
        return fail(error, "process %d is not being recorded; first run judder attach --detach %d", pid, pid);
    return fail(error, "process %d is not being recorded; quit it and start it again with judder run", pid);
}

/* `pid` is a recorder's, a recorded program's, or 0 for any. */
static bool find_recording(pid_t pid, char path[PATH_MAX], struct error *error) {
    recorder_array recorders = find_recorders();
    char choices[sizeof error->text] = "";
    size_t count = 0;
    ARRAY_EACH (recorder, recorders) {
        if (pid && recorder->pid != pid && !recorder_records(recorder, pid))
            continue;
        memcpy(path, recorder->path, PATH_MAX);
        snprintf(choices + strlen(choices), sizeof choices - strlen(choices), "%s%d (%.200s)", count++ ? ", " : "",
                 recorder->pid, base_name(path));
    }
    ARRAY_FREE(recorders);
    if (count > 1)
        return fail(error, "%zu recorders are running; give a file, or one of these process ids: %s", count, choices);
    if (!count && pid)
        return refuse_unrecorded(pid, error);
    return count || fail(error, "no program of this user is being recorded; start one with judder run, or give a file");
}

static bool choose_recording(const char *word, char path[PATH_MAX], struct error *error) {
    enum { MOST_DIGITS = 9 };
    struct stat file;
    if (!word || (*word && strlen(word) <= MOST_DIGITS && !word[strspn(word, "0123456789")] && stat(word, &file)))
        return find_recording(word ? (pid_t)strtol(word, NULL, 10) : 0, path, error);
    if (stat(word, &file))
        return fail(error, "cannot read %s: %s", word, strerror(errno));
    snprintf(path, PATH_MAX, "%s%s", strcmp(word, "-") ? "" : "./", word);
    return S_ISREG(file.st_mode) || fail(error, "%s is not a regular file, so top cannot follow it", word);
}

static int run(int count, char **words) {
    static struct top top = {.view = {.send_mark = send_mark, .zoom = ZOOM_USUAL}};
    static char path[PATH_MAX];
    const struct flag flags[] = {
        REFRESH_FLAG(top.options), SYMBOLS_FOLDER_FLAG(top.options), RANGE_FLAGS(top.options), {0}};
    char **rest = read_flags(&TOP_COMMAND, flags, count, words, false);
    check_input_flags(&TOP_COMMAND, &top.options);
    if (rest[0] && rest[1])
        refuse_usage(&TOP_COMMAND, "top follows one recording, and was given %s and %s", rest[0], rest[1]);
    top.view.path = path;
    struct error error;
    if (choose_recording(rest[0], path, &error) && terminal_open(&error)) {
        bool was_read = follow(&top, &error);
        terminal_close();
        if (was_read)
            return EXIT_DONE;
    }
    say("%s", error.text);
    return EXIT_TROUBLE;
}

const struct command TOP_COMMAND = {
    "top", "Watch a program that is being recorded, and change its traces and tweaks",
    "[OPTION...] [FILE|PID]\nWith neither, shows the one program that is being recorded.", "ssh -t rig judder top",
    run};
