/* The page's data, whose types web/types.d.ts gives. It is no promise to anyone else: a page holds its own reader. */
#pragma once

#include "analysis/compare/compare.h"
#include "ui/page/page_run.h"
#include "ui/page/tables.h"

enum { PAGE_MOST_STREAMS = 32 };

json_t *cause_data(struct tables *tables, const struct cause *cause);
json_t *detail_data(struct tables *tables, const struct report *report, const struct detail *detail);
json_t *flame_data(struct tables *tables, const struct profile *profile);
json_t *run_data(struct tables *tables, const struct page_run *run);
json_t *comparison_data(const struct comparison *comparison);
