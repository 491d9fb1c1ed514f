#include "inprocess/agent/graphics/x11_copies.h"

#include "inprocess/agent/graphics/pictures.h"
#include "inprocess/agent/graphics/presents.h"

enum { WINDOWS = 64, SAME_PICTURE_MS = 3 };

static bool counts_copies;

/* AWT makes its calls under one lock. Without that, a torn entry would at worst miscount one picture. */
static struct window_picture { uint32_t picture, window; } pictures[WINDOWS];
static uint32_t picture_count;

static struct last_copy {
    uint32_t window;
    uint64_t first_area; /* of the picture that the copy was part of */
    uint64_t ticks;
} last_copies[WINDOWS];

/* The last image that the thread put through Xlib, and when that picture began. `window` is 0 after a flush. */
static THREAD_LOCAL struct {
    uint32_t window;
    uint64_t area, first_ticks;
} last_image;

void jd_x11_count_copies(void) {
    STORE(counts_copies, true);
}

static uint64_t pack(struct jd_x11_area area) {
    return (uint64_t)(uint16_t)area.x << 48 | (uint64_t)(uint16_t)area.y << 32 | (uint64_t)(uint16_t)area.width << 16 |
           (uint16_t)area.height;
}

/* Swing copies each changed area by itself, and a game may draw its sprites straight onto the window. So a copy begins
 * a picture only after a gap, or if it covers the same area as the copy that began the last picture. */
void jd_x11_drew(uint32_t window, struct jd_x11_area area) {
    if (!window || !jd_self() || jd_inside_present())
        return;
    struct last_copy *last = &last_copies[window * UINT32_C(0x9E3779B9) / (UINT32_MAX / WINDOWS + 1)];
    uint64_t packed = pack(area);
    uint64_t ticks = jd_ticks();
    if (LOAD(last->window) != window || LOAD(last->first_area) == packed ||
        ticks - LOAD(last->ticks) > SAME_PICTURE_MS * jd_ticks_per_ms()) {
        STORE(last->window, window);
        STORE(last->first_area, packed);
        jd_window_drawn((struct jd_window){window, .api = JD_DISPLAY_X11});
        jd_present(JD_SOURCE_X11, window, ticks);
    }
    STORE(last->ticks, ticks);
}

void jd_x11_copied(uint32_t window, struct jd_x11_area area) {
    if (LOAD(counts_copies))
        jd_x11_drew(window, area);
}

/* SDL 1.2 puts each changed area by itself, and then flushes. A program that leaves the flush to its next look at the
 * events is told by the time instead. */
bool jd_x11_continues_picture(uint32_t window, struct jd_x11_area area) {
    if (!jd_self() || jd_inside_present())
        return false;
    uint64_t ticks = jd_ticks();
    bool continues = last_image.window == window && last_image.area != pack(area) &&
                     ticks - last_image.first_ticks < SAME_PICTURE_MS * jd_ticks_per_ms();
    last_image = (__typeof__(last_image)){window, pack(area), continues ? last_image.first_ticks : ticks};
    return continues;
}

void jd_x11_flushed(void) {
    last_image.window = 0;
}

static struct window_picture *find_picture(uint32_t picture) {
    for (struct window_picture *entry = pictures; entry < pictures + WINDOWS; entry++)
        if (LOAD(entry->picture) == picture)
            return entry;
    return NULL;
}

void jd_x11_set_picture(uint32_t picture, uint32_t window) {
    if (!LOAD(counts_copies) || !picture)
        return;
    struct window_picture *entry = find_picture(picture);
    if (!entry && window)
        entry = find_picture(0);
    if (!entry && window)
        entry = &pictures[FETCH_ADD(picture_count, 1) % WINDOWS];
    if (entry) {
        STORE(entry->window, window);
        STORE(entry->picture, window ? picture : 0);
    }
}

uint32_t jd_x11_window_of(uint32_t picture) {
    const struct window_picture *entry = LOAD(counts_copies) && picture ? find_picture(picture) : NULL;
    return entry ? LOAD(entry->window) : 0;
}
