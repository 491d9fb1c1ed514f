/* What every writer of JSON needs on top of jansson. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Makes jansson allocate through base/memory.h, so that building a value cannot fail. */
void json_prepare(void);

/* Prints the value and a newline, and releases it. */
void print_json(FILE *out, json_t *value);

/* Clamped to 2^63 - 1, jansson's largest integer. */
json_t *json_count(uint64_t count);

/* JSON's null for a rate of 0, which means "unknown". */
json_t *json_rate(double hz);
