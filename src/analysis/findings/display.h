/* The findings about a stream's display: a rate that does not fit it, and pictures that were held up. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/findings/pace.h"
#include "analysis/frames/screen.h"

/* `pace` and `screen` are finished. `is_rate_given` says that the frames were judged by a rate that somebody gave. */
void find_on_display(finding_array *findings, uint32_t stream, const struct pace *pace, const struct screen *screen,
                     bool is_rate_given);
