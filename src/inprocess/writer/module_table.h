/* The segment's table of modules. An entry belongs to whoever claimed it, and is never given back. Takes no lock. */
#pragma once

#include "inprocess/writer/process.h"

enum { JD_NO_MODULE = JD_MAX_MODULES };

/* Returns the index of a new entry, or JD_NO_MODULE. */
uint32_t jd_module_claim(void);

/* The recorder ignores an entry between these two. */
struct jd_module *jd_module_begin_change(uint32_t index);
void jd_module_end_change(struct jd_module *entry);

void jd_module_mark_unloaded(uint32_t index);
