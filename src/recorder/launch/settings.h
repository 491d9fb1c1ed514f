/* How the machine is set up, as far as that bears on stutter. `root` comes before each path, and is "" but in tests. */
#pragma once

#include <stdbool.h>

enum { SETTING_BYTES = 160 };

/* Returns false if the machine does not say. */
bool read_clocksource(const char *root, char name[SETTING_BYTES]);

/* Whether each reading of the clock is a system call and a slow access to a device. */
bool clocksource_is_slow(const char *name);

typedef void fact_callback(void *context, const char *key, const char *value);

/* Gives each fact that can be read. None names the user or the host. */
void describe_machine(const char *root, fact_callback *on_fact, void *context);

struct setting_warning {
    const char *subject, *text, *remedy;
};

typedef void warning_callback(void *context, const struct setting_warning *warning);

/* Gives each setting that is known to cause stutter. */
void check_settings(const char *root, warning_callback *on_warning, void *context);
