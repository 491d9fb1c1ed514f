#pragma once

/* Starts a recorder if the process has none. Returns 0, or why there is none. */
int jd_profile_find_recorder(void);
