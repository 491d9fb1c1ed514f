/* "Did my fix help?": one answer from all the figures of a comparison. docs/compare.md has the rules. */
#pragma once

#include "analysis/compare/compare.h"

/* Sets the answer of each pair and of the whole, once their figures and the outcome are known. */
void find_answers(struct comparison *comparison);

/* A new freeze or a final hang, in any stream. However few, they keep a run from being called better. */
bool comparison_has_new_trouble(const struct comparison *comparison);
