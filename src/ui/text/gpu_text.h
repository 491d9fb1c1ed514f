/* The GPU in reports. */
#pragma once

#include "analysis/report.h"
#include "ui/text/json_value.h"
#include "ui/text/printer.h"

/* The whole sentence for a cause of KIND_GPU. */
void print_gpu_cause(const struct printer *printer, const struct cause *cause);

/* {"gpu_ns", "gpu_usual_ns"}, each null if it is not known. */
json_t *gpu_figures_json(struct gpu_figures figures);

/* "; meanwhile ... used the GPU", if DRM fdinfo said anything of the cause. */
void print_gpu_clause(const struct printer *printer, const struct cause *cause);
void add_gpu_to_cause_json(json_t *object, const struct cause *cause);

/* Each prints part of a line, and must be asked only if the JSON is not null. */
void print_pace(const struct printer *printer, const struct stream_report *stream);
void print_gpu_usage(const struct printer *printer, const struct stream_report *stream);
json_t *pace_json(const struct stream_report *stream);
json_t *gpu_usage_json(const struct stream_report *stream);

/* For the live view: the median GPU time, or else the busy share, and what sets the pace. */
void print_gpu_brief(const struct printer *printer, const struct stream_report *stream);
