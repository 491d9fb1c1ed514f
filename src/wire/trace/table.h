/* Reading and changing a table of switches, whose every byte may be wrong. wire/switches.h gives the protocol. */
#pragma once

#include "wire/trace/settings.h"

enum { JD_TABLE_LINE_BYTES = 320 };

/* Copies a switch, with its text ended and free of control characters. False if it has not been published. */
bool jd_table_read(const struct jd_switches *table, uint32_t index, struct jd_switch *copy);

/* Null if there is none of that name. */
struct jd_switch *jd_table_find(struct jd_switches *table, const char *name);

/* Fills in and publishes a switch, as the rules so far leave it. It need not lie in the table. */
void jd_table_declare(const struct jd_switches *table, struct jd_switch *item, enum jd_switch_kind kind, int32_t value,
                      const char *name, const char *description);

/* Applies a setting to the switches that there are, and to those that come later. */
void jd_table_apply(struct jd_switches *table, const struct jd_setting *setting);

/* If the setting matches nothing, returns true and a warning with the nearest name. */
bool jd_table_warn(const struct jd_switches *table, const struct jd_setting *setting, char line[JD_TABLE_LINE_BYTES]);

/* Gives a heading, and then a line for each switch. */
void jd_table_list(const struct jd_switches *table, void (*on_line)(const char *line));
