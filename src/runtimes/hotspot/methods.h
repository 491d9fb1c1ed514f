/* The name, file and line of a HotSpot method. */
#pragma once

#include "runtimes/hotspot/code.h"

enum { JD_HOTSPOT_TEXT_BYTES = 192 };

struct jd_hotspot_method {
    char name[JD_HOTSPOT_TEXT_BYTES]; /* "World.update"; "" for glue that Java's own stack traces leave out too */
    char file[JD_HOTSPOT_TEXT_BYTES]; /* "com/example/World.java" */
    uint32_t first_line, line;        /* 0 in the JDK's own classes, so that causes lead with the program's */
};

/* Returns false if `method` is none. */
bool jd_hotspot_describe(struct jd_hotspot *vm, uint64_t method, uint64_t position, struct jd_hotspot_method *result);
