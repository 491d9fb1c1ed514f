/* The monitors and the windows' places are surveyed every few seconds while the program draws. A survey is a chain of
 * requests, and is over when none awaits its reply. GetScreenResourcesCurrent answers from the server's memory, whereas
 * GetScreenResources would probe the hardware and stall every client. */
#include "recorder/sources/display/x11.h"

#include "base/memory.h"
#include "recorder/sources/display/x11_connection.h"

static const int64_t SURVEY_EVERY_NS = 2 * SECOND;
/* The answers about a new window are fetched in rounds of their own, for this long. Others wait for the next round. */
static const int64_t HURRY_FOR_NS = 200 * MILLISECOND, HURRY_STEP_NS = 2 * MILLISECOND;
/* A time that is further from the present is on some other clock. */
static const int64_t MOST_AGE_NS = 10 * SECOND;

enum { GET_GEOMETRY = 14, INTERN_ATOM = 16, TRANSLATE_COORDINATES = 40, QUERY_EXTENSION = 98, GENERIC_EVENT = 35 };
enum { RANDR_VERSION = 0, RANDR_OUTPUT_PROPERTY = 15, RANDR_CRTC = 20, RANDR_CURRENT_RESOURCES = 25 };
enum { MODE_BYTES = 32, MODE_INTERLACED = 0x10, MODE_DOUBLE_SCAN = 0x20, MAX_CRTCS = 32 };
enum { PRESENT_VERSION = 0, PRESENT_SELECT = 3, PRESENT_COMPLETE = 1, PRESENT_COMPLETE_MASK = 2 };
enum { COMPLETED_PIXMAP = 0, COMPLETED_BY_FLIP = 1, COMPLETED_BY_SKIP = 2, MAX_EARLY = 256 };

enum question_kind {
    ASKED_NOTHING,
    ASKED_SETUP,
    ASKED_RANDR,
    ASKED_RANDR_VERSION,
    ASKED_PRESENT,
    ASKED_PRESENT_VERSION,
    ASKED_ATOM,
    ASKED_RESOURCES,
    ASKED_CRTC,
    ASKED_VARIABLE_RATE,
    ASKED_SIZE,
    ASKED_PLACE
};

struct mode {
    uint32_t id;
    double hz;
};

struct monitor {
    struct area area;
    double hz;
    bool may_vary;
};

struct completion {
    uint32_t window, serial;
    uint8_t flags;
    int64_t time_ns;
};

struct x11 {
    struct x11_connection connection;
    uint8_t randr, present; /* their opcodes, or 0 */
    bool has_resources;     /* RandR is of version 1.3 or later */
    uint32_t variable_rate_atom, selections;
    ARRAY(struct mode) modes;
    ARRAY(struct monitor) monitors;
    ARRAY(struct completion) early; /* they came before the rings told of their pictures */
    bool is_surveying;
    int64_t surveyed_ns, hurry_until_ns;

    /* For the length of a poll. */
    struct windows *windows;
    int64_t now_ns;
};

#define SEND(x11, opcode, detail, kind, subject, ...)                                                              \
    x11_send(&(x11)->connection, opcode, detail, (uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})), \
             (struct x11_question){kind, subject})

static uint32_t word_at(struct x11_packet packet, size_t offset) {
    return (uint32_t)x11_number(packet, offset, 4);
}

static uint16_t short_at(struct x11_packet packet, size_t offset) {
    return (uint16_t)x11_number(packet, offset, 2);
}

static double rate_of_mode(struct x11_packet resources, size_t at) {
    uint32_t flags = word_at(resources, at + 28);
    double pixels = (double)short_at(resources, at + 16) * short_at(resources, at + 24) *
                    (flags & MODE_DOUBLE_SCAN ? 2 : 1) / (flags & MODE_INTERLACED ? 2 : 1);
    return pixels > 0 ? word_at(resources, at + 8) / pixels : 0;
}

/* The reply lists CRTCs, outputs and then modes. */
static void take_resources(struct x11 *x11, struct x11_packet reply) {
    size_t crtcs = short_at(reply, 16), at = 32 + 4 * (crtcs + short_at(reply, 18));
    x11->modes.count = x11->monitors.count = 0;
    for (size_t left = short_at(reply, 20); left && at + MODE_BYTES <= reply.size; left--, at += MODE_BYTES)
        ARRAY_PUSH(x11->modes, (struct mode){word_at(reply, at), rate_of_mode(reply, at)});
    for (size_t index = 0; index < crtcs && index < MAX_CRTCS; index++)
        SEND(x11, x11->randr, RANDR_CRTC, ASKED_CRTC, 0, word_at(reply, 32 + 4 * index), word_at(reply, 12));
}

