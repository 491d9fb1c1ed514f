/* Puts the variables that load the agent into a program's environment, or takes them out. This may run in a child of
 * vfork, so the new environment is on the stack, and is handed to a function. */
#pragma once

#include <stdbool.h>

typedef int jd_environment_user(const void *context, char *const *environment);

/* Returns what `use` does. */
int jd_with_environment(char *const *environment, bool wants_agent, jd_environment_user *use, const void *context);
