/* The mappings of a process, and the libraries of a process that has no agent to list them. */
#pragma once

#include <stdbool.h>

#include "wire/segment.h"

struct process_mapping {
    uint64_t start, end, offset;
    bool is_private;
    const char *path; /* or a name in brackets, or "" */
};

/* Returns false to end the listing. */
typedef bool mapping_callback(void *context, const struct process_mapping *mapping);

/* Returns false if the listing ended early, as it does when the address space is locked. */
bool list_process_mappings(uint32_t pid, mapping_callback *on_mapping, void *context);

typedef void module_callback(void *context, const char *path, const struct jd_module *module);

/* Gives each loaded ELF file's start, end and bias, from /proc. Returns as list_process_mappings does. */
bool list_process_modules(uint32_t pid, module_callback *on_module, void *context);
