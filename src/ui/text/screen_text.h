/* What reached the screen: a stream's display, the fates of its pictures, and the findings about both. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

/* The rows "Display" and "Screen" of a stream's figures, as far as they are known. */
void print_screen_counts(const struct printer *printer, const struct screen *screen);

/* The table of time on screen, latency and animation error. */
void print_screen_times(const struct printer *printer, const struct screen *screen);

/* Each prints what follows the stream's name. */
void print_rate_finding(const struct printer *printer, const struct report *report, const struct finding *finding);
void print_screen_finding(const struct printer *printer, const struct report *report, const struct finding *finding);

/* JSON's null where nothing is known. */
json_t *screen_json(const struct screen *screen);
