#include "recorder/sources/display/windows.h"

_Static_assert((int)JD_DISPLAY_WAYLAND == DISPLAY_WAYLAND && (int)JD_DISPLAY_APIS == DISPLAY_APIS, "one numbering");

/* A stream has one window. It moves to another once the program has not spoken of the first for this long. */
static const int64_t HANDOVER_NS = 500 * MILLISECOND;
static const int64_t EXPIRY_NS = 5 * SECOND;
/* A display may give the time of a vertical blank that is about to end. */
static const int64_t MOST_LEAD_NS = 100 * MILLISECOND;

enum { MAX_WINDOWS = 32, MAX_PENDING = 4096, FEW_PICTURES = 4 };

struct window *windows_find(struct windows *windows, enum display_api api, uint64_t id) {
    ARRAY_EACH (window, windows->all)
        if (window->api == api && window->id == id)
            return window;
    return NULL;
}

static void remove_window(struct windows *windows, size_t index) {
    ARRAY_FREE(windows->all.items[index].pending);
    ARRAY_REMOVE(windows->all, index, 1);
}

/* Null for a display system that only a newer judder knows. */
static struct window *window_for(struct windows *windows, uint32_t api, uint64_t id) {
    if (!api || api >= DISPLAY_APIS)
        return NULL;
    struct window *window = windows_find(windows, api, id);
    if (window)
        return window;
    size_t oldest = 0;
    for (size_t index = 1; index < windows->all.count; index++)
        oldest = windows->all.items[index].active_ns < windows->all.items[oldest].active_ns ? index : oldest;
    if (windows->all.count == MAX_WINDOWS)
        remove_window(windows, oldest);
    ARRAY_PUSH(windows->all, (struct window){api, id, .has_lost_picture = true});
    return &ARRAY_LAST(windows->all);
}

static bool is_drawn_by(const struct window *window, uint32_t source, uint64_t key) {
    return window->is_linked && window->source == source && window->key == key;
}

static void take_link(struct windows *windows, const struct jd_record_window *link, int64_t time_ns) {
    struct window *window = window_for(windows, link->api, link->window);
    if (!window)
        return;
    window->active_ns = time_ns;
    window->connection = link->connection;
    if (is_drawn_by(window, link->head.word, link->key))
        return;
    ARRAY_EACH (other, windows->all) {
        if (!is_drawn_by(other, link->head.word, link->key))
            continue;
        /* A window that is not known gives way to one that is, and never the other way round. A swap chain is named
         * only where its window gives no fates. */
        if (other->id && window->api != DISPLAY_VULKAN && (!window->id || time_ns - other->active_ns < HANDOVER_NS))
            return;
        other->is_linked = false;
        other->stream = 0;
    }
    window->is_linked = window->has_lost_picture = true;
    window->source = link->head.word;
    window->key = link->key;
    window->stream = 0;
    window->present_ns = window->earlier_present_ns = 0;
}

static void take_present(struct window *window, const struct screen_news *news) {
    window->stream = news->present.stream;
    window->earlier_present_ns = window->present_ns;
    window->present_ns = news->time_ns;
    window->presents_since_picture++;
    window->ends_rest = news->present.ends_rest;
    /* The picture that was handed over since the last present is this one's. */
    if (window->ends_rest && window->pending.count && !window->hands_over_later &&
        ARRAY_LAST(window->pending).entry.presented_ns > window->earlier_present_ns)
        ARRAY_LAST(window->pending).entry.flags |= PICTURE_AFTER_REST;
}

void window_forget_pending(struct window *window) {
    window->pending.count = 0;
    window->has_lost_picture = true;
}

/* A picture's frame is known only if there was one present for it. */
static void take_handover(struct window *window, const struct jd_record_picture *picture, int64_t time_ns) {
    window->hands_over_later = picture->flags & JD_PICTURE_AFTER_PRESENT;
    int64_t began_ns = window->hands_over_later ? window->earlier_present_ns : window->present_ns;
    bool has_frame = began_ns && began_ns < time_ns && window->presents_since_picture == 1;
    struct picture_entry entry = {.presented_ns = time_ns,
                                  .frame_ns = has_frame ? time_ns - began_ns : 0,
                                  .flags = window->hands_over_later && window->ends_rest ? PICTURE_AFTER_REST : 0};
    if (window->pending.count == MAX_PENDING)
        window_forget_pending(window);
    ARRAY_PUSH(window->pending, (struct pending_picture){picture->serial, 0, entry});
    window->presents_since_picture = 0;
    window->active_ns = time_ns;
}

/* A program may give every picture the same serial number, so the oldest one that fits is meant. */
bool window_set_fate(struct window *window, uint32_t serial, uint8_t flags, int64_t time_ns) {
    ARRAY_EACH (picture, window->pending) {
        if (picture->serial != serial || picture->fate_ns)
            continue;
        picture->fate_ns = max_ns(time_ns, max_ns(picture->entry.presented_ns, 1));
        picture->entry.flags |= flags;
        window->answered_ns = max_ns(window->answered_ns, time_ns);
        return true;
    }
    return false;
}

static void take_rate(struct window *window, uint32_t refresh_ns, bool is_certain) {
    double hz = refresh_ns ? SECOND / (double)refresh_ns : 0;
    if (!is_same_rate(hz, window->refresh_hz) &&
        (is_certain || !window->answered_ns || is_same_rate(hz, window->latest_hz)))
        window->refresh_hz = hz;
    window->latest_hz = hz;
}

