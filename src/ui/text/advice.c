#include "ui/text/advice.h"

#include "analysis/cause/call_site.h"

const char *missing_advice(enum missing missing) {
    static const char *const ADVICE[] = {
        [MISSING_DETAIL] = "Detail is kept only around frames that were late when they were recorded, and is shed in a "
                           "flood of events: give --refresh or --keep all to judder run.",
        [MISSING_RECORDS] =
            "A thread left no record because its records were lost, or because it had not yet come back from a call.",
        [MISSING_CALL] = "judder sees a call that it does not wrap only while the frame is already overdue. judder "
                         "doctor says how to allow more.",
        [MISSING_WAKER] = "A wait is followed only if a recorded thread ends it, through the C library or "
                          "in a way that can be inferred.",
        [MISSING_EXCESS] = "Where nothing took longer than usual, the frame's own pacing wait made it late.",
    };
    return ADVICE[missing];
}

const char *cause_advice(const struct cause *cause) {
    struct call_site site = call_site_of(cause);
    if (cause_is_extra_gpu_work(cause))
        return "Draw less in that frame, or spread the work over several; a GPU profiler such as RenderDoc shows which "
               "draw costs most. A player can lower the resolution or the effects.";
    if (cause->kind == KIND_GPU)
        return "Do not wait for work that was just submitted: use its result a frame or two later.";
    if (site.injected)
        return "This library is not the program's own. Run once without it, and tell its authors if that helps.";
    if (site.activity)
        return site.activity->advice;
    if (cause->wait == JD_WAIT_WINESERVER)
        return "wineserver answers all of a prefix's programs, one request at a time. Make fewer such calls in a "
               "frame. "
               "A player can close the other programs, or use ntsync or fsync.";
    if (cause->missing)
        return missing_advice(cause->missing);
    const struct stack *own = stack_matters(cause->kind) ? site.stack : NULL;
    while (own && location_is_third_party(own->location))
        own = own->caller;
    if (own && own->location->flags & LOCATION_UNNAMED)
        return "The program is stripped: give its debug files to judder report --symbols for names.";
    return NULL;
}
