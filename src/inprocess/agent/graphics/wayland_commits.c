#include "inprocess/agent/graphics/wayland_commits.h"

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/presents.h"
#include "inprocess/agent/graphics/wayland_feedback.h"
#include "inprocess/agent/hooking/forward.h"

enum { SURFACE_DESTROY = 0, SURFACE_ATTACH = 1, SURFACE_COMMIT = 6, POINTER_SET_CURSOR = 0 };
enum { ATTACHED_SURFACES = 4 };

/* The surface that was last made the pointer's image. */
static uintptr_t cursor;

static THREAD_LOCAL uintptr_t attached[ATTACHED_SURFACES];

static bool take_attached(uintptr_t surface) {
    for (int index = 0; index < ATTACHED_SURFACES; index++) {
        if (attached[index] == surface) {
            attached[index] = 0;
            return true;
        }
    }
    return false;
}

static void note_attached(uintptr_t surface) {
    int index = 0;
    while (index < ATTACHED_SURFACES - 1 && attached[index])
        index++;
    attached[index] = surface;
}

/* A commit is a present itself, or part of one, or follows one from a driver's own thread, or draws a title bar. */
static void commit(uintptr_t surface, bool has_picture) {
    bool is_inside = jd_inside_present();
    struct jd_window window = jd_wayland_window(surface);
    bool is_drivers_own = !is_inside && jd_window_has_surface(JD_DISPLAY_WAYLAND, window.id);
    bool is_present = !is_inside && !is_drivers_own && !jd_has_api_window();
    jd_wayland_commit(surface, has_picture && (is_inside || is_drivers_own || is_present),
                      is_drivers_own ? JD_PICTURE_AFTER_PRESENT : 0);
    if (has_picture && (is_inside || is_present))
        jd_window_drawn(window);
    if (has_picture && is_present)
        jd_present(JD_SOURCE_WAYLAND, surface, jd_ticks());
}

static void surface_request(uintptr_t surface, uint32_t opcode, const uintptr_t *words) {
    bool had_buffer = take_attached(surface);
    if (opcode == SURFACE_DESTROY) {
        SWAP_IF(cursor, surface, 0);
        jd_stream_end(JD_SOURCE_WAYLAND, surface);
    } else if (opcode == SURFACE_ATTACH && words[0]) {
        note_attached(surface);
    } else if (opcode == SURFACE_COMMIT) {
        commit(surface, had_buffer && surface != LOAD(cursor));
    }
}

/* `words` are the request's own arguments. */
static void wayland_request(uintptr_t proxy, uint32_t opcode, const uintptr_t *words) {
    if (!proxy || (opcode != SURFACE_DESTROY && opcode != SURFACE_ATTACH && opcode != SURFACE_COMMIT))
        return;
    /* A proxy starts with its interface, and that with its name. */
    const char *const *interface = *(const char *const *const *)proxy;
    if (interface && jd_same_text(*interface, "wl_surface"))
        surface_request(proxy, opcode, words);
    else if (interface && opcode == POINTER_SET_CURSOR && jd_same_text(*interface, "wl_pointer") && words[1])
        STORE(cursor, words[1]);
}

static void marshal(const struct jd_hook *hook, const uintptr_t *arguments) {
    uintptr_t words[] = {arguments[hook->argument], jd_forwarded_argument(arguments, hook->argument + 1)};
    wayland_request(arguments[0], (uint32_t)arguments[1], words);
}

static void marshal_array(const struct jd_hook *hook, const uintptr_t *arguments) {
    wayland_request(arguments[0], (uint32_t)arguments[1], (const uintptr_t *)arguments[hook->argument]);
}

const struct jd_hook JD_WAYLAND_COMMIT_HOOKS[] = {
    {"wl_proxy_marshal", .before = marshal, .argument = 2},
    {"wl_proxy_marshal_flags", .before = marshal, .argument = 5},
    {"wl_proxy_marshal_array", .before = marshal_array, .argument = 2},
    {"wl_proxy_marshal_array_flags", .before = marshal_array, .argument = 5},
    {0},
};
