/* Presents with everything that a frame can carry, in streams and ops whose names are hard on a table. */
#include <judder.h>
#include <unistd.h>

#include "loop.h"

static const char *const NAMES[] = {"=1+1",   "+a,b",  "-\"c\"",    "@d|e:5",          "'=f",     "g;=h()",
                                    " i\t\n", "\\x41", "é\xc2\xa0", "\033[2J\xc2\x9b", "handover"};
enum { NAME_COUNT = sizeof NAMES / sizeof *NAMES };

static void present_video(int frame) {
    struct jd_frame_info info = {sizeof info, .stream = "=video, \"the\" film\n", .due_ns = now_ns() - MS};
    info.flags = frame % 14 == 0 ? JD_FRAME_DROPPED : 0;
    jd_frame_with(&info);
}

int main(void) {
    for (int frame = 0; frame <= 140; frame++) {
        struct jd_frame_info info = {sizeof info, .blit_ns = 123457, .wait_ns = 1000 + frame, .hold = 1};
        info.flags = frame == 30 || (frame >= 50 && frame < 55) ? JD_FRAME_STATIC : 0;
        info.hold = frame % 25 == 24 ? 3 : 1;
        if (frame == 70)
            jd_set_refresh(NULL, 1000 / 2.0003);
        if (frame % 3 == 0)
            jd_op(NAMES[frame / 3 % NAME_COUNT], (uint64_t)frame);
        if (frame % 9 == 0)
            jd_op("extend", UINT64_C(1) << 40);
        usleep(frame == 100 ? 260000 : frame % 33 == 32 ? 9000 : 2000 * (info.hold - 1));
        wait_for_tick(2 * MS);
        jd_frame_with(&info);
        if (frame % 2 == 0)
            present_video(frame);
    }
    return 0;
}
