#include "inprocess/agent/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>

#include "inprocess/agent/hooking/patch.h"
#include "inprocess/agent/hooking/wrap.h"
#include "inprocess/agent/library_hooks.h"
#include "inprocess/writer/calls.h"
#include "inprocess/writer/module_table.h"
#include "inprocess/writer/sites.h"

/* The private side of each library. The loader's lock guards all these variables. */
struct known {
    const void *headers; /* null once it is unloaded */
    uint32_t name_hash;
    uint32_t last_seen; /* the number of a scan */
    uint32_t first_seen;
    uint32_t module; /* in the segment's table; with JD_NO_MODULE, the library is only hooked */
    uintptr_t start, end;
};
static struct known first_table[JD_MAX_MODULES];
static struct known *known = first_table;
static uint32_t known_capacity = JD_MAX_MODULES;
static uint32_t known_count, next_to_reuse, last_found, scan_number;

static unsigned long long scanned_changes;
static long first_pid;

typedef int module_visitor(struct dl_phdr_info *, size_t, void *);

static int visit_modules(module_visitor *visit, void *context) {
    static int (*iterate)(module_visitor *, void *);
    if (!LOAD(iterate))
        STORE(iterate, (__typeof__(iterate))jd_libc_definition("dl_iterate_phdr"));
    return LOAD(iterate)(visit, context);
}

static uint32_t hash_name(const char *name) {
    uint32_t hash = 0;
    while (*name)
        hash = hash * 31 + (unsigned char)*name++;
    return hash;
}

/* Starts at the last match, as the loader's list and this table are mostly in the same order. */
static struct known *find_known(const struct dl_phdr_info *module) {
    for (uint32_t step = 0; step < known_count; step++) {
        uint32_t index = (last_found + step) % known_count;
        if (known[index].headers == module->dlpi_phdr && known[index].name_hash == hash_name(module->dlpi_name)) {
            last_found = index;
            return &known[index];
        }
    }
    return NULL;
}

static void copy_build_id(const struct dl_phdr_info *module, const ElfW(Phdr) *notes, struct jd_module *entry) {
    const char *start = (const char *)(module->dlpi_addr + notes->p_vaddr);
    size_t mask = notes->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(start + at);
        size_t description = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        at = (description + note->n_descsz + mask) & ~mask;
        if (at <= notes->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            jd_same_text((const char *)(note + 1), "GNU") && note->n_descsz <= JD_BUILD_ID_BYTES) {
            memcpy(entry->build_id, start + description, note->n_descsz);
            entry->build_id_size = note->n_descsz;
        }
    }
}

static uint32_t path_of(const struct dl_phdr_info *module, uintptr_t start) {
    static char path[JD_SITE_TEXT_MAX + 1];
    const char *name = module->dlpi_name;
    path[0] = '\0';
    /* In `ld.so PROGRAM` the kernel's executable is the loader, which puts the program's path in AT_EXECFN. */
    bool is_executable = getauxval(AT_BASE) ? !name[0] : module->dlpi_addr == _r_debug.r_ldbase;
    if (!name[0])
        name = (const char *)getauxval(AT_EXECFN);
    /* A sandbox may have no /proc. */
    long length =
        is_executable || !name ? SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1) : 0;
    if (start == getauxval(AT_SYSINFO_EHDR)) {
        name = "[vdso]";
        path[0] = '\0';
    } else if (length > 0 || !name) {
        name = "";
        path[length > 0 ? length : 0] = '\0';
    } else if (name[0] != '/' && SYSTEM_CALL(SYS_getcwd, path, sizeof path) > 0) {
        jd_append_text(path, sizeof path, "/");
    }
    jd_append_text(path, sizeof path, name);
    return scan_number == 1 ? jd_site_append(path) : jd_site_id(path, "", 0);
}

static bool grow_table(void) {
    size_t size = known_capacity * sizeof *known;
    struct known *larger = jd_map_anonymous(2 * size);
    if (!larger)
        return false;
    memcpy(larger, known, size);
    if (known != first_table)
        jd_unmap(known, size);
    known = larger;
    known_capacity *= 2;
    return true;
}

/* Reuses entries round-robin, so that an unloaded library stays listed as long as it can for stacks that refer to it.
 */
