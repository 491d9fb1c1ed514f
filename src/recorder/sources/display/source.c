/* The display source: joins what a program and its X server say of its pictures into entries, and looks at the display
 * server while a picture is overdue. It does nothing for a process that has named no window. */
#include <stdio.h>

#include "base/memory.h"
#include "recorder/sources/display/wayland_outputs.h"
#include "recorder/sources/display/x11.h"
#include "recorder/sources/shared/sockets.h"
#include "recorder/sources/shared/source.h"

static const int64_t OVERDUE_NS = 35 * MILLISECOND, LOOK_EVERY_NS = 10 * MILLISECOND;
/* A window that gets no answer for longer is hidden, as a rule. */
static const int64_t LONGEST_WATCH_NS = 2 * SECOND;
/* A Wayland window that has had this many presents and asked for no fate has a compositor with no wp_presentation. */
enum { PRESENTS_WITH_NO_PICTURE = 8 };
static const int64_t READ_OUTPUTS_EVERY_NS = 100 * MILLISECOND, AWAIT_OUTPUTS_NS = 500 * MILLISECOND;

struct server {
    bool was_sought;
    uint32_t pid; /* 0 if it is not known */
    const char *name;
    struct peer_reading reading;
    int64_t looked_ns;
};

/* For one process. */
struct screens {
    struct windows windows;
    struct server servers[DISPLAY_APIS];
    struct x11 *x11;
    struct wayland_outputs *outputs;
    int64_t outputs_asked_ns, outputs_read_ns; /* 0 until then */
    double outputs_hz;
};

struct display_source {
    struct source_context *context;
    struct map screens; /* by process id */
};

static void name_server(struct display_source *source, struct server *server, uint32_t pid) {
    struct task_stat stat;
    /* An init system may have listened in the server's place. */
    if (pid > 1 && read_task_stat(pid, pid, &stat))
        *server =
            (struct server){true, pid, catalog_string(&source->context->sink.names, stat.name), .reading.pid = pid};
}

/* A sandbox's paths are not the recorder's, and its word for which file to read is not taken. */
static void open_x11(struct display_source *source, struct screens *screens, struct live_process *process,
                     const struct window *window, int64_t now_ns) {
    const char *given = getenv("XAUTHORITY"), *home = getenv("HOME");
    char *own_path = given ? copy_string(given) : format_string("%s/.Xauthority", home ? home : "");
    const char *path =
        process->is_sandboxed ? own_path : process_site_name(process, &source->context->sink, window->connection);
    screens->x11 = x11_open(process->pid, path, now_ns);
    if (screens->x11)
        name_server(source, &screens->servers[DISPLAY_X11], x11_server_pid(screens->x11));
    free(own_path);
}

static void find_server(struct display_source *source, struct screens *screens, struct live_process *process,
                        const struct window *window, int64_t now_ns) {
    struct server *server = &screens->servers[window->api];
    struct unix_server compositor;
    if (server->was_sought || !window->is_linked || !process->watchable)
        return;
    server->was_sought = true;
    if (window->api == DISPLAY_X11)
        open_x11(source, screens, process, window, now_ns);
    else if (window->api == DISPLAY_WAYLAND && find_unix_server(process->pid, (int)window->connection, &compositor))
        name_server(source, server, compositor.pid);
}

/* Returns when to look again. */
static int64_t take_rate_of_outputs(struct screens *screens, const struct live_process *process, struct window *window,
                                    int64_t now_ns) {
    if (window->api != DISPLAY_WAYLAND || !process->watchable || window->answered_ns || window->pending.count ||
        window->presents_since_picture < PRESENTS_WITH_NO_PICTURE)
        return TIME_MAX;
    if (!screens->outputs_asked_ns) {
        screens->outputs = wayland_outputs_open(process->pid, (int)window->connection);
        screens->outputs_asked_ns = screens->outputs_read_ns = now_ns;
    } else if (screens->outputs && now_ns - screens->outputs_read_ns >= READ_OUTPUTS_EVERY_NS) {
        screens->outputs_hz = wayland_outputs_rate(screens->outputs);
        screens->outputs_read_ns = now_ns;
    }
    window->refresh_hz = screens->outputs_hz;
    bool is_awaited =
        screens->outputs && screens->outputs_hz <= 0 && now_ns - screens->outputs_asked_ns < AWAIT_OUTPUTS_NS;
    return is_awaited ? screens->outputs_read_ns + READ_OUTPUTS_EVERY_NS : TIME_MAX;
}

