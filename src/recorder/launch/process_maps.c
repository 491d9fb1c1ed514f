#include "recorder/launch/process_maps.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "recorder/launch/memory_file.h"
#include "recorder/launch/memory_reads.h"

/* A file's mapping at offset 0 holds its headers, which give the extent of the rest. */
static bool read_extent(uint32_t pid, uint64_t start, struct jd_module *module) {
    ElfW(Ehdr) header;
    ElfW(Phdr) parts[32];
    if (proc_read_memory(pid, start, &header, sizeof header) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *parts)
        return false;
    size_t count = proc_read_memory(pid, start + header.e_phoff, parts, sizeof parts) / sizeof *parts;
    *module = (struct jd_module){.start = start};
    for (size_t index = 0; index < count && index < header.e_phnum; index++) {
        if (parts[index].p_type != PT_LOAD)
            continue;
        if (!module->end)
            module->bias = start - (parts[index].p_vaddr - parts[index].p_offset);
        module->end = module->bias + parts[index].p_vaddr + parts[index].p_memsz;
    }
    return module->end > start;
}

bool list_process_mappings(uint32_t pid, mapping_callback *on_mapping, void *context) {
    char line[PATH_MAX + 128];
    FILE *maps = open_memory_file(pid, "maps", 0);
    if (!maps)
        return false;
    bool whole = true;
    while (whole && fgets(line, sizeof line, maps) && !ferror(maps)) {
        struct process_mapping mapping;
        char rights[5];
        int path_at = 0;
        line[strcspn(line, "\n")] = '\0';
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*u %n", &mapping.start, &mapping.end, rights,
                   &mapping.offset, &path_at) != 4)
            continue;
        mapping.is_private = rights[3] == 'p';
        mapping.path = line + path_at;
        whole = on_mapping(context, &mapping);
    }
    whole = whole && !ferror(maps);
    fclose(maps);
    return whole;
}

struct module_listing {
    uint32_t pid;
    module_callback *on_module;
    void *context;
};

static bool take_if_module(void *context, const struct process_mapping *mapping) {
    const struct module_listing *listing = context;
    struct jd_module module;
    /* Shared mappings are left alone: reading a device's memory can have side effects. */
    if (mapping->offset || !mapping->is_private || (mapping->path[0] != '/' && strcmp(mapping->path, "[vdso]") != 0))
        return true;
    if (!read_extent(listing->pid, mapping->start, &module))
        return errno != EWOULDBLOCK;
    listing->on_module(listing->context, mapping->path, &module);
    return true;
}

bool list_process_modules(uint32_t pid, module_callback *on_module, void *context) {
    return list_process_mappings(pid, take_if_module, &(struct module_listing){pid, on_module, context});
}
