/* Where the process's traces and tweaks live: in its segment, or in private memory if it has none. */
#pragma once

#include <stddef.h>

#include "wire/segment.h"

/* The same table for the life of the process, and at the same address in a child. */
struct jd_switches *jd_switches(void);

/* An empty switch of that table, or null if there is no room. */
struct jd_switch *jd_switches_claim(void);

/* In a child, in this order: takes the table as it was at the fork, and puts it in the child's own segment. */
void jd_switches_save_in_child(void);
void jd_switches_restore(struct jd_segment *segment);

/* How much of a segment's table jd_switches_restore writes. */
size_t jd_switches_saved_bytes(void);
