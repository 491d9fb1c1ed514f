/* Flips 30 pages at 100 Hz through the real libdrm, on the card of fake_card.c:   flips legacy|atomic|gbm
 * With gbm, an eglSwapBuffers comes before each flip, and the events are read as under _FORTIFY_SOURCE.
 * It prints how many questions the card was asked. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>
#include <xf86drmMode.h>

#include "../loop.h"
#include "mock.h"

enum { PLANE = 31, CRTC = 40, FLIPS = 30 };

extern int card_queries;
ssize_t __read_chk(int fd, void *data, size_t size, size_t room); // NOLINT(bugprone-reserved-identifier)

static void count_flip(int fd, unsigned sequence, unsigned seconds, unsigned microseconds, void *flips) {
    (void)fd, (void)sequence, (void)seconds, (void)microseconds;
    ++*(int *)flips;
}

static void commit(int card, int *flips) {
    drmModeAtomicReq *request = drmModeAtomicAlloc();
    drmModeAtomicAddProperty(request, PLANE, 1, 1);
    REQUIRE(!drmModeAtomicCommit(card, request, DRM_MODE_ATOMIC_TEST_ONLY, NULL));
    REQUIRE(!drmModeAtomicCommit(card, request, DRM_MODE_ATOMIC_NONBLOCK | DRM_MODE_PAGE_FLIP_EVENT, flips));
    drmModeAtomicFree(request);
}

int main(int count, char **words) {
    int card[2], flips = 0;
    REQUIRE(count == 2 && !pipe(card) && card[1] == card[0] + 1);
    for (int frame = 0; frame < FLIPS; frame++) {
        if (!strcmp(words[1], "gbm"))
            eglSwapBuffers(NULL, 1);
        if (!strcmp(words[1], "atomic"))
            commit(card[0], &flips);
        else
            REQUIRE(!drmModePageFlip(card[0], CRTC, 1, DRM_MODE_PAGE_FLIP_EVENT, &flips));
        struct drm_event_vblank event;
        if (!strcmp(words[1], "gbm"))
            flips += __read_chk(card[0], &event, sizeof event, sizeof event) == sizeof event;
        else
            REQUIRE(!drmHandleEvent(card[0], &(drmEventContext){2, .page_flip_handler = count_flip}));
        wait_for_tick(10 * MS);
    }
    printf("%d\n", card_queries);
    REQUIRE(flips == FLIPS && drmModePageFlip(card[0], CRTC, 0, DRM_MODE_PAGE_FLIP_EVENT, NULL) == -EINVAL);
    return 0;
}