static void take_crtc(struct x11 *x11, struct x11_packet reply) {
    struct monitor monitor = {
        .area = {(int16_t)short_at(reply, 12), (int16_t)short_at(reply, 14), short_at(reply, 16), short_at(reply, 18)}};
    if (!word_at(reply, 20))
        return;
    ARRAY_EACH (mode, x11->modes)
        monitor.hz = mode->id == word_at(reply, 20) ? mode->hz : monitor.hz;
    if (x11->variable_rate_atom && short_at(reply, 28))
        SEND(x11, x11->randr, RANDR_OUTPUT_PROPERTY, ASKED_VARIABLE_RATE, (uint32_t)x11->monitors.count,
             word_at(reply, 32), x11->variable_rate_atom, 0, 0, 1, 0);
    ARRAY_PUSH(x11->monitors, monitor);
}

static bool complete(struct x11 *x11, const struct completion *completion) {
    struct window *window = windows_find(x11->windows, DISPLAY_X11, completion->window);
    return window && window_set_fate(window, completion->serial, completion->flags, completion->time_ns);
}

/* A flip is on the screen at that time. A copy is too, unless a compositor has yet to draw the window. */
static void take_event(struct x11 *x11, struct x11_packet event) {
    if (event.bytes[0] != GENERIC_EVENT || event.bytes[1] != x11->present || short_at(event, 8) != PRESENT_COMPLETE ||
        event.bytes[10] != COMPLETED_PIXMAP)
        return;
    uint64_t time_us = x11_number(event, 24, 8);
    int64_t time_ns = time_us < (uint64_t)(TIME_MAX / MICROSECOND) ? (int64_t)time_us * MICROSECOND : 0;
    bool is_timely = llabs(time_ns - x11->now_ns) < MOST_AGE_NS;
    uint8_t mode = event.bytes[11];
    uint8_t flags = mode == COMPLETED_BY_SKIP ? PICTURE_DISCARDED : mode == COMPLETED_BY_FLIP ? PICTURE_SYNCED : 0;
    struct completion completion = {word_at(event, 16), word_at(event, 20), flags, is_timely ? time_ns : x11->now_ns};
    if ((is_timely || mode == COMPLETED_BY_SKIP) && !complete(x11, &completion) && x11->early.count < MAX_EARLY)
        ARRAY_PUSH(x11->early, completion);
}

static void take_window_reply(struct x11 *x11, struct x11_question question, struct x11_packet reply) {
    struct window *window = windows_find(x11->windows, DISPLAY_X11, question.subject);
    if (window && question.kind == ASKED_SIZE) {
        window->area = (struct area){0, 0, short_at(reply, 16), short_at(reply, 18)};
        /* GLX's own windows, and those on another screen, keep an empty area. */
        if (word_at(reply, 8) != x11->connection.root)
            window->area = (struct area){0};
    } else if (window && !reply.size) {
        window->area = (struct area){0};
    } else if (window) {
        window->area.x = (int16_t)short_at(reply, 12);
        window->area.y = (int16_t)short_at(reply, 14);
    }
}

static void take_extension(struct x11 *x11, struct x11_question question, struct x11_packet reply) {
    uint8_t opcode = x11_number(reply, 8, 1) ? (uint8_t)x11_number(reply, 9, 1) : 0;
    *(question.kind == ASKED_RANDR ? &x11->randr : &x11->present) = opcode;
    if (opcode && question.kind == ASKED_RANDR)
        SEND(x11, opcode, RANDR_VERSION, ASKED_RANDR_VERSION, 0, 1, 3);
    else if (opcode)
        SEND(x11, opcode, PRESENT_VERSION, ASKED_PRESENT_VERSION, 0, 1, 0);
}

static void take(void *context, struct x11_question question, struct x11_packet packet) {
    struct x11 *x11 = context;
    switch (question.kind) {
    case ASKED_NOTHING:
        take_event(x11, packet);
        break;
    case ASKED_SETUP:
        x11_send_name(&x11->connection, QUERY_EXTENSION, 0, "RANDR", (struct x11_question){.kind = ASKED_RANDR});
        x11_send_name(&x11->connection, QUERY_EXTENSION, 0, "Present", (struct x11_question){.kind = ASKED_PRESENT});
        x11_send_name(&x11->connection, INTERN_ATOM, true /* only if it exists */, "vrr_capable",
                      (struct x11_question){.kind = ASKED_ATOM});
        break;
    case ASKED_RANDR:
    case ASKED_PRESENT:
        take_extension(x11, question, packet);
        break;
    case ASKED_RANDR_VERSION:
        x11->has_resources = word_at(packet, 8) > 1 || word_at(packet, 12) >= 3;
        break;
    case ASKED_ATOM:
        x11->variable_rate_atom = word_at(packet, 8);
        break;
    case ASKED_RESOURCES:
        take_resources(x11, packet);
        break;
    case ASKED_CRTC:
        take_crtc(x11, packet);
        break;
    case ASKED_VARIABLE_RATE:
        if (question.subject < x11->monitors.count)
            x11->monitors.items[question.subject].may_vary = word_at(packet, 32) != 0;
        break;
    case ASKED_SIZE:
    case ASKED_PLACE:
        take_window_reply(x11, question, packet);
        break;
    default:
        break;
    }
}

