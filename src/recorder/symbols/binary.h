/* An executable or library on disk, as a program had it loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum { BUILD_ID_MAX = 32 };

/* Addresses in a binary are its own ELF addresses: the address in the process less the load bias. */
struct binary {
    char *path;
    int fd; /* -1 if the file could not be read or was no longer the one loaded */
    uint8_t build_id[BUILD_ID_MAX];
    size_t build_id_size;
    char *location;
    uint64_t size; /* with `modified`: the file as it was when opened */
    struct timespec modified;
    bool is_perf_map; /* it stands for a process's JIT code, and its addresses are the process's */
    uid_t map_owner;  /* who may have written that, besides this user and root */
};

/* Opens the file at once, so that it stays readable if it is deleted. A file that lacks the given build id is not used;
 * given none, the file is taken on trust and its own id is filled in. `location` is where to find it, which may differ
 * from `path` (/proc/PID/root/...). The path "[vdso]" means this process's own vDSO. Never returns NULL. The result
 * never changes, so threads may share it. */
struct binary *binary_open(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size);

/* The file need not be there yet. */
struct binary *binary_of_perf_map(const char *path, const char *location, uid_t owner);
void binary_close(struct binary *binary);

struct build_id_text {
    char text[2 * BUILD_ID_MAX + 1];
};

/* In hex; "" if there is none, or no binary. */
struct build_id_text binary_build_id(const struct binary *binary);

/* Whether nobody has written to the file since it was opened. Ask after reading, to learn if the bytes can be used. */
bool binary_unchanged(const struct binary *binary);

/* Reads exactly `size` bytes at an offset in the file. Fails if the file has changed. */
bool binary_read(const struct binary *binary, uint64_t offset, void *buffer, size_t size);
