/* A grade and its reason, in words and as JSON. */
#pragma once

#include "analysis/compare/grade.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

/* "Failed: 1.20% of 5,000 frames were late, over the limit of 0.1%.", and a line for each op that stands out. */
void print_grade(const struct printer *printer, enum grade grade, const struct trial *trial,
                 const struct limits *limits);

json_t *grade_json(enum grade grade, const struct trial *trial, const struct limits *limits);
