/* What a cause can say of those outside its thread: who took the CPU, or who was at the other end. */
#pragma once

#include "analysis/cause/cause.h"

/* Fills in `outsider`, `round_trips` and `on_gpu` from the cause's own time. */
void describe_outside(struct cause *cause, const attributed_array *inside);

/* Whether two causes that are otherwise alike blame different outsiders, and so need a row each. */
bool outsiders_differ(const struct cause *a, const struct cause *b);

/* As much as is true of both. A peer that is not known contradicts nothing, and `a` speaks for two crowds. */
struct outsider common_outsider(const struct outsider *a, const struct outsider *b);
