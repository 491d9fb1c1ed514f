/* Finds debug information that was split from a binary. It looks on this machine's disks and nowhere else. */
#pragma once

#include "recorder/symbols/elf/elf_file.h"

/* Each of the two searches returns a file for debug_file_close, or NULL. */

/* By build id, or else by .gnu_debuglink. */
struct binary *debug_file_find(const struct elf_file *file);

/* The file of .gnu_debugaltlink, into which dwz moves what several debug files share. */
struct binary *debug_file_find_shared(const struct binary *owner, const char *name, const uint8_t *build_id,
                                      size_t build_id_size);

void debug_file_close(struct binary *binary);

/* Whether the file came with the distribution, and so describes code that the user did not write. */
bool debug_file_is_system(const struct binary *binary);