static struct known *free_entry(void) {
    uint32_t module = known_count < known_capacity ? jd_module_claim() : JD_NO_MODULE;
    for (uint32_t tries = 0; module == JD_NO_MODULE && tries < known_count; tries++) {
        struct known *candidate = &known[next_to_reuse++ % known_count];
        if (!candidate->headers && candidate->module != JD_NO_MODULE)
            return candidate;
    }
    for (uint32_t index = 0; module == JD_NO_MODULE && index < known_count; index++)
        if (!known[index].headers)
            return &known[index];
    if (known_count == known_capacity && !grow_table())
        return NULL;
    known[known_count].module = module;
    return &known[known_count++];
}

static void list_module(const struct dl_phdr_info *module, const struct known *added) {
    struct jd_module *entry = jd_module_begin_change(added->module);
    entry->build_id_size = 0;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_NOTE)
            copy_build_id(module, part, entry);
    entry->path = path_of(module, added->start);
    entry->start = added->start;
    entry->end = added->end;
    entry->bias = module->dlpi_addr;
    entry->load_ticks = jd_ticks();
    entry->unload_ticks = 0;
    jd_module_end_change(entry);
}

static void mark_unloaded(const struct known *unloaded) {
    jd_calls_retire(unloaded->module, unloaded->start, unloaded->end);
    jd_module_mark_unloaded(unloaded->module);
}

static int add_if_new(struct dl_phdr_info *module, size_t size, void *hooked) {
    (void)size;
    if (find_known(module))
        return 0;
    struct known *added = free_entry();
    if (!added) {
        jd_count_drop(JD_DROP_HOOKS);
        return 0;
    }
    *added = (struct known){
        module->dlpi_phdr, hash_name(module->dlpi_name), scan_number, scan_number, added->module, UINTPTR_MAX, 0};
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        uintptr_t start = module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && start < added->start)
            added->start = start;
        if (part->p_type == PT_LOAD && start + part->p_memsz > added->end)
            added->end = start + part->p_memsz;
    }
    if (added->module != JD_NO_MODULE)
        list_module(module, added);
    else
        jd_count_drop(JD_DROP_MODULES);
    if (added->start != getauxval(AT_SYSINFO_EHDR) && jd_hook_library(module, added->start, added->end))
        *(bool *)hooked = true;
    return 0;
}

static int mark_seen(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size, (void)context;
    struct known *found = find_known(module);
    if (found)
        found->last_seen = scan_number;
    return 0;
}

static void retire_unseen(void) {
    for (uint32_t index = 0; index < known_count; index++) {
        if (!known[index].headers || known[index].last_seen == scan_number)
            continue;
        if (known[index].module != JD_NO_MODULE)
            mark_unloaded(&known[index]);
        jd_forget_library_hooks(known[index].headers, known[index].start, known[index].end);
        known[index].headers = NULL;
    }
}

/* Only the libraries that came with a definition can have been bound to it before it was patched. */
static int rebind_if_new(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size, (void)context;
    const struct known *found = find_known(module);
    if (found && found->first_seen == scan_number)
        jd_patch_references(module);
    return 0;
}

/* Runs as a visitor, and so holds the loader's list lock, which is recursive, for the whole scan. */
static int scan_if_settled(struct dl_phdr_info *first, size_t size, void *expected_changes) {
    (void)size;
    unsigned long long changes = first->dlpi_adds + first->dlpi_subs;
    if (changes == scanned_changes)
        return 1;
    if (changes != *(unsigned long long *)expected_changes) {
        *(unsigned long long *)expected_changes = changes;
        return -1;
    }
    scanned_changes = changes;
    scan_number++;
    bool hooked = false;
    visit_modules(mark_seen, NULL);
    retire_unseen();
    visit_modules(add_if_new, &hooked);
    if (hooked)
        visit_modules(rebind_if_new, NULL);
    return 1;
}

void jd_modules_scan(void) {
    if (LOAD(*jd_process.state) != JD_RECORDING)
        return;
    SWAP_IF(first_pid, 0, (long)jd_process.pid);
    /* A library is listed before it is relocated. dladdr waits for any other thread's dlopen to end, so if the list
     * is the same before and after, every library on the list is relocated. */
    unsigned long long changes = 0;
    for (int tries = 0; tries < 8 && visit_modules(scan_if_settled, &changes) < 0; tries++)
        dladdr((void *)jd_modules_scan, &(Dl_info){0});
}

bool jd_modules_is_forked(void) {
    return LOAD(first_pid) != (long)jd_process.pid;
}
