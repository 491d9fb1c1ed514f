/* Hooks a function by changing its address in its own library's symbol table, in memory.
 *
 * Every later lookup then finds the hook, whether by the PLT, by dlsym or with RTLD_NEXT, and in the loader's own
 * order. No symbol is added, so a probe for a library that is absent still fails. The caller holds the loader's lock.
 */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* Hooks what this library defines of the wanted functions. Returns whether there were any. */
bool jd_patch_definitions(const struct dl_phdr_info *module);

/* Points what the loader has already bound in this library at the hooks. */
void jd_patch_references(const struct dl_phdr_info *module);

/* The library that lay between these addresses is gone. */
void jd_patch_forget(uintptr_t start, uintptr_t end);
