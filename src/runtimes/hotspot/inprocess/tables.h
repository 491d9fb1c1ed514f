/* The tables in which libjvm describes itself. They are valid once the VM runs Java, and are trusted. */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "runtimes/hotspot/layout.h"

/* Call it first. Returns whether the library has the tables. */
bool jd_hotspot_open_tables(const struct jd_dynamic *library);

/* Fills in all but the members that tell of threads. Returns false for a VM that lacks something. */
bool jd_hotspot_read_layout(struct jd_hotspot_layout *layout);

/* The size of a type, or 0. */
size_t jd_hotspot_size_of(const char *type);

/* The address of a field of `object`, or of a static field; null if there is none. `name` is "Type::field". */
const void *jd_hotspot_member(const void *object, const char *name);

/* One of the counters that jstat shows; null if there is none, as with -XX:-UsePerfData. */
const int64_t *jd_hotspot_counter(const char *name);

/* Turns on a -XX: flag, unless the user has set it either way. */
void jd_hotspot_enable_flag(const char *name);
