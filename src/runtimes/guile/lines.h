/* Reads the DWARF line table that Guile's assembler writes: one unit of version 2, in the order of the addresses. */
#pragma once

#include "runtimes/guile/layout.h"

enum { JD_GUILE_FILE_BYTES = 256 };

struct jd_guile_source {
    char file[JD_GUILE_FILE_BYTES]; /* empty if not known */
    uint32_t first_line, line;      /* 0 if not known */
};

/* For the procedure that starts at `start`, when it is at `ip`. Code that a macro or inlining brought in from another
 * file gets the last line before it in the procedure's own file. */
void jd_guile_find_source(struct jd_memory *memory, const struct jd_guile_image *image, uint64_t start, uint64_t ip,
                          struct jd_guile_source *source);
