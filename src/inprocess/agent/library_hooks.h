/* Offers each library to every part of the agent that hooks functions. The caller holds the loader's lock. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Returns whether the library defines any function that is now hooked. It lies from `start` to `end`. */
bool jd_hook_library(const struct dl_phdr_info *module, uintptr_t start, uintptr_t end);

/* The library with these program headers has been unloaded. */
void jd_forget_library_hooks(const void *headers, uintptr_t start, uintptr_t end);
