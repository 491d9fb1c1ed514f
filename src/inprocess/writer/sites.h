/* Interns names in the segment's table of sites, through a lock-free hash table. */
#pragma once

#include <stdint.h>

enum { JD_SITE_TEXT_MAX = 1023 };

/* Returns the site's id, or 0 if the table is full. Longer text is cut. Safe in a signal handler. */
uint32_t jd_site_id(const char *name, const char *file, uint32_t line);

/* The same for a script's functions, whose number has no bound. They leave room for libraries, zones and ops. */
uint32_t jd_script_site_id(const char *name, const char *file, uint32_t line);

/* For a name that is given only once. It is not put in the index, which would cost a new process page faults. */
uint32_t jd_site_append(const char *name);
