/* The findings `periodic` and `onset`. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* Each prints what follows the stream's name, without the full stop. */
void print_periodic(const struct printer *printer, const struct report *report, const struct finding *finding);
void print_onset(const struct printer *printer, const struct report *report, const struct finding *finding);

/* The keys that only these findings have. */
json_t *pattern_json(const struct report *report, const struct finding *finding);
