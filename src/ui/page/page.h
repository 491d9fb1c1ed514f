/* A report or a comparison as one HTML file, which needs nothing else. */
#pragma once

#include <stdio.h>

#include "analysis/compare/compare.h"
#include "ui/page/page_run.h"

/* There is one run if `comparison` is null, and otherwise the old and the new. */
void print_page(FILE *out, const struct page_run *runs, const struct comparison *comparison);
