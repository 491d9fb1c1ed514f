#include "recorder/launch/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "recorder/launch/environment.h"

static int check_program(const char *path) {
    struct stat file;
    if (stat(path, &file))
        return errno;
    return S_ISDIR(file.st_mode) ? EISDIR : access(path, X_OK) ? errno : 0;
}

int find_program(const char *name, char *path, size_t capacity) {
    if (strchr(name, '/')) {
        snprintf(path, capacity, "%s", name);
        return check_program(name);
    }
    int failure = ENOENT;
    const char *listed = getenv("PATH");
    for (const char *folders = listed ? listed : "/bin:/usr/bin"; *name; folders++) {
        int length = (int)strcspn(folders, ":");
        snprintf(path, capacity, "%.*s%s%s", length, folders, length ? "/" : "./", name);
        int result = check_program(path);
        if (!result)
            return 0;
        if (result == EACCES && !access(path, F_OK))
            failure = EACCES;
        folders += length;
        if (!*folders)
            break;
    }
    return failure;
}

/* The loader ignores LD_PRELOAD for a program that gains privileges. */
static bool gains_privileges(const char *path) {
    struct stat file;
    return !stat(path, &file) && ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                                  (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
                                  (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

/* A program header starts with its type, in either class. */
static bool is_static(int fd, uint64_t table, size_t count, size_t entry_size) {
    uint32_t type;
    for (size_t index = 0; index < count; index++)
        if (pread(fd, &type, sizeof type, (off_t)(table + index * entry_size)) != sizeof type || type == PT_INTERP)
            return false;
    return true;
}

/* Returns NOTE_KINDS if the file is no obstacle. */
static enum note_kind examine_elf(int fd) {
    extern const ElfW(Ehdr) __ehdr_start;
    union {
        ElfW(Ehdr) own;
        Elf32_Ehdr elf32;
    } header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header || memcmp(header.own.e_ident, ELFMAG, SELFMAG) != 0)
        return NOTE_KINDS;
    if (header.own.e_ident[EI_CLASS] == __ehdr_start.e_ident[EI_CLASS] &&
        header.own.e_machine == __ehdr_start.e_machine)
        return is_static(fd, header.own.e_phoff, header.own.e_phnum, header.own.e_phentsize) ? NOTE_STATIC : NOTE_KINDS;
    if (header.elf32.e_machine != EM_386 || __ehdr_start.e_machine != EM_X86_64)
        return NOTE_FOREIGN;
    if (is_static(fd, header.elf32.e_phoff, header.elf32.e_phnum, header.elf32.e_phentsize))
        return NOTE_STATIC;
    return environment_has_i386_agent() ? NOTE_KINDS : NOTE_NO_I386_AGENT;
}

enum note_kind find_obstacle_to_agent(const char *path) {
    /* The loader has no loader of its own, but it does preload. */
    if (!strncmp(base_name(path), "ld-", 3) || !strcmp(base_name(path), "ld.so"))
        return NOTE_KINDS;
    struct stat file;
    int fd = !stat(path, &file) && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    enum note_kind obstacle = gains_privileges(path) ? NOTE_PRIVILEGED : fd >= 0 ? examine_elf(fd) : NOTE_KINDS;
    if (fd >= 0)
        close(fd);
    return obstacle;
}
