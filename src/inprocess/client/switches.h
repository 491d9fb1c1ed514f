/* The library's side of traces and tweaks: declaring them, and applying settings. */
#pragma once

#include <judder.h>

/* The tweaks that shape and route lines. */
enum jd_built_in { JD_NAME, JD_TIMESTAMP, JD_LOCATION, JD_FUNCTION, JD_SET, JD_STDOUT, JD_STDLOG, JD_BUILT_INS };

extern struct jd_named_ jd_built_ins[JD_BUILT_INS];

static inline int jd_is_set(enum jd_built_in tweak) {
    return JD_VALUE_OF_(&jd_built_ins[tweak]) != 0;
}
