/* The manual pages and the shells' completions. The build has judder write them from its own commands and flags, so
 * they say what --help says. */
#pragma once

#include <stdio.h>

#include "ui/cli/command.h"

struct command_list {
    const struct command *const *items;
    size_t count;
};

/* Writes them all into a folder that exists. Returns an exit status. */
int write_manuals(struct command_list commands, const char *folder);

void write_overview_page(FILE *out, struct command_list commands);
void write_command_page(FILE *out, const struct command *command);
void write_bash_completion(FILE *out, struct command_list commands);
void write_zsh_completion(FILE *out, struct command_list commands);
