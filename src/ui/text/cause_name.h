/* A few words for a cause, for lines that refer to its row. */
#pragma once

#include "analysis/cause/groups.h"
#include "ui/text/printer.h"

/* "bake_light", "shader compilation in draw_monster", "a lack of CPU (indexer)" */
void print_group_name(const struct printer *printer, const struct group *group);

/* The same as plain text, which the caller frees. */
char *group_name(const struct group *group);
