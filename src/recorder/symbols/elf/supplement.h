/* The link to a supplementary file, into which dwz moves what several debug files share. The link is the section
 * .gnu_debugaltlink, or DWARF 5's .debug_sup. */
#pragma once

#include "recorder/symbols/elf/elf_file.h"

struct supplement_link {
    const char *path; /* lasts as long as the file is open; NULL if there is no link */
    uint8_t id[BUILD_ID_MAX];
    size_t id_size;
    bool id_is_checksum; /* of the supplementary file's own .debug_sup; otherwise the id is that file's build id */
};

/* Call this before elf_file_select_debug. */
struct supplement_link supplement_link_of(const struct elf_file *file);

/* Whether a file is the one that the link means. */
bool supplement_matches(const struct supplement_link *link, const struct binary *binary);
