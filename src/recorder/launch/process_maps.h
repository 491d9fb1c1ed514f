/* The libraries of a process that has no agent to list them. */
#pragma once

#include "wire/segment.h"

typedef void module_callback(void *context, const char *path, const struct jd_module *module);

/* Gives each loaded ELF file's start, end and bias, from /proc. */
void list_process_modules(uint32_t pid, module_callback *on_module, void *context);
