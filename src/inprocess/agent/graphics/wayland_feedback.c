/* Goal: learn each picture's fate with no thread, no wait and no read of our own on the program's connection.
 *
 * Method: each connection gets one more event queue, with a registry and a wp_presentation on it. A commit gets one
 * more feedback object. The answers are read when the program next reads its socket, and are taken from our queue right
 * after that read, or else at the next commit.
 *
 * No wl_output is bound. The compositor would name it in the program's own wl_surface.enter events, and toolkits take
 * every output there for one of theirs. */
#include "inprocess/agent/graphics/wayland_feedback.h"

#include <errno.h>

/* As in wayland-util.h, whose layouts are libwayland's ABI. */
struct message {
    const char *name, *signature;
    const struct interface *const *types;
};

struct interface {
    const char *name;
    int version, request_count;
    const struct message *requests;
    int event_count;
    const struct message *events;
};

union argument {
    uint32_t number;
    const char *text;
    void *object;
};

/* How a proxy has begun since libwayland 1.0. Its display is only ever compared with those that are known. */
struct proxy_start {
    const void *interface, *implementation;
    uint32_t id;
    void *display;
};

typedef int dispatcher(const void *context, void *proxy, uint32_t opcode, const struct message *, union argument *);

static const struct interface *const NO_TYPES[7];
static const struct message FEEDBACK_EVENTS[] = {
    {"sync_output", "o", NO_TYPES}, {"presented", "uuuuuuu", NO_TYPES}, {"discarded", "", NO_TYPES}};
static const struct interface FEEDBACK = {"wp_presentation_feedback", 1, 0, NULL, 3, FEEDBACK_EVENTS};
static const struct interface *const FEEDBACK_TYPES[] = {NULL, &FEEDBACK};
static const struct message PRESENTATION_REQUESTS[] = {{"destroy", "", NO_TYPES}, {"feedback", "on", FEEDBACK_TYPES}};
static const struct message PRESENTATION_EVENTS[] = {{"clock_id", "u", NO_TYPES}};
/* In version 1, a display with a variable rate must give none. */
static const struct interface PRESENTATION = {"wp_presentation", 1, 2, PRESENTATION_REQUESTS, 1, PRESENTATION_EVENTS};

enum { DISPLAY_GET_REGISTRY = 1, REGISTRY_BIND = 0, REGISTRY_GLOBAL = 0, PRESENTATION_FEEDBACK = 1 };
enum { FEEDBACK_SYNC_OUTPUT, FEEDBACK_PRESENTED, FEEDBACK_DISCARDED, PRESENTED_AT_VSYNC = 1 };

/* A compositor that never answers is asked FEEDBACKS times, which bounds the memory and the bytes on the socket. */
enum { CONNECTIONS = 8, FEEDBACKS = 128, OVERDUE_MS = 40 };

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations
// clang-format off
#define LIBRARY_CALLS(each) \
    each(void *, display_create_queue, (void *display)) \
    each(int, display_dispatch_queue_pending, (void *display, void *queue)) \
    each(int, display_get_fd, (void *display)) \
    each(void, event_queue_destroy, (void *queue)) \
    each(void *, proxy_create_wrapper, (void *proxy)) \
    each(void, proxy_wrapper_destroy, (void *wrapper)) \
    each(void, proxy_set_queue, (void *proxy, void *queue)) \
    each(int, proxy_add_dispatcher, (void *proxy, dispatcher *dispatch, const void *context, void *data)) \
    each(void, proxy_destroy, (void *proxy)) \
    each(void *, proxy_marshal_array_constructor_versioned, \
         (void *proxy, uint32_t opcode, union argument *arguments, const struct interface *made, uint32_t version))
// clang-format on
#define DECLARE(type, name, parameters) type(*name) parameters;
// NOLINTEND(bugprone-macro-parentheses)

/* The first libwayland-client that was loaded. The connections of any other copy are left alone. */
static struct {
    uintptr_t start; /* 0 while there is none */
    const struct interface *registry;
    LIBRARY_CALLS(DECLARE)
} wl;

