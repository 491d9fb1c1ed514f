#include "inprocess/agent/graphics/pictures.h"

#include <stdlib.h>

#include "inprocess/writer/bell.h"
#include "inprocess/writer/sites.h"

enum { REPEAT_LINK_MS = 200, SURFACES = 32, CLOCK_TRIES = 3 };

static THREAD_LOCAL struct jd_window drawn;

/* The thread's last JD_RECORD_WINDOW. */
static THREAD_LOCAL struct {
    uint64_t window, key, ticks;
    uint32_t source, pid;
} linked;

static THREAD_LOCAL struct {
    uint64_t key;
    enum jd_source source;
    bool is_known;
} last_api_present;

void jd_window_drawn(struct jd_window window) {
    if (window.api)
        drawn = window;
}

void jd_pictures_call_recorder(void) {
    jd_bell_tell_surely(JD_AWAIT_NEWS);
}

/* The recorder opens a connection of its own to the X server, with the key that the program used. */
static uint32_t authority_site(void) {
    static uint32_t site, pid;
    if (ACQUIRE(pid) == jd_process.pid)
        return LOAD(site);
    const char *given = getenv("XAUTHORITY"), *home = getenv("HOME");
    char path[JD_SITE_TEXT_MAX + 1] = "";
    jd_append_text(path, sizeof path, given ? given : home ? home : "");
    jd_append_text(path, sizeof path, given ? "" : "/.Xauthority");
    STORE(site, jd_site_id(path, "", 0));
    RELEASE(pid, jd_process.pid);
    return LOAD(site);
}

static void link_window(struct jd_thread *self, struct jd_window window, enum jd_source source, uint64_t key,
                        uint64_t ticks) {
    if ((jd_process.settings.frame_symbol[0] && !jd_process.settings.keeps_picture) || self->marks_own_frames) {
        source = self->marks_own_frames ? JD_SOURCE_API : JD_SOURCE_SYMBOL;
        key = 0;
    }
    bool is_first = linked.pid != jd_process.pid;
    if (!is_first && linked.window == window.id && linked.source == source && linked.key == key &&
        ticks - linked.ticks < REPEAT_LINK_MS * jd_ticks_per_ms())
        return;
    uint32_t connection = window.api == JD_DISPLAY_X11 ? authority_site() : window.connection;
    struct jd_record_window *record = jd_ring_open(self, JD_RING_WAITS, JD_RECORD_WINDOW, sizeof *record, ticks);
    if (!record)
        return;
    record->head.word = source;
    *record = (struct jd_record_window){record->head, window.id, window.api, connection, key};
    jd_ring_close(self, JD_RING_WAITS);
    linked = (__typeof__(linked)){window.id, key, ticks, source, jd_process.pid};
    if (is_first)
        jd_pictures_call_recorder();
}

void jd_window_presented(enum jd_source source, uint64_t key, uint64_t ticks) {
    struct jd_thread *self = jd_self_following_pictures();
    struct jd_window window = drawn;
    drawn.api = 0;
    if (source == JD_SOURCE_SDL || source == JD_SOURCE_EGL || source == JD_SOURCE_VULKAN)
        last_api_present = (__typeof__(last_api_present)){key, source, true};
    /* A driver that presents in a way of its own may still be on an X server. */
    if (!window.api && source != JD_SOURCE_WAYLAND && source != JD_SOURCE_DRM &&
        !(linked.window && linked.key == key && linked.source == source))
        window = (struct jd_window){.api = JD_DISPLAY_X11};
    /* The recorder sorts records by time, and this one must come before the present. */
    if (self && window.api)
        link_window(self, window, source, key, ticks - jd_ticks_per_ms() / 1000);
}

bool jd_window_drawn_earlier(struct jd_window window) {
    struct jd_thread *self = last_api_present.is_known && window.api ? jd_self_following_pictures() : NULL;
    if (self)
        link_window(self, window, last_api_present.source, last_api_present.key, jd_ticks());
    return last_api_present.is_known;
}

static void write_at(enum jd_picture_stage stage, const struct jd_record_picture *picture, uint64_t ticks) {
    struct jd_thread *self = jd_self_following_pictures();
    if (self)
        jd_ring_append(self, JD_RING_WAITS, JD_RECORD_PICTURE, stage, &picture->head, sizeof *picture, ticks);
}

static bool has_other_way;

bool jd_pictures_have_other_way(void) {
    return LOAD(has_other_way);
}

void jd_picture_write(enum jd_picture_stage stage, struct jd_record_picture picture) {
    if (stage == JD_PICTURE_HANDED_OVER && picture.api != JD_DISPLAY_VULKAN && !LOAD(has_other_way))
        STORE(has_other_way, true);
    write_at(stage, &picture, jd_ticks());
}

/* An age means the same on every clock and in every time namespace. It is read again if the thread was interrupted. */
void jd_picture_write_shown(struct jd_record_picture picture, clockid_t clock, uint64_t shown_ns) {
    struct timespec now = {0};
    uint64_t before = 0, after = UINT64_MAX;
    for (int tries = 0; tries < CLOCK_TRIES && after - before > jd_ticks_per_ms() / 100; tries++) {
        before = jd_ticks();
        if (clock_gettime(clock, &now))
            return;
        after = jd_ticks();
    }
    picture.age_ns = (int64_t)((uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec - shown_ns);
    write_at(JD_PICTURE_SHOWN, &picture, before + (after - before) / 2);
}

static struct surface {
    uint32_t taken;
    uint32_t api; /* 0 until the rest is written */
    uint64_t handle, window;
    uint32_t connection;
} surfaces[SURFACES];
static uint32_t surfaces_used;

void jd_surface_add(uint64_t surface, struct jd_window window) {
    for (uint32_t index = 0; window.api && index < SURFACES; index++) {
        if (!SWAP_IF(surfaces[index].taken, 0, 1))
            continue;
        STORE(surfaces[index].handle, surface);
        STORE(surfaces[index].window, window.id);
        STORE(surfaces[index].connection, window.connection);
        RELEASE(surfaces[index].api, window.api);
        for (uint32_t used; (used = LOAD(surfaces_used)) <= index;)
            SWAP_IF(surfaces_used, used, index + 1);
        return;
    }
}

static struct surface *find_surface(uint64_t handle) {
    for (struct surface *entry = surfaces; entry < surfaces + LOAD(surfaces_used); entry++)
        if (ACQUIRE(entry->api) && LOAD(entry->handle) == handle)
            return entry;
    return NULL;
}

void jd_surface_remove(uint64_t surface) {
    struct surface *entry = find_surface(surface);
    if (entry) {
        STORE(entry->api, 0);
        RELEASE(entry->taken, 0);
    }
}

struct jd_window jd_surface_window(uint64_t surface) {
    const struct surface *entry = find_surface(surface);
    return entry ? (struct jd_window){LOAD(entry->window), LOAD(entry->api), LOAD(entry->connection)}
                 : (struct jd_window){0};
}

bool jd_window_has_surface(enum jd_display_api api, uint64_t id) {
    for (const struct surface *entry = surfaces; entry < surfaces + LOAD(surfaces_used); entry++)
        if (ACQUIRE(entry->api) == api && LOAD(entry->window) == id)
            return true;
    return false;
}
