/* A program that links libjudder and has no recorder still has a segment, so that a recorder can attach later. */
#pragma once

#include <stdbool.h>

#include "wire/session.h"

/* Returns false if the user has asked for no segment. */
bool jd_standalone_settings(struct jd_settings *settings);

/* Removes the segments that this user's programs left behind when they crashed or called exec. */
void jd_standalone_sweep(void);
