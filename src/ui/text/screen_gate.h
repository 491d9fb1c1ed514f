/* The verdict on what reached the screen, as text and as JSON. */
#pragma once

#include "analysis/compare/screen_grade.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

void print_screen_grade(const struct printer *printer, struct screen_grade grade, const struct screen_limits *limits);

/* Adds the verdict to the gate's object, which may be null, and returns that. The worse of the two verdicts leads. */
json_t *gate_with_screen_json(json_t *gate, struct screen_grade grade, const struct screen_limits *limits);
