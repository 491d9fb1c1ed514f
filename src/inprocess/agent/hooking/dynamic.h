/* Reads the dynamic section of loaded libraries. Unlike dlsym, it takes no lock, allocates nothing and leaves dlerror
 * alone, so it works inside an allocator or a signal handler. */
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jd_dynamic {
    const struct dl_phdr_info *module; /* set only for a library that is being hooked */
    uintptr_t bias;
    ElfW(Sym) *symbols;
    const char *strings;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *sysv_hash;
    struct jd_relocations {
        const char *start;
        size_t size, entry_size;
    } relocations[2]; /* the ordinary table, less its leading relative relocations; and the PLT's table */
};

void jd_dynamic_read(struct jd_dynamic *dynamic, uintptr_t bias, const ElfW(Dyn) *section);

/* The next definition of the function `name`, in any version, after `previous`; the first one after null. */
ElfW(Sym) *jd_dynamic_find(const struct jd_dynamic *dynamic, const char *name, const ElfW(Sym) *previous);

/* Where a definition's code is. */
uintptr_t jd_dynamic_address(const struct jd_dynamic *dynamic, const ElfW(Sym) *symbol);

/* The address of a function that the library defines, or 0. */
uintptr_t jd_dynamic_function(const struct jd_dynamic *dynamic, const char *name);

/* The same in the version that a program would be linked with today. */
uintptr_t jd_dynamic_default_function(const struct jd_dynamic *dynamic, const char *name);

/* The same for a variable. */
uintptr_t jd_dynamic_variable(const struct jd_dynamic *dynamic, const char *name);

/* The default version of a function in the libraries after the agent, as dlsym(RTLD_NEXT) would find it. */
void *jd_next_definition(const char *name);

/* The one that a call from any library would reach. Needs the loader's lock. */
void *jd_first_definition(const char *name);

/* The C library's own, past any sanitizer or other wrapper. */
void *jd_libc_definition(const char *name);

bool jd_same_text(const char *a, const char *b);

/* The rest of the text after `start`, or null if it starts otherwise. */
const char *jd_starts_with(const char *text, const char *start);
