/* Whether a stream fell to a lower rate or never kept up, and what set its pace. */
#pragma once

#include "analysis/findings/digest.h"
#include "analysis/findings/finding.h"
#include "analysis/findings/pace.h"

/* Of several slow parts of a run, `found` gets the longest. */
bool find_slow(const struct pace *pace, const struct digest *digest, const struct digest_thread *presenter,
               struct slow_finding *found);
