/* Outside sandboxes, the recorder reads a program's file. Inside, only the agent sees the right file. It must also look
 * before the exec, since a program does not start at all if its C library is too old for a preloaded library. */
#include "inprocess/agent/sandbox/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/writer/ring.h"
#include "inprocess/writer/session.h"

enum { PATH_BYTES = 256, MOST_SCRIPT_LEVELS = 4 };

static long open_file(const char *path) {
    return SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static long read_at(long fd, uint64_t offset, void *to, size_t size) {
    return offset > INT32_MAX || SYSTEM_CALL(SYS_lseek, fd, offset, SEEK_SET) < 0 ? -1
                                                                                  : SYSTEM_CALL(SYS_read, fd, to, size);
}

static unsigned leading_number(const char *text) {
    unsigned number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number * 10 + (unsigned)(*text - '0');
    return number;
}

static unsigned minor_version_of(const char *symbol_version) {
    if (!strncmp(symbol_version, "GLIBC_2.", strlen("GLIBC_2.")))
        return leading_number(symbol_version + strlen("GLIBC_2."));
    if (!strcmp(symbol_version, "GLIBC_ABI_DT_RELR"))
        return 36;
    return __GLIBC_MINOR__;
}

/* The N of the oldest glibc 2.N that can load the agent. */
static unsigned needed_minor_version(void) {
    extern const char __ehdr_start[] __attribute__((visibility("hidden")));
    struct jd_dynamic own;
    jd_dynamic_read(&own, (uintptr_t)__ehdr_start, _DYNAMIC);
    const char *needs = NULL;
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++)
        needs = entry->d_tag == DT_VERNEED ? __ehdr_start + entry->d_un.d_ptr : needs;
    unsigned newest = 0;
    while (needs) {
        const ElfW(Verneed) *library = (const void *)needs;
        const char *at = needs + library->vn_aux;
        for (unsigned left = library->vn_cnt; left--; at += ((const ElfW(Vernaux) *)at)->vna_next) {
            const char *name = own.strings + ((const ElfW(Vernaux) *)at)->vna_name;
            if (!strncmp(name, "GLIBC_", strlen("GLIBC_")) && minor_version_of(name) > newest)
                newest = minor_version_of(name);
        }
        needs = library->vn_next ? needs + library->vn_next : NULL;
    }
    return newest;
}

/* A loader comes with its C library, and since glibc 2.33 holds the text for its --version. One that is missing is for
 * the exec to complain about. */
static bool loader_takes_agent(const char *path) {
    static const char MARK[] = " release version 2.";
    enum { CHUNK_BYTES = 2048, OVERLAP = sizeof MARK + 4, LARGEST_LOADER = 4 << 20 };
    long fd = open_file(path);
    if (fd < 0)
        return true;
    char chunk[CHUNK_BYTES + 1];
    const char *found = NULL;
    long size = CHUNK_BYTES;
    for (uint64_t at = 0; !found && size == CHUNK_BYTES && at < LARGEST_LOADER; at += CHUNK_BYTES - OVERLAP) {
        size = read_at(fd, at, chunk, CHUNK_BYTES);
        chunk[size > 0 ? size : 0] = '\0';
        found = size > 4 ? memmem(chunk, (size_t)size - 4, MARK, sizeof MARK - 1) : NULL;
    }
    SYSTEM_CALL(SYS_close, fd);
    return found ? leading_number(found + sizeof MARK - 1) >= needed_minor_version() : size < 0;
}

static const char *own_loader(void) {
    for (const struct link_map *library = _r_debug.r_map; library; library = library->l_next)
        if (library->l_addr == _r_debug.r_ldbase)
            return library->l_name;
    return "";
}

enum file_kind { UNKNOWN_FILE, SCRIPT, STATIC_PROGRAM, DYNAMIC_PROGRAM };

/* For a script or a dynamic program, `interpreter` gets the path that the file names. */
static enum file_kind read_interpreter(long fd, char interpreter[PATH_BYTES]) {
    union {
        Elf64_Ehdr elf64;
        Elf32_Ehdr elf32;
        char text[PATH_BYTES];
    } start = {.text = ""};
    long size = read_at(fd, 0, &start, sizeof start - 1);
    interpreter[0] = '\0';
    if (!strncmp(start.text, "#!", 2)) {
        const char *path = start.text + 2 + strspn(start.text + 2, " \t");
        jd_append_text(interpreter, strcspn(path, " \t\n") + 1, path);
        return SCRIPT;
    }
    if (size < (long)sizeof start.elf64 || strncmp(start.text, ELFMAG, SELFMAG) != 0)
        return UNKNOWN_FILE;
    bool is_64bit = start.text[EI_CLASS] == ELFCLASS64;
    uint64_t table = is_64bit ? start.elf64.e_phoff : start.elf32.e_phoff;
    for (uint64_t index = 0; index < (is_64bit ? start.elf64.e_phnum : start.elf32.e_phnum); index++) {
        union {
            Elf64_Phdr elf64;
            Elf32_Phdr elf32;
        } part = {{0}};
        size_t part_size = is_64bit ? sizeof part.elf64 : sizeof part.elf32;
        if (read_at(fd, table + index * part_size, &part, part_size) != (long)part_size)
            return UNKNOWN_FILE;
        if (part.elf32.p_type != PT_INTERP)
            continue;
        size = read_at(fd, is_64bit ? part.elf64.p_offset : part.elf32.p_offset, interpreter, PATH_BYTES - 1);
        interpreter[size > 0 ? size : 0] = '\0';
        return DYNAMIC_PROGRAM;
    }
    return STATIC_PROGRAM;
}

