/* Hooks a function by changing its address in its own library's symbol table, in memory.
 *
 * Every later lookup then finds the hook, whether by the PLT, by dlsym or with RTLD_NEXT, and in the loader's own
 * order. No symbol is added, so a probe for a library that is absent still fails. The caller holds the loader's lock.
 */
#pragma once

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/agent/hooking/stubs.h"

const ElfW(Dyn) *jd_dynamic_section(const struct dl_phdr_info *module);

/* Hooks the library's definitions of `name`. Returns whether there were any. */
bool jd_patch_definition(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic, const char *name,
                         const struct jd_hook *hook);

/* The same for a list, which is null or ends at a hook with no name. */
bool jd_patch_definitions(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic,
                          const struct jd_hook *hooks);

/* Hooks this library's own calls of the functions in the list, whose definitions must stay loaded. No other library's
 * calls change. The list is as above. */
void jd_patch_imports(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic, const struct jd_hook *hooks);

/* Redirects the library's references that the loader bound before their definitions were hooked. */
void jd_patch_references(const struct dl_phdr_info *module);