static void take_picture(struct windows *windows, const struct jd_record_picture *picture, int64_t time_ns) {
    uint32_t stage = picture->head.word;
    struct window *window = stage == JD_PICTURE_HANDED_OVER || stage == JD_PICTURE_RATE
                                ? window_for(windows, picture->api, picture->window)
                                : windows_find(windows, picture->api, picture->window);
    if (!window)
        return;
    if (stage == JD_PICTURE_HANDED_OVER) {
        take_handover(window, picture, time_ns);
    } else if (stage == JD_PICTURE_RATE) {
        window->active_ns = time_ns;
        take_rate(window, picture->refresh_ns, true);
    } else if (stage == JD_PICTURE_DISCARDED) {
        window_set_fate(window, picture->serial, PICTURE_DISCARDED, time_ns);
    } else if (stage == JD_PICTURE_SHOWN && picture->age_ns > -MOST_LEAD_NS && picture->age_ns < time_ns) {
        take_rate(window, picture->refresh_ns, false);
        window_set_fate(window, picture->serial, picture->flags & JD_PICTURE_SYNCED ? PICTURE_SYNCED : 0,
                        time_ns - picture->age_ns);
    }
}

void windows_take(struct windows *windows, const struct screen_news *news) {
    enum jd_record_type type = record_type(&news->head);
    if (type == JD_RECORD_WINDOW)
        take_link(windows, &news->window, news->time_ns);
    else if (type == JD_RECORD_PICTURE)
        take_picture(windows, &news->picture, news->time_ns);
    else
        ARRAY_EACH (window, windows->all)
            if (is_drawn_by(window, news->present.source, news->present.key))
                take_present(window, news);
}

int64_t window_awaited_since_ns(const struct window *window) {
    ARRAY_EACH (picture, window->pending)
        if (!picture->fate_ns)
            return max_ns(picture->entry.presented_ns, window->answered_ns);
    return 0;
}

static void write_display(struct window *window, struct sink *sink, struct display_entry display, int64_t time_ns) {
    const struct display_entry *written = &window->written;
    if (display.stream == written->stream && is_same_rate(display.refresh_hz, written->refresh_hz) &&
        display.may_vary == written->may_vary && display.server == written->server)
        return;
    window->written = display;
    sink_add_entry(sink, &(struct entry){ENTRY_DISPLAY, time_ns, .display = display});
}

static uint8_t take_server_state(struct window *window) {
    enum outsider_kind longest = OUTSIDER_NONE;
    for (enum outsider_kind state = 0; state < OUTSIDER_KINDS; state++)
        longest = window->server_ns[state] > window->server_ns[longest] ? state : longest;
    memset(window->server_ns, 0, sizeof window->server_ns);
    return (uint8_t)longest;
}

static void write_picture(struct window *window, struct sink *sink, const struct pending_picture *picture) {
    struct picture_entry entry = picture->entry;
    if (!picture->fate_ns || !window->stream || sink->shedding_presents) {
        window->has_lost_picture = true;
        return;
    }
    entry.stream = window->stream;
    entry.flags |= window->has_lost_picture ? PICTURE_AFTER_LOSS : 0;
    entry.server_state = entry.flags & PICTURE_DISCARDED ? OUTSIDER_NONE : take_server_state(window);
    window->has_lost_picture = false;
    sink_add_entry(sink, &(struct entry){ENTRY_PICTURE, picture->fate_ns, .picture = entry});
}

/* A picture may be discarded while the one before it is still on its way. But once a later one is shown, an earlier one
 * with no fate will get none. */
static size_t count_settled(const struct window *window) {
    size_t settled = 0;
    for (size_t index = 0; index < window->pending.count; index++) {
        const struct pending_picture *picture = &window->pending.items[index];
        if (picture->fate_ns && (index == settled || !(picture->entry.flags & PICTURE_DISCARDED)))
            settled = index + 1;
    }
    return settled;
}

void window_write(struct window *window, struct sink *sink, const char *server, uint32_t server_pid, bool last) {
    /* A first picture's fate can come before the record of its present. */
    bool awaits_stream = !window->stream && window->pending.count < FEW_PICTURES;
    size_t settled = last ? window->pending.count : awaits_stream ? 0 : count_settled(window);
    if (window->stream && (settled || window->refresh_hz > 0 || window->written.stream))
        write_display(window, sink,
                      (struct display_entry){window->stream, window->api, window->refresh_hz, window->may_vary, server,
                                             server_pid},
                      window->present_ns);
    for (size_t index = 0; index < settled; index++)
        write_picture(window, sink, &window->pending.items[index]);
    ARRAY_REMOVE(window->pending, 0, settled);
}

/* Only under X11 does a window cost anything: it keeps the recorder's connection open. */
void windows_expire(struct windows *windows, int64_t now_ns) {
    for (size_t index = windows->all.count; index--;)
        if (windows->all.items[index].api == DISPLAY_X11 && now_ns - windows->all.items[index].active_ns > EXPIRY_NS)
            remove_window(windows, index);
}

void windows_free(struct windows *windows) {
    while (windows->all.count)
        remove_window(windows, windows->all.count - 1);
    ARRAY_FREE(windows->all);
}