static long open_program(const struct jd_program *program, char path[PATH_BYTES]) {
    if (!program->path)
        return -ENOENT;
    if (!program->is_searched || strchr(program->path, '/'))
        return open_file(program->path);
    const char *listed = getenv("PATH");
    for (const char *folders = listed ? listed : "/bin:/usr/bin";; folders++) {
        size_t length = strcspn(folders, ":");
        path[0] = '\0';
        jd_append_text(path, length < PATH_BYTES ? length + 1 : PATH_BYTES, folders);
        jd_append_text(path, PATH_BYTES, length ? "/" : "./");
        jd_append_text(path, PATH_BYTES, program->path);
        long fd = open_file(path);
        folders += length;
        if (fd >= 0 || !*folders)
            return fd;
    }
}

/* What a static program or an unreadable one starts is judged by the loader at this program's own loader's path. */
static enum jd_exec examine_file(const struct jd_program *program) {
    char path[PATH_BYTES];
    enum file_kind kind = SCRIPT;
    for (int level = 0; kind == SCRIPT && level < MOST_SCRIPT_LEVELS; level++) {
        long fd = level ? open_file(path) : open_program(program, path);
        kind = fd < 0 ? UNKNOWN_FILE : read_interpreter(fd, path);
        if (fd >= 0)
            SYSTEM_CALL(SYS_close, fd);
    }
    if (!loader_takes_agent(kind == DYNAMIC_PROGRAM ? path : own_loader()))
        return JD_EXEC_OTHER_LIBC;
    /* The loader has no loader of its own, but it does preload. */
    const char *slash = program->path ? strrchr(program->path, '/') : NULL;
    bool is_loader = slash && (!strncmp(slash, "/ld-", 4) || !strcmp(slash, "/ld.so"));
    return kind == STATIC_PROGRAM && !is_loader ? JD_EXEC_STATIC : JD_EXEC_EXAMINED;
}

/* These ask a service outside the run to start the program, in a sandbox that has none of judder's mounts. */
static bool starts_through_portal(const struct jd_program *program) {
    const char *slash = program->path ? strrchr(program->path, '/') : NULL;
    const char *name = slash ? slash + 1 : program->path ? program->path : "";
    if (strcmp(name, "steam-runtime-launch-client") != 0)
        return !strcmp(name, "flatpak-spawn");
    for (char *const *word = program->arguments; word && *word; word++)
        if (!strcmp(*word, "--bus-name=org.freedesktop.portal.Flatpak"))
            return true;
    return false;
}

/* True after a chroot, for a user who may not enter judder's folder, and once the recorder has removed its link to that
 * folder. Where a filter forbids the test, the agent is taken to be readable. */
static bool agent_is_unreadable(void) {
    /* Only an open will do, since Landlock does not restrict access(). */
    long fd = open_file(jd_process.settings.agent_path);
    if (fd >= 0)
        SYSTEM_CALL(SYS_close, fd);
    if (fd == -EMFILE)
        fd = SYSTEM_CALL(SYS_faccessat, AT_FDCWD, jd_process.settings.agent_path, R_OK);
    return fd < 0 && fd != -EPERM;
}

enum jd_exec jd_examine_exec(const struct jd_program *program) {
    if (agent_is_unreadable())
        return JD_EXEC_AGENT_UNREADABLE;
    if (jd_process.settings.sandbox == JD_SANDBOX_INSIDE)
        return starts_through_portal(program) ? JD_EXEC_PORTAL : examine_file(program);
    if (jd_session_folder() && SYSTEM_CALL(SYS_faccessat, AT_FDCWD, jd_session_folder(), F_OK) == -ENOENT)
        return JD_EXEC_SESSION_HIDDEN;
    return JD_EXEC_FOLLOWED;
}

bool jd_exec_keeps_agent(enum jd_exec outcome) {
    return outcome != JD_EXEC_AGENT_UNREADABLE && outcome != JD_EXEC_OTHER_LIBC && outcome != JD_EXEC_PORTAL;
}

void jd_record_exec(const char *path, bool in_current_folder, enum jd_exec outcome) {
    struct jd_thread *self = outcome == JD_EXEC_EXAMINED ? NULL : jd_self();
    struct jd_record_text *record =
        self ? jd_ring_open(self, JD_RING_WAITS, JD_RECORD_EXEC, sizeof *record + PATH_BYTES, jd_ticks()) : NULL;
    if (!record)
        return;
    record->head.word = outcome;
    record->text[0] = '\0';
    if (in_current_folder && SYSTEM_CALL(SYS_getcwd, record->text, PATH_BYTES) > 0)
        jd_append_text(record->text, PATH_BYTES, "/");
    jd_append_text(record->text, PATH_BYTES, path);
    jd_ring_trim(&record->head, sizeof *record + strlen(record->text) + 1);
    jd_ring_close(self, JD_RING_WAITS);
}
