#include "inprocess/agent/graphics/presents.h"

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/writer/core.h"
#include "inprocess/writer/sampler.h"
#include "inprocess/writer/sites.h"

/* The outermost call into the driver. A depth count would stay wrong for ever after a longjmp or an exception, so
 * this keeps the call's stack address: a frame that is not below that address cannot be inside the call. */
static THREAD_LOCAL struct {
    uintptr_t stack_address; /* 0 for none */
    uintptr_t identity;
    enum jd_wait kind;
} outermost;

bool jd_inside_present(void) {
    return (uintptr_t)__builtin_frame_address(0) < outermost.stack_address && outermost.kind == JD_WAIT_PRESENT;
}

void jd_driver_enter(struct jd_driver_call *call, enum jd_wait kind, uintptr_t identity) {
    call->waiting = (struct jd_waiting){.self = NULL};
    if ((uintptr_t)call < outermost.stack_address && identity != outermost.identity &&
        outermost.kind == JD_WAIT_PRESENT)
        return;
    outermost.stack_address = (uintptr_t)call;
    outermost.identity = identity;
    outermost.kind = kind;
    jd_wait_begin(&call->waiting, kind, 0);
    if (call->waiting.self)
        call->cpu_ns = call->waiting.self->usage.cpu_ns;
}

uint64_t jd_driver_leave(struct jd_driver_call *call) {
    bool still_outermost = outermost.stack_address == (uintptr_t)call;
    if (still_outermost)
        outermost.stack_address = 0;
    struct jd_thread *self = call->waiting.self;
    uint64_t ticks = jd_wait_end(&call->waiting, 0, 0);
    if (!ticks || !still_outermost)
        return ticks;

    uint64_t wall_ns = jd_ticks_to_ns(ticks - call->waiting.start_ticks);
    /* With no reading since it began, the call was too short to have blocked. */
    uint64_t cpu_ns = self->usage.ticks > call->waiting.start_ticks ? self->usage.cpu_ns - call->cpu_ns : wall_ns;
    cpu_ns = cpu_ns < wall_ns ? cpu_ns : wall_ns;
    self->wait_ns += wall_ns - cpu_ns;
    if (call->waiting.kind == JD_WAIT_PRESENT)
        self->blit_ns += cpu_ns;
    return ticks;
}

/* Whether a window is being drawn through a graphics API. Any other Wayland commits are then its title bar and
 * shadows, which stand still for minutes, or the same presents again from a thread of the driver. */
static bool has_api_window;

static bool is_api(enum jd_source source) {
    return source == JD_SOURCE_SDL || source == JD_SOURCE_EGL || source == JD_SOURCE_VULKAN;
}

/* With --frame-at, the user has said what a frame is. */
static bool is_wanted(const struct jd_thread *self, enum jd_source source) {
    const struct jd_settings *settings = &jd_process.settings;
    if (source != JD_SOURCE_SYMBOL)
        return !self->marks_own_frames && (!settings->frame_symbol[0] || settings->keeps_picture);
    return (!self->marks_own_frames || settings->keeps_picture) &&
           (!settings->frame_threads[0] || jd_names_hold(settings->frame_threads, self->slot->name));
}

bool jd_has_api_window(void) {
    return LOAD(has_api_window);
}

void jd_present(enum jd_source source, uint64_t key, uint64_t ticks) {
    struct jd_thread *self = ticks ? jd_self() : NULL;
    if (self && source != JD_SOURCE_SYMBOL)
        jd_window_presented(source, key, ticks);
    if (!self || !is_wanted(self, source))
        return;
    if (is_api(source))
        STORE(has_api_window, true);
    jd_write_present(self, &(struct jd_record_present){.key = key, .source = source, .hold = 1}, ticks);
    jd_sampler_keep_handler();
}

void jd_stream_end(enum jd_source source, uint64_t key) {
    if (is_api(source))
        STORE(has_api_window, false);
    struct jd_thread *self = jd_self();
    if (self)
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_STREAM_END, source, key, jd_ticks());
}

void jd_note_op(const char *name) {
    struct jd_thread *self = jd_self();
    if (self)
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_OP, jd_site_id(name, "", 0), 0, jd_ticks());
}
