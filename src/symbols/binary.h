/* An executable or library on disk, as a program had it loaded. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BUILD_ID_MAX = 32 };

/* Addresses in a binary are its own ELF addresses: the address in the process less the load bias. */
struct binary {
    char *path;
    int fd; /* -1 if the file could not be read or was no longer the one loaded */
    uint8_t build_id[BUILD_ID_MAX];
    size_t build_id_size;
};

/* Opens the file at once, so that it stays readable if it is deleted. A file with another build id is not used; one
 * with none is taken on trust. `location` is where to find it, which may differ from `path` (/proc/PID/root/...).
 * The path "[vdso]" means this process's own vDSO. Never returns NULL. The result never changes, so threads may
 * share it. */
struct binary *binary_open(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size);
void binary_close(struct binary *binary);