static int64_t overlap(struct area a, struct area b) {
    int64_t width = min_ns(a.x + a.width, b.x + b.width) - max_ns(a.x, b.x);
    int64_t height = min_ns(a.y + a.height, b.y + b.height) - max_ns(a.y, b.y);
    return width > 0 && height > 0 ? width * height : 0;
}

/* The one that shows most of the window. Where that does not decide, all that might must have the same rate. */
static struct monitor monitor_of(const struct x11 *x11, struct area window) {
    struct monitor found = {0};
    int64_t most = -1;
    ARRAY_EACH (monitor, x11->monitors) {
        int64_t shared = overlap(monitor->area, window);
        if (shared > most)
            found = *monitor;
        else if (shared == most && !is_same_rate(found.hz, monitor->hz))
            found.hz = 0;
        found.may_vary |= shared == most && monitor->may_vary;
        most = max_ns(most, shared);
    }
    return found;
}

static void finish_survey(struct x11 *x11) {
    ARRAY_EACH (window, x11->windows->all) {
        if (window->api != DISPLAY_X11 || !window->is_surveyed)
            continue;
        struct monitor monitor = monitor_of(x11, window->area);
        window->refresh_hz = monitor.hz;
        window->may_vary = monitor.may_vary;
    }
    x11->is_surveying = false;
}

static void begin_survey(struct x11 *x11) {
    x11->is_surveying = true;
    x11->surveyed_ns = x11->now_ns;
    ARRAY_EACH (window, x11->windows->all) {
        uint32_t id = (uint32_t)window->id;
        window->is_surveyed = true;
        if (window->api != DISPLAY_X11 || !id)
            continue;
        SEND(x11, GET_GEOMETRY, 0, ASKED_SIZE, id, id);
        SEND(x11, TRANSLATE_COORDINATES, 0, ASKED_PLACE, id, id, x11->connection.root, 0);
    }
    SEND(x11, x11->randr, RANDR_CURRENT_RESOURCES, ASKED_RESOURCES, 0, x11->connection.root);
}

/* Any client may listen to any window's completions, and the program's own events stay as they are. */
static void ask_what_is_due(struct x11 *x11) {
    enum { MAX_SELECTIONS = 1 << 16 }; /* every client has more ids than this */
    bool is_new = false, has_drawn = false;
    ARRAY_EACH (window, x11->windows->all) {
        if (window->api != DISPLAY_X11)
            continue;
        if (x11->present && window->pending.count && !window->is_selected && x11->selections < MAX_SELECTIONS) {
            SEND(x11, x11->present, PRESENT_SELECT, ASKED_NOTHING, 0, x11->connection.first_id + ++x11->selections,
                 (uint32_t)window->id, PRESENT_COMPLETE_MASK);
            window->is_selected = true;
            window_forget_pending(window);
        }
        is_new |= !window->is_surveyed;
        has_drawn |= window->active_ns > x11->surveyed_ns;
    }
    if (!x11->has_resources || !(is_new || (has_drawn && x11->now_ns - x11->surveyed_ns >= SURVEY_EVERY_NS)))
        return;
    if (is_new)
        x11->hurry_until_ns = x11->now_ns + HURRY_FOR_NS;
    begin_survey(x11);
}

static bool awaits_fates(const struct windows *windows) {
    ARRAY_EACH (window, windows->all)
        if (window->is_selected && window->pending.count)
            return true;
    return false;
}

int64_t x11_poll(struct x11 *x11, struct windows *windows, int64_t now_ns) {
    struct x11_connection *connection = &x11->connection;
    x11->windows = windows;
    x11->now_ns = now_ns;
    ARRAY_EACH (completion, x11->early)
        complete(x11, completion);
    x11->early.count = 0;
    if (connection->awaited.count || awaits_fates(windows))
        x11_receive(connection, take, x11);
    if (connection->is_broken)
        return TIME_MAX;
    if (!connection->awaited.count && x11->is_surveying)
        finish_survey(x11);
    if (!connection->awaited.count)
        ask_what_is_due(x11);
    return connection->awaited.count && now_ns < x11->hurry_until_ns ? now_ns + HURRY_STEP_NS : TIME_MAX;
}

struct x11 *x11_open(uint32_t pid, const char *authority, int64_t now_ns) {
    struct x11_connection connection;
    if (!x11_connect(&connection, pid, authority, (struct x11_question){.kind = ASKED_SETUP}))
        return NULL;
    struct x11 *x11 = allocate(sizeof *x11);
    x11->connection = connection;
    x11->hurry_until_ns = now_ns + HURRY_FOR_NS;
    return x11;
}

uint32_t x11_server_pid(const struct x11 *x11) {
    return x11->connection.server_pid;
}

void x11_free(struct x11 *x11) {
    x11_close(&x11->connection);
    ARRAY_FREE(x11->early);
    ARRAY_FREE(x11->modes);
    ARRAY_FREE(x11->monitors);
    free(x11);
}
