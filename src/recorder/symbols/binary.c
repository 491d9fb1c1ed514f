#include "recorder/symbols/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/symbols/elf_file.h"

static int open_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return -1;
    /* The kernel maps the whole process, which ends with its section headers. */
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd >= 0 && write(fd, header, size) != (ssize_t)size) {
        close(fd);
        return -1;
    }
    return fd;
}

static int open_regular(const char *location) {
    /* Merely opening a device can have an effect. The flags cover a file that is swapped for one after the check. */
    struct stat status;
    if (stat(location, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(location, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool identify(struct binary *binary) {
    struct stat status;
    if (fstat(binary->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    binary->size = (uint64_t)status.st_size;
    binary->modified = status.st_mtim;

    Elf *elf = elf_open_checked(binary);
    if (!elf)
        return false;
    if (!binary->build_id_size)
        binary->build_id_size = elf_read_build_id(elf, binary->build_id);
    elf_end(elf);
    return true;
}

struct binary *binary_open(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size) {
    struct binary *binary = allocate(sizeof *binary);
    binary->path = copy_string(path);
    binary->location = copy_string(location ? location : path);
    binary->build_id_size = build_id_size < BUILD_ID_MAX ? build_id_size : BUILD_ID_MAX;
    if (binary->build_id_size)
        memcpy(binary->build_id, build_id, binary->build_id_size);

    binary->fd = strcmp(path, "[vdso]") == 0 ? open_vdso() : open_regular(binary->location);
    if (binary->fd >= 0 && !identify(binary)) {
        close(binary->fd);
        binary->fd = -1;
    }
    return binary;
}

struct binary *binary_of_perf_map(const char *path, const char *location, uid_t owner) {
    struct binary *binary = allocate(sizeof *binary);
    *binary = (struct binary){copy_string(path), -1, .location = copy_string(location), .is_perf_map = true,
                              .map_owner = owner};
    return binary;
}

struct build_id_text binary_build_id(const struct binary *binary) {
    struct build_id_text id = {""};
    for (size_t index = 0; binary && index < binary->build_id_size; index++)
        snprintf(id.text + 2 * index, 3, "%02x", binary->build_id[index]);
    return id;
}

void binary_close(struct binary *binary) {
    if (!binary)
        return;
    if (binary->fd >= 0)
        close(binary->fd);
    free(binary->path);
    free(binary->location);
    free(binary);
}

bool binary_unchanged(const struct binary *binary) {
    struct stat status;
    return binary->fd >= 0 && fstat(binary->fd, &status) == 0 && (uint64_t)status.st_size == binary->size &&
           status.st_mtim.tv_sec == binary->modified.tv_sec && status.st_mtim.tv_nsec == binary->modified.tv_nsec;
}

bool binary_read(const struct binary *binary, uint64_t offset, void *buffer, size_t size) {
    if (binary->fd < 0 || offset > binary->size || size > binary->size - offset)
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(binary->fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return binary_unchanged(binary);
}
