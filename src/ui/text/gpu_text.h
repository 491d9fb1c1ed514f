/* The GPU in reports. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

/* The whole sentence for a cause of KIND_GPU. */
void print_gpu_cause(const struct printer *printer, const struct cause *cause);

/* {"gpu_ns", "gpu_usual_ns"}, each null if it is not known. */
json_t *gpu_figures_json(struct gpu_figures figures);
