/* The language of JUDDER_TRACES. docs/traces.md describes it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "wire/switches.h"

#define JD_TRACES_VARIABLE "JUDDER_TRACES"

/* Reads the item at `*text` and moves past it. Returns 1, or 0 at the end. For a malformed item it returns a negative
 * errno, and leaves `*text` at the item's start. */
int jd_setting_next(const char **text, struct jd_setting *setting);

/* Returns 0, or a negative errno and one line in `error`. */
int jd_settings_check(const char *text, char *error, size_t capacity);

/* Whether it has a wildcard or is "all". Those match traces, and never a tweak. */
bool jd_setting_is_pattern(const struct jd_setting *setting);

bool jd_setting_matches(const struct jd_setting *setting, const char *name, bool is_tweak);

/* How many letters must be added, dropped or changed to make one name of the other. */
size_t jd_name_distance(const char *first, const char *second);