/* The fate of a lone picture may only be unread, unless the program is waiting for it. Returns when to look again. */
static int64_t watch_server(struct server *server, struct window *window, const struct live_process *process,
                            int64_t now_ns) {
    int64_t since_ns = window_awaited_since_ns(window), waited_ns = now_ns - since_ns;
    struct task_stat stat;
    if (!server->pid || !since_ns || waited_ns > LONGEST_WATCH_NS ||
        (window->api == DISPLAY_X11 && !window->is_selected) ||
        (window->pending.count < 2 && !process->overdue_since_ns) || waited_ns < OVERDUE_NS)
        return TIME_MAX;
    int64_t step_ns = max_ns(LOOK_EVERY_NS, waited_ns / 8);
    if (now_ns - server->looked_ns < LOOK_EVERY_NS)
        return server->looked_ns + step_ns;
    if (!read_task_stat(server->pid, server->pid, &stat))
        return TIME_MAX;
    enum outsider_kind state = peer_state(&server->reading, &stat, server->reading.read_ns >= since_ns, now_ns);
    if (state != OUTSIDER_PEER)
        window->server_ns[state] += min_ns(now_ns - server->looked_ns, step_ns);
    server->looked_ns = now_ns;
    return now_ns + step_ns;
}

/* An X server may reset or end when its last client leaves, so the recorder must not stay for long. */
static void leave_x11_if_unused(struct screens *screens) {
    ARRAY_EACH (window, screens->windows.all)
        if (window->api == DISPLAY_X11)
            return;
    x11_free(screens->x11);
    screens->x11 = NULL;
    screens->servers[DISPLAY_X11] = (struct server){0};
}

static int64_t poll_process(void *state, struct live_process *process, const struct poll_time *time) {
    struct display_source *source = state;
    if (!process->has_windows)
        return TIME_MAX;
    struct screens *screens = map_get_pointer(&source->screens, process->id);
    if (!screens)
        map_put_pointer(&source->screens, process->id, screens = allocate(sizeof *screens));
    ARRAY_EACH (news, process->screen_news)
        windows_take(&screens->windows, news);
    process->screen_news.count = 0;
    ARRAY_EACH (window, screens->windows.all)
        if (!time->last)
            find_server(source, screens, process, window, time->now_ns);
    int64_t next_ns = screens->x11 ? x11_poll(screens->x11, &screens->windows, time->now_ns) : TIME_MAX;
    ARRAY_EACH (window, screens->windows.all) {
        struct server *server = &screens->servers[window->api];
        if (!time->last)
            next_ns = min_ns(next_ns, take_rate_of_outputs(screens, process, window, time->now_ns));
        window_write(window, &source->context->sink, server->name, server->pid, time->last);
        if (!source->context->options.stays_inside)
            next_ns = min_ns(next_ns, watch_server(server, window, process, time->now_ns));
    }
    windows_expire(&screens->windows, time->now_ns);
    if (screens->x11)
        leave_x11_if_unused(screens);
    return next_ns;
}

static void end_process(void *state, struct live_process *process) {
    struct display_source *source = state;
    struct screens *screens = map_get_pointer(&source->screens, process->id);
    if (!screens)
        return;
    if (screens->x11)
        x11_free(screens->x11);
    if (screens->outputs)
        wayland_outputs_free(screens->outputs);
    windows_free(&screens->windows);
    free(screens);
    map_put(&source->screens, process->id, 0);
}

static void *start(struct source_context *context) {
    struct display_source *source = allocate(sizeof *source);
    source->context = context;
    return source;
}

static void stop(void *state) {
    map_free(&((struct display_source *)state)->screens);
    free(state);
}

const struct source DISPLAY_SOURCE = {start, poll_process, .end_process = end_process, .stop = stop};
