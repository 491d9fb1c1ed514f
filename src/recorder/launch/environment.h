/* The variables that load the agent into a program. */
#pragma once

#include "recorder/launch/session.h"

/* Finds the agent beside the judder executable, and lists the variables in the session's settings. */
bool environment_prepare(struct session *session, struct error *error);

/* This process's environment with those variables added. Free it with environment_free. */
char **environment_build(const struct session *session);
void environment_free(char **environment);

/* Whether this judder was built with an agent for 32-bit x86 programs too. */
bool environment_has_i386_agent(void);
