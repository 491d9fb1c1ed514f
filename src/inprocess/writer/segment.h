/* Making the file and the mapping of the process's segment. wire/segment.h has the layout. */
#pragma once

#include <stdbool.h>

/* Sets jd_process.segment and jd_process.size. */
bool jd_segment_create(void);

/* Fills in the header, which lets a recorder adopt the segment, and starts recording. */
void jd_segment_publish(void);

/* In a child after fork: maps a new segment over the parent's. The address stays, so that no pointer dangles. */
bool jd_segment_replace(void);

/* In a child that gets no segment: maps private memory over the parent's segment, which would otherwise seem to be in
 * use for as long as the child lives. */
void jd_segment_detach(void);
