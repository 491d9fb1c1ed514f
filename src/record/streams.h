/* Sorts an image's presents into streams, and gives each the ops that were noted for it. */
#pragma once

#include "record/image.h"

/* Takes the marks up to `until_ns` in time order. Later ones wait, as another thread may yet add an earlier one. */
void streams_take_marks(struct live_image *image, struct workbench *bench, int64_t until_ns);

void streams_end_all(struct live_image *image, struct workbench *bench, int64_t time_ns);
