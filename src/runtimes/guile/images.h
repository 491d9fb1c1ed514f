/* Guile's ELF images, as they lie in memory. */
#pragma once

#include "runtimes/guile/layout.h"

/* Describes the image whose writable segment starts at `data`. */
bool jd_guile_read_image(struct jd_memory *memory, uint64_t data, struct jd_guile_image *image);

/* Finds the image that has bytecode at `ip`. */
bool jd_guile_find_image(struct jd_memory *memory, const struct jd_guile_layout *layout, uint64_t ip,
                         struct jd_guile_image *image);
