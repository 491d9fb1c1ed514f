/* The machine in a report: what it is, and which of its conditions were ruled out or could not be read. */
#pragma once

#include <jansson.h>

#include "analysis/report.h"
#include "ui/text/printer.h"

/* Prints nothing for a recording that does not describe its machine. */
void print_machine(const struct printer *printer, const struct report *report);

json_t *machine_json(const struct report *report);
