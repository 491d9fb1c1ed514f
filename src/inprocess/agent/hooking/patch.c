#include "inprocess/agent/hooking/patch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "inprocess/agent/hooking/wrap.h"

const ElfW(Dyn) *jd_dynamic_section(const struct dl_phdr_info *module) {
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_DYNAMIC)
            return (const ElfW(Dyn) *)(module->dlpi_addr + part->p_vaddr);
    return NULL;
}

/* The protection that the loader gave the page at `address`, or 0 if the page is no part of the library. */
static int protection_at(const struct dl_phdr_info *module, uintptr_t address) {
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    int protection = 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        uintptr_t end = start + part->p_memsz;
        if (part->p_type == PT_GNU_RELRO && address >= (start & page_mask) && address < (end & page_mask))
            return PROT_READ;
        if (part->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (part->p_flags & PF_W ? PROT_WRITE : 0) | (part->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static bool write_by_mprotect(uintptr_t *word, uintptr_t value, int protection) {
    uintptr_t page = (uintptr_t)word & ~((uintptr_t)getpagesize() - 1);
    bool is_read_only = !(protection & PROT_WRITE);
    if (is_read_only && SYSTEM_CALL(SYS_mprotect, page, 1, protection | PROT_WRITE))
        return false;
    RELEASE(*word, value);
    if (is_read_only)
        SYSTEM_CALL(SYS_mprotect, page, 1, protection);
    return true;
}

/* Some linkers put the symbol table on the same pages as the code. Under MemoryDenyWriteExecute such a page can neither
 * be writable and executable at once, nor become executable again. A write as a debugger does it changes no rights. */
static bool write_by_proc(const uintptr_t *word, uintptr_t value) {
    long fd = SYSTEM_CALL(SYS_openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC | O_LARGEFILE);
    if (fd < 0)
        return false;
    struct iovec bytes = {&value, sizeof value};
    long written = SYSTEM_CALL(SYS_pwritev, fd, &bytes, 1, word, 0);
    SYSTEM_CALL(SYS_close, fd);
    return written == (long)sizeof value;
}

static bool overwrite(const struct dl_phdr_info *module, uintptr_t *word, uintptr_t value) {
    int protection = protection_at(module, (uintptr_t)word);
    bool written = protection && (write_by_mprotect(word, value, protection) || write_by_proc(word, value));
    if (!written)
        jd_count_drop(JD_DROP_HOOKS);
    return written;
}

/* Makes an IFUNC symbol a plain function. Its type lies in another word than its address, so a thread that looked it
 * up between the two stores would be misled; but no other thread can see a library that is still being loaded. */
static void make_direct(const struct dl_phdr_info *module, ElfW(Sym) *symbol) {
    uintptr_t *word = (uintptr_t *)((uintptr_t)&symbol->st_info & ~(sizeof(uintptr_t) - 1));
    uintptr_t value = *word;
    ((unsigned char *)&value)[(uintptr_t)&symbol->st_info - (uintptr_t)word] =
        (unsigned char)ELF32_ST_INFO(ELF32_ST_BIND(symbol->st_info), STT_FUNC);
    overwrite(module, word, value);
}

bool jd_patch_definition(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic, const char *name,
                         const struct jd_hook *hook) {
    bool patched = false;
    for (ElfW(Sym) *symbol = NULL; (symbol = jd_dynamic_find(dynamic, name, symbol));) {
        uintptr_t stub = jd_stub_for(hook, jd_dynamic_address(dynamic, symbol));
        if (!overwrite(module, (uintptr_t *)&symbol->st_value, stub - dynamic->bias))
            continue;
        if (ELF32_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
            make_direct(module, symbol);
        patched = true;
    }
    return patched;
}

bool jd_patch_definitions(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic,
                          const struct jd_hook *hooks) {
    bool patched = false;
    for (const struct jd_hook *hook = hooks; hook && hook->name; hook++)
        patched |= jd_patch_definition(module, dynamic, hook->name, hook);
    return patched;
}

typedef void reference_visitor(const struct dl_phdr_info *module, uintptr_t *word, const char *name, void *context);

static void visit_references(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic,
                             reference_visitor *visit, void *context) {
    for (const struct jd_relocations *table = dynamic->relocations; table < dynamic->relocations + 2; table++) {
        for (size_t at = 0; table->start && table->entry_size && at < table->size; at += table->entry_size) {
            const ElfW(Rel) *relocation = (const ElfW(Rel) *)(table->start + at);
            size_t symbol = relocation->r_info >> (sizeof(void *) == 8 ? 32 : 8);
            uintptr_t *word = (uintptr_t *)(dynamic->bias + relocation->r_offset);
            if (symbol && (uintptr_t)word % sizeof *word == 0)
                visit(module, word, dynamic->strings + dynamic->symbols[symbol].st_name, context);
        }
    }
}

/* The --frame-at symbol may be a graphics function too, and then its stub has a stub. */
static void bind_to_stub(const struct dl_phdr_info *module, uintptr_t *word, const char *name, void *context) {
    (void)context;
    uintptr_t stub = jd_stub_of(LOAD(*word), name);
    uintptr_t outer_stub = jd_stub_of(stub, name);
    if (stub)
        overwrite(module, word, outer_stub ? outer_stub : stub);
}

void jd_patch_references(const struct dl_phdr_info *module) {
    const ElfW(Dyn) *section = jd_dynamic_section(module);
    if (section == _DYNAMIC)
        return;
    struct jd_dynamic dynamic;
    jd_dynamic_read(&dynamic, module->dlpi_addr, section);
    visit_references(module, &dynamic, bind_to_stub, NULL);
}

/* The word may still lead to the loader's lazy binding, which would overwrite it, so the function is looked up. */
static void bind_to_hook(const struct dl_phdr_info *module, uintptr_t *word, const char *name, void *hooks) {
    const struct jd_hook *hook = hooks;
    while (hook->name && !jd_same_text(name, hook->name))
        hook++;
    uintptr_t real = hook->name && !hook->replacement ? (uintptr_t)jd_first_definition(name) : 0;
    if (real || hook->replacement)
        overwrite(module, word, real ? jd_private_stub_for(hook, real) : (uintptr_t)hook->replacement);
}

void jd_patch_imports(const struct dl_phdr_info *module, const struct jd_dynamic *dynamic,
                      const struct jd_hook *hooks) {
    if (hooks)
        visit_references(module, dynamic, bind_to_hook, (void *)hooks);
}
