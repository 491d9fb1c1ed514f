/* Goal: one writer in a process, however many modules hold a copy of libjudder.
 *
 * Method: a symbol would not do, since the loader hides those of an executable, of a module loaded with RTLD_LOCAL and
 * of one linked with a version script. So each copy has an ELF note, which dl_iterate_phdr shows for any module and
 * which strip keeps. The note holds the distance to a variable, and so needs no relocation. The loader runs one
 * module's constructors at a time, so two copies never race to be the first. */
#include "inprocess/client/copies.h"

#include <link.h>
#include <string.h>

#define NOTE_NAME "judder"

enum { NOTE_OF_CORE = 1 };

__attribute__((visibility("hidden"), used)) const struct jd_core *jd_offered_core;

/* The sizes of the name and of the distance, and NOTE_OF_CORE. */
__asm__(".pushsection .note.judder, \"a\", %note\n"
        ".balign 4\n"
        ".long 7, 4, 1\n"
        ".asciz \"" NOTE_NAME "\"\n"
        ".balign 4\n"
        ".long jd_offered_core - .\n"
        ".popsection");

struct core_note {
    ElfW(Nhdr) head;
    char name[8];
    int32_t distance; /* from this member */
};

static bool is_mapped(const struct dl_phdr_info *module, uintptr_t address, size_t size) {
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t offset = address - module->dlpi_addr - part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags & PF_R && offset < part->p_memsz && size <= part->p_memsz - offset)
            return true;
    }
    return false;
}

static const struct jd_core *core_in_note(const struct dl_phdr_info *module, const struct core_note *note) {
    if (note->head.n_type != NOTE_OF_CORE || note->head.n_namesz != sizeof NOTE_NAME ||
        note->head.n_descsz != sizeof note->distance || strncmp(note->name, NOTE_NAME, sizeof NOTE_NAME) != 0)
        return NULL;
    uintptr_t variable = (uintptr_t)&note->distance + (uintptr_t)(intptr_t)note->distance;
    const struct jd_core *core =
        is_mapped(module, variable, sizeof(void *)) ? ACQUIRE(*(const struct jd_core **)variable) : NULL;
    return core && core->size >= sizeof *core ? core : NULL;
}

/* Notes are padded to 4 bytes. GNU's properties are padded to 8, but their sizes are multiples of that anyway. */
static const struct jd_core *core_in_segment(const struct dl_phdr_info *module, const ElfW(Phdr) *part) {
    uintptr_t start = module->dlpi_addr + part->p_vaddr;
    if (part->p_type != PT_NOTE || start % 4 || !is_mapped(module, start, part->p_memsz))
        return NULL;
    for (uint64_t offset = 0; offset + sizeof(struct core_note) <= part->p_memsz;) {
        const struct core_note *note = (const struct core_note *)(start + (uintptr_t)offset);
        const struct jd_core *core = core_in_note(module, note);
        if (core)
            return core;
        offset += sizeof note->head + ((uint64_t)note->head.n_namesz + 3) / 4 * 4 +
                  ((uint64_t)note->head.n_descsz + 3) / 4 * 4;
    }
    return NULL;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *result) {
    (void)size;
    const struct jd_core **found = result;
    for (size_t index = 0; index < module->dlpi_phnum && !*found; index++)
        *found = core_in_segment(module, &module->dlpi_phdr[index]);
    return *found != NULL;
}

const struct jd_core *jd_find_offered_core(void) {
    const struct jd_core *found = NULL;
    dl_iterate_phdr(search_module, &found);
    return found;
}

void jd_offer_core(const struct jd_core *core) {
    RELEASE(jd_offered_core, core);
}
