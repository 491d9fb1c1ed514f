#include "recorder/symbols/code/binary_file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

struct binary binary_describe(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size) {
    struct binary binary = {copy_string(path), copy_string(location ? location : path), .fd = -1};
    binary.build_id_size = build_id_size < BUILD_ID_MAX ? build_id_size : BUILD_ID_MAX;
    if (binary.build_id_size)
        memcpy(binary.build_id, build_id, binary.build_id_size);
    return binary;
}

void binary_release(struct binary *binary) {
    if (binary->fd >= 0)
        close(binary->fd);
    free(binary->path);
    free(binary->location);
}

static int open_vdso(void) {
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return -1;
    /* The kernel maps the whole ELF image, which ends with its section headers. */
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

bool binary_open_file(struct binary *binary) {
    struct stat status;
    binary->fd = strcmp(binary->path, "[vdso]") == 0 ? open_vdso() : open_regular(binary->location);
    if (binary->fd < 0 || fstat(binary->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    binary->size = (uint64_t)status.st_size;
    binary->modified = status.st_mtim;
    return true;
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

size_t segment_read(const struct binary *binary, const struct segment *segment, uint64_t address, void *buffer,
                    size_t size) {
    if (!segment)
        return 0;
    uint64_t within = address - segment->address;
    if (size > segment->size - within)
        size = (size_t)(segment->size - within);
    return binary_read(binary, segment->offset + within, buffer, size) ? size : 0;
}
