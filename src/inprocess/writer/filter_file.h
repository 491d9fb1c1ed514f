/* Hands a process's seccomp filters down to the programs that it starts, which inherit them but cannot ask the kernel
 * for them. The table goes into a file of the session's folder, named by a hash of its content. */
#pragma once

#include <stdbool.h>

enum { JD_FILTER_KEY_BYTES = 24 };

/* Writes the table, and its key: the hash in decimal. The key is "" if the table is empty or has overflowed. */
void jd_filters_save(const char *folder, char key[JD_FILTER_KEY_BYTES]);

/* Reads and enforces the table of that key. Returns how many installations it accounts for, or -1. */
int jd_filters_load(const char *folder, const char *key);
