/* What judder itself used in a run. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* Prints nothing, or gives null, if the file does not say. */
void print_cost(const struct printer *printer, const struct report *report);
json_t *cost_json(const struct report *report);
