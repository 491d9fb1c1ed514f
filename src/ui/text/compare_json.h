/* A comparison as JSON, as docs/compare.md describes it. */
#pragma once

#include "analysis/compare/compare.h"
#include "ui/text/json.h"

json_t *comparison_json(const struct comparison *comparison);
