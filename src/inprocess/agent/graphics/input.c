#include "inprocess/agent/graphics/input.h"

#include "inprocess/agent/graphics/presents.h"
#include "inprocess/writer/core.h"

/* The types of keys and text, the mouse, a joystick, a pad, its touchpad and fingers are the same in SDL 2 and 3.
 * Between them lie events that nobody's hand caused, such as a new device, a battery's level or a pad's sensors. */
static const struct {
    uint32_t first, last;
} SDL_INPUT_TYPES[] = {{0x300, 0x303}, {0x400, 0x403}, {0x600, 0x604}, {0x650, 0x652}, {0x656, 0x658}, {0x700, 0x702}};

enum { X_KEY_PRESS = 2, X_MOTION_NOTIFY = 6 };

/* A mouse may send thousands of events a second, which a frame takes all at once. */
enum { BURST_NS = 500000 };

static void note_input(void) {
    static THREAD_LOCAL uint64_t noted_ticks;
    if (!jd_self())
        return;
    uint64_t ticks = jd_ticks();
    if (noted_ticks && jd_ticks_to_ns(ticks - noted_ticks) < BURST_NS)
        return;
    noted_ticks = ticks;
    jd_note_op("input");
}

/* SDL 3 returns a bool, so only the low byte counts. */
void jd_note_sdl_event(const struct jd_call *call, uintptr_t result) {
    const uint32_t *type = (const uint32_t *)call->arguments[0];
    if (!(uint8_t)result || !type)
        return;
    for (size_t index = 0; index < sizeof SDL_INPUT_TYPES / sizeof *SDL_INPUT_TYPES; index++)
        if (*type >= SDL_INPUT_TYPES[index].first && *type <= SDL_INPUT_TYPES[index].last)
            note_input();
}

static uintptr_t poll_sdl_event(const struct jd_call *call) {
    uintptr_t result = jd_call_real(call);
    jd_note_sdl_event(call, result);
    return result;
}

static void note_x_event(const struct jd_call *call) {
    const int *type = (const int *)call->arguments[1];
    if (type && *type >= X_KEY_PRESS && *type <= X_MOTION_NOTIFY)
        note_input();
}

static uintptr_t next_x_event(const struct jd_call *call) {
    uintptr_t result = jd_call_real(call);
    note_x_event(call);
    return result;
}

static uintptr_t check_x_event(const struct jd_call *call) {
    uintptr_t result = jd_call_real(call);
    if ((int)result)
        note_x_event(call);
    return result;
}

const struct jd_hook JD_INPUT_HOOKS[] = {
    {"SDL_PollEvent", .around = poll_sdl_event},
    {"XNextEvent", .around = next_x_event},
    {"XCheckIfEvent", .around = check_x_event},
    {0},
};