struct feedback {
    struct connection *connection; /* null when free */
    void *proxy;
    uint64_t window;
    uint32_t serial;
};

static struct connection {
    void *display; /* null when free */
    void *queue, *registry, *presentation;
    uint64_t silent_since_ticks; /* the last answer, or the first request after it */
    bool has_called_recorder;    /* since then */
    uint32_t busy;               /* a thread is setting it up or dispatching, and no other waits for that */
    uint32_t clock;              /* 1 + its id, once the compositor has named it */
    uint32_t fd, last_serial, awaited;
    struct feedback feedbacks[FEEDBACKS];
} connections[CONNECTIONS];

bool jd_wayland_library_loaded(const struct jd_dynamic *dynamic, uintptr_t start) {
    if (wl.start || jd_process.settings.without_screen || !jd_dynamic_function(dynamic, "wl_display_connect"))
        return false;
    wl.registry = (const struct interface *)jd_dynamic_variable(dynamic, "wl_registry_interface");
    bool is_whole = wl.registry != NULL;
#define FIND(type, name, parameters)                                          \
    wl.name = (__typeof__(wl.name))jd_dynamic_function(dynamic, "wl_" #name); \
    is_whole &= wl.name != NULL;
    LIBRARY_CALLS(FIND)
    RELEASE(wl.start, is_whole ? start : 0);
    return is_whole;
}

void jd_wayland_library_unloaded(uintptr_t start) {
    if (start != wl.start)
        return;
    STORE(wl.start, 0);
    for (struct connection *connection = connections; connection < connections + CONNECTIONS; connection++)
        STORE(connection->display, NULL);
}

static struct connection *find_connection(const void *display) {
    for (struct connection *each = connections; display && each < connections + CONNECTIONS; each++)
        if (ACQUIRE(each->display) == display)
            return each;
    return NULL;
}

static struct connection *connection_of(uintptr_t proxy) {
    return ACQUIRE(wl.start) ? find_connection(((const struct proxy_start *)proxy)->display) : NULL;
}

/* A driver commits through a wrapper of the program's proxy, which has another address but the same id. */
static uint64_t window_id(const struct connection *connection, uintptr_t surface) {
    return (uint64_t)(connection - connections) << 32 | ((const struct proxy_start *)surface)->id;
}

/* ---- Events. Only the thread that has set `busy` dispatches. ---- */

static int take_fate(const void *context, void *proxy, uint32_t opcode, const struct message *message,
                     union argument *arguments) {
    enum { SECONDS_HIGH, SECONDS_LOW, NANOSECONDS, REFRESH, FLAGS = 6 };
    struct feedback *feedback = (struct feedback *)context;
    struct connection *connection = feedback->connection;
    struct jd_record_picture picture = {.window = feedback->window, JD_DISPLAY_WAYLAND, feedback->serial};
    (void)message;
    if (opcode == FEEDBACK_SYNC_OUTPUT)
        return 0;
    if (opcode == FEEDBACK_DISCARDED) {
        jd_picture_write(JD_PICTURE_DISCARDED, picture);
    } else if (connection->clock) {
        uint64_t seconds = (uint64_t)arguments[SECONDS_HIGH].number << 32 | arguments[SECONDS_LOW].number;
        picture.refresh_ns = arguments[REFRESH].number;
        picture.flags = arguments[FLAGS].number & PRESENTED_AT_VSYNC ? JD_PICTURE_SYNCED : 0;
        jd_picture_write_shown(picture, (clockid_t)(connection->clock - 1),
                               seconds * 1000000000u + arguments[NANOSECONDS].number);
    }
    wl.proxy_destroy(proxy);
    STORE(connection->silent_since_ticks, jd_ticks());
    STORE(connection->has_called_recorder, false);
    FETCH_ADD(connection->awaited, UINT32_MAX);
    RELEASE(feedback->connection, NULL);
    return 0;
}

/* The other clocks need a system call, which a seccomp filter may forbid. */
static int take_clock(const void *context, void *proxy, uint32_t opcode, const struct message *message,
                      union argument *arguments) {
    (void)proxy, (void)opcode, (void)message;
    uint32_t id = arguments[0].number;
    if (id == CLOCK_MONOTONIC || id == CLOCK_MONOTONIC_RAW || id == CLOCK_MONOTONIC_COARSE || id == CLOCK_REALTIME ||
        id == CLOCK_BOOTTIME)
        ((struct connection *)context)->clock = id + 1;
    return 0;
}

static int take_global(const void *context, void *registry, uint32_t opcode, const struct message *message,
                       union argument *arguments) {
    struct connection *connection = (struct connection *)context;
    (void)message;
    if (opcode != REGISTRY_GLOBAL || connection->presentation || !jd_same_text(arguments[1].text, PRESENTATION.name))
        return 0;
    union argument request[] = {arguments[0], {.text = PRESENTATION.name}, {.number = 1}, {.object = NULL}};
    void *presentation =
        wl.proxy_marshal_array_constructor_versioned(registry, REGISTRY_BIND, request, &PRESENTATION, 1);
    if (presentation)
        wl.proxy_add_dispatcher(presentation, take_clock, connection, NULL);
    RELEASE(connection->presentation, presentation);
    return 0;
}

/* A new object joins the queue of the proxy that made it, so no event can stray onto one of the program's. */
static void ask_for_globals(struct connection *connection) {
    RELEASE(connection->queue, wl.display_create_queue(connection->display));
    void *wrapper = connection->queue ? wl.proxy_create_wrapper(connection->display) : NULL;
    if (!wrapper)
        return;
    wl.proxy_set_queue(wrapper, connection->queue);
    connection->registry = wl.proxy_marshal_array_constructor_versioned(wrapper, DISPLAY_GET_REGISTRY,
                                                                        &(union argument){0}, wl.registry, 1);
    wl.proxy_wrapper_destroy(wrapper);
    if (connection->registry)
        wl.proxy_add_dispatcher(connection->registry, take_global, connection, NULL);
}

static void take_events(struct connection *connection) {
    if (!SWAP_IF(connection->busy, 0, 1))
        return;
    int saved_errno = errno;
    if (connection->queue)
        wl.display_dispatch_queue_pending(connection->display, connection->queue);
    else
        ask_for_globals(connection);
    errno = saved_errno;
    RELEASE(connection->busy, 0);
}

/* ---- Commits ---- */

static struct feedback *claim_feedback(struct connection *connection) {
    for (struct feedback *each = connection->feedbacks; each < connection->feedbacks + FEEDBACKS; each++)
        if (!LOAD(each->connection) && SWAP_IF(each->connection, NULL, connection))
            return each;
    return NULL;
}

static void watch_for_silence(struct connection *connection) {
    uint64_t ticks = jd_ticks();
    if (!FETCH_ADD(connection->awaited, 1)) {
        STORE(connection->silent_since_ticks, ticks);
    } else if ((int64_t)(ticks - LOAD(connection->silent_since_ticks)) > (int64_t)(OVERDUE_MS * jd_ticks_per_ms()) &&
               !LOAD(connection->has_called_recorder)) {
        STORE(connection->has_called_recorder, true);
        jd_pictures_call_recorder();
    }
}

/* No answer can come before the commit is sent, so this needs no lock against a thread that dispatches. */
static void ask_for_fate(struct connection *connection, void *presentation, uintptr_t surface, uint32_t flags) {
    uint32_t serial = FETCH_ADD(connection->last_serial, 1) + 1;
    uint64_t window = window_id(connection, surface);
    jd_picture_write(JD_PICTURE_HANDED_OVER,
                     (struct jd_record_picture){.window = window, JD_DISPLAY_WAYLAND, serial, .flags = flags});
    struct feedback *feedback = claim_feedback(connection);
    if (!feedback)
        return;
    int saved_errno = errno;
    union argument request[] = {{.object = (void *)surface}, {.object = NULL}};
    feedback->window = window;
    feedback->serial = serial;
    feedback->proxy =
        wl.proxy_marshal_array_constructor_versioned(presentation, PRESENTATION_FEEDBACK, request, &FEEDBACK, 1);
    if (feedback->proxy) {
        wl.proxy_add_dispatcher(feedback->proxy, take_fate, feedback, NULL);
        watch_for_silence(connection);
    } else {
        RELEASE(feedback->connection, NULL);
    }
    errno = saved_errno;
}

/* A window's first commit has no picture, and the program then waits for an answer. The globals come with that. */
void jd_wayland_commit(uintptr_t surface, bool has_picture, uint32_t flags) {
    struct connection *connection = connection_of(surface);
    if (!connection || !jd_self_following_pictures())
        return;
    take_events(connection);
    void *presentation = ACQUIRE(connection->presentation);
    if (presentation && has_picture)
        ask_for_fate(connection, presentation, surface, flags);
}

struct jd_window jd_wayland_window(uintptr_t surface) {
    const struct connection *connection = connection_of(surface);
    return connection ? (struct jd_window){window_id(connection, surface), JD_DISPLAY_WAYLAND, connection->fd}
                      : (struct jd_window){0};
}

/* ---- The life of a connection ---- */

static uintptr_t connect_display(const struct jd_call *call) {
    void *display = (void *)jd_call_real(call);
    if (!display || find_connection(display) || !jd_self_following_pictures())
        return (uintptr_t)display;
    for (struct connection *each = connections; each < connections + CONNECTIONS; each++) {
        if (!SWAP_IF(each->display, NULL, each))
            continue;
        each->queue = each->registry = each->presentation = NULL;
        each->busy = each->clock = each->awaited = 0;
        each->fd = (uint32_t)wl.display_get_fd(display);
        for (struct feedback *feedback = each->feedbacks; feedback < each->feedbacks + FEEDBACKS; feedback++)
            feedback->connection = NULL;
        RELEASE(each->display, display);
        break;
    }
    return (uintptr_t)display;
}

/* No other thread may use a display that is being closed. Destroying a proxy sends nothing. */
static uintptr_t disconnect_display(const struct jd_call *call) {
    struct connection *connection = find_connection((void *)call->arguments[0]);
    if (connection && connection->queue) {
        if (connection->awaited)
            take_events(connection);
        for (struct feedback *each = connection->feedbacks; each < connection->feedbacks + FEEDBACKS; each++)
            if (each->connection)
                wl.proxy_destroy(each->proxy);
        if (connection->presentation)
            wl.proxy_destroy(connection->presentation);
        if (connection->registry)
            wl.proxy_destroy(connection->registry);
        wl.event_queue_destroy(connection->queue);
    }
    if (connection)
        RELEASE(connection->display, NULL);
    return jd_call_real(call);
}

static THREAD_LOCAL bool is_in_dispatch;

/* Many programs end when this returns 0, which it would if it had read only our events. And from libwayland 1.24 on it
 * would wait on, though the program may have polled so as not to wait. So our queue is left until it has returned: each
 * fate comes with a wl_display.delete_id, which it then counts. */
static uintptr_t dispatch(const struct jd_call *call) {
    is_in_dispatch = true;
    uintptr_t result = jd_call_real(call);
    is_in_dispatch = false;
    struct connection *connection = (int)result < 0 ? NULL : find_connection((void *)call->arguments[0]);
    if (!connection || !ACQUIRE(connection->queue))
        return result;
    if (LOAD(connection->awaited))
        take_events(connection);
    return (int)result ? result : 1;
}

/* Dispatching also delivers a protocol error, which the program's next call then returns as it would have anyway. */
static uintptr_t read_events(const struct jd_call *call) {
    uintptr_t result = jd_call_real(call);
    struct connection *connection = (int)result || is_in_dispatch ? NULL : find_connection((void *)call->arguments[0]);
    if (connection && LOAD(connection->awaited))
        take_events(connection);
    return result;
}

const struct jd_hook JD_WAYLAND_FEEDBACK_HOOKS[] = {
    {"wl_display_connect", .around = connect_display},
    {"wl_display_connect_to_fd", .around = connect_display},
    {"wl_display_disconnect", .around = disconnect_display},
    {"wl_display_dispatch", .around = dispatch},
    {"wl_display_dispatch_queue", .around = dispatch},
    {"wl_display_read_events", .around = read_events},
    {0},
};
