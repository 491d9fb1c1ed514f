/* What a JSON report says of the frame log that it was made from. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"

/* JSON's null for a recording. */
json_t *log_json(const struct report *report);
