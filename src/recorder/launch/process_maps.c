#include "recorder/launch/process_maps.h"

#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "recorder/launch/proc.h"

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

void list_process_modules(uint32_t pid, module_callback *on_module, void *context) {
    char line[PATH_MAX + 128];
    snprintf(line, sizeof line, "/proc/%u/maps", pid);
    FILE *maps = fopen(line, "re");
    while (maps && fgets(line, sizeof line, maps)) {
        uint64_t start;
        uint64_t offset;
        char rights[5];
        int path_at = 0;
        struct jd_module module;
        line[strcspn(line, "\n")] = '\0';
        /* Shared mappings are left alone: reading a device's memory can have side effects. */
        if (sscanf(line, "%" SCNx64 "-%*x %4s %" SCNx64 " %*s %*u %n", &start, rights, &offset, &path_at) == 3 &&
            !offset && rights[3] == 'p' && (line[path_at] == '/' || !strcmp(line + path_at, "[vdso]")) &&
            read_extent(pid, start, &module))
            on_module(context, line + path_at, &module);
    }
    if (maps)
        fclose(maps);
}
