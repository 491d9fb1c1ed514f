/* Lets the copies of libjudder in a process find each other. */
#pragma once

#include "inprocess/writer/core.h"

/* A writer that another copy has started and that this copy can use, or null. Call it from a constructor. */
const struct jd_core *jd_find_offered_core(void);

/* Offers this copy's writer to the copies that are loaded later. This copy must stay loaded. */
void jd_offer_core(const struct jd_core *core);
