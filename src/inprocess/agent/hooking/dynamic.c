#include "inprocess/agent/hooking/dynamic.h"

#include <sys/auxv.h>

enum { VERSION_HIDDEN = 0x8000 };

/* Not strcmp, which a sanitizer may wrap and not yet be ready to run. */
bool jd_same_text(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

const char *jd_starts_with(const char *text, const char *start) {
    while (*start && *text == *start)
        text++, start++;
    return *start ? NULL : text;
}

void jd_dynamic_read(struct jd_dynamic *dynamic, uintptr_t bias, const ElfW(Dyn) *section) {
    *dynamic = (struct jd_dynamic){.bias = bias};
    struct jd_relocations *ordinary = &dynamic->relocations[0];
    struct jd_relocations *plt = &dynamic->relocations[1];
    size_t relative_count = 0;
    for (const ElfW(Dyn) *entry = section; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t value = entry->d_un.d_val;
        /* The loader has added the bias, except where the section is read-only. */
        void *pointer = (void *)(value < bias ? value + bias : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            dynamic->symbols = pointer;
            break;
        case DT_STRTAB:
            dynamic->strings = pointer;
            break;
        case DT_VERSYM:
            dynamic->versions = pointer;
            break;
        case DT_GNU_HASH:
            dynamic->gnu_hash = pointer;
            break;
        case DT_HASH:
            dynamic->sysv_hash = pointer;
            break;
        case DT_REL:
        case DT_RELA:
            ordinary->start = pointer;
            break;
        case DT_RELSZ:
        case DT_RELASZ:
            ordinary->size = value;
            break;
        case DT_RELENT:
        case DT_RELAENT:
            ordinary->entry_size = value;
            break;
        case DT_RELCOUNT:
        case DT_RELACOUNT:
            relative_count = value;
            break;
        case DT_JMPREL:
            plt->start = pointer;
            break;
        case DT_PLTRELSZ:
            plt->size = value;
            break;
        case DT_PLTREL:
            plt->entry_size = value == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
            break;
        default:
            break;
        }
    }
    size_t skipped = relative_count * ordinary->entry_size;
    if (skipped && skipped <= ordinary->size) {
        ordinary->start += skipped;
        ordinary->size -= skipped;
    }
}

static bool defines(const struct jd_dynamic *dynamic, uint32_t index, const char *name) {
    const ElfW(Sym) *symbol = &dynamic->symbols[index];
    int type = ELF32_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
           (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT) &&
           jd_same_text(dynamic->strings + symbol->st_name, name);
}

static uint32_t find_by_gnu_hash(const struct jd_dynamic *dynamic, const char *name, uint32_t previous) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *table = dynamic->gnu_hash;
    uint32_t bucket_count = table[0];
    uint32_t first_symbol = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *chain = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && index >= first_symbol; index++) {
        uint32_t link = chain[index - first_symbol];
        if (index > previous && (link | 1) == (hash | 1) && defines(dynamic, index, name))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

static uint32_t find_by_sysv_hash(const struct jd_dynamic *dynamic, const char *name, uint32_t previous) {
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (unsigned char)*letter;
        hash = (hash ^ ((hash >> 24) & 0xF0)) & 0x0FFFFFFF;
    }
    uint32_t bucket_count = dynamic->sysv_hash[0];
    const uint32_t *buckets = dynamic->sysv_hash + 2;
    const uint32_t *chain = buckets + bucket_count;
    uint32_t index = previous ? chain[previous] : bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(dynamic, index, name))
        index = chain[index];
    return index;
}

static ElfW(Sym) *find_symbol(const struct jd_dynamic *dynamic, const char *name, const ElfW(Sym) *previous) {
    if (!dynamic->symbols || !dynamic->strings)
        return NULL;
    uint32_t index = previous ? (uint32_t)(previous - dynamic->symbols) : 0;
    index = dynamic->gnu_hash    ? find_by_gnu_hash(dynamic, name, index)
            : dynamic->sysv_hash ? find_by_sysv_hash(dynamic, name, index)
                                 : 0;
    return index ? &dynamic->symbols[index] : NULL;
}

static bool is_variable(const ElfW(Sym) *symbol) {
    return symbol && ELF32_ST_TYPE(symbol->st_info) == STT_OBJECT;
}

ElfW(Sym) *jd_dynamic_find(const struct jd_dynamic *dynamic, const char *name, const ElfW(Sym) *previous) {
    ElfW(Sym) *symbol = find_symbol(dynamic, name, previous);
    return is_variable(symbol) ? NULL : symbol;
}

uintptr_t jd_dynamic_variable(const struct jd_dynamic *dynamic, const char *name) {
    const ElfW(Sym) *symbol = find_symbol(dynamic, name, NULL);
    return is_variable(symbol) ? dynamic->bias + symbol->st_value : 0;
}

uintptr_t jd_dynamic_address(const struct jd_dynamic *dynamic, const ElfW(Sym) *symbol) {
    uintptr_t address = dynamic->bias + symbol->st_value;
    if (ELF32_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((uintptr_t(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return address;
}

uintptr_t jd_dynamic_function(const struct jd_dynamic *dynamic, const char *name) {
    const ElfW(Sym) *symbol = jd_dynamic_find(dynamic, name, NULL);
    return symbol ? jd_dynamic_address(dynamic, symbol) : 0;
}

uintptr_t jd_dynamic_default_function(const struct jd_dynamic *dynamic, const char *name) {
    for (const ElfW(Sym) *symbol = NULL; (symbol = jd_dynamic_find(dynamic, name, symbol));)
        if (!dynamic->versions || !(dynamic->versions[symbol - dynamic->symbols] & VERSION_HIDDEN))
            return jd_dynamic_address(dynamic, symbol);
    return 0;
}

static void *default_definition(const struct link_map *library, const char *name) {
    struct jd_dynamic dynamic;
    jd_dynamic_read(&dynamic, library->l_addr, library->l_ld);
    return (void *)jd_dynamic_default_function(&dynamic, name);
}

/* These walks end at the C library at the latest, so they never reach a library that might be unloaded meanwhile. */
void *jd_libc_definition(const char *name) {
    const struct link_map *library = _r_debug.r_map;
    while (library && !default_definition(library, "gnu_get_libc_version"))
        library = library->l_next;
    return library ? default_definition(library, name) : NULL;
}

void *jd_first_definition(const char *name) {
    void *found = NULL;
    for (const struct link_map *library = _r_debug.r_map; library && !found; library = library->l_next)
        found = default_definition(library, name);
    return found;
}

void *jd_next_definition(const char *name) {
    const struct link_map *library = _r_debug.r_map;
    for (; library && library->l_ld != _DYNAMIC; library = library->l_next)
        if (default_definition(library, "gnu_get_libc_version"))
            return default_definition(library, name); /* the agent was not preloaded */
    for (library = library ? library->l_next : NULL; library; library = library->l_next) {
        void *found = default_definition(library, name);
        if (found)
            return found;
    }
    return NULL;
}
