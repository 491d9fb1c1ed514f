/* Finds debug information that was split from a binary. It looks on this machine's disks and nowhere else. */
#pragma once

#include "recorder/symbols/elf/supplement.h"

/* Each of the two searches returns a file for debug_file_close, or NULL. */

/* By build id, or else by .gnu_debuglink. */
struct binary *debug_file_find(const struct elf_file *file);

struct binary *debug_file_find_supplement(const struct binary *owner, const struct supplement_link *link);

void debug_file_close(struct binary *binary);

/* Whether the file came with the distribution, and so describes code that the user did not write. */
bool debug_file_is_system(const struct binary *binary);
