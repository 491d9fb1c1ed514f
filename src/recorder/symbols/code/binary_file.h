/* A file of code, such as an executable or a library, as a program had it loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

enum { BUILD_ID_MAX = 32 };

enum binary_contents { BINARY_STRIPPED, BINARY_WITH_SYMBOLS, BINARY_WITH_LINES };

/* Addresses in a binary are the file's own: the address in the process less the load bias. */
struct binary {
    char *path;                   /* as the program knows the file */
    char *location;               /* where judder finds the file, which may be under /proc/PID/root */
    const struct code_kind *kind; /* null if the file could not be used */
    int fd;                       /* -1 then too, and for JIT code */
    uint8_t build_id[BUILD_ID_MAX];
    size_t build_id_size;
    enum binary_contents contents;
    uint64_t size; /* with `modified`: the file as it was when opened */
    struct timespec modified;
    bool is_preloaded; /* LD_PRELOAD named the file */
    bool is_windows_32bit;
    bool is_part_of_wine; /* a PE library that Wine itself provides */
    uid_t map_owner;      /* who may have written a perf map, besides this user and root */
};

/* Opens nothing yet. */
struct binary binary_describe(const char *path, const char *location, const uint8_t *build_id, size_t build_id_size);
void binary_release(struct binary *binary);

/* The functions below may wait for the disk, so only the helper process calls them. */

/* Sets `fd`, `size` and `modified`. Opens only a regular file, or for the path "[vdso]" this process's own vDSO. */
bool binary_open_file(struct binary *binary);

/* Whether nobody has written to the file since it was opened. Ask after reading, to learn if the bytes can be used. */
bool binary_unchanged(const struct binary *binary);

/* Reads exactly `size` bytes at an offset in the file. Fails if the file has changed. */
bool binary_read(const struct binary *binary, uint64_t offset, void *buffer, size_t size);

/* A range of addresses, and the place in the file from which the range is loaded. */
struct segment {
    uint64_t address, offset, size;
    bool executable;
};

/* Reads what is loaded at `address`, up to the end of the segment at most, and returns how many bytes that was.
 * `segment` holds the address, or is null. */
size_t segment_read(const struct binary *binary, const struct segment *segment, uint64_t address, void *buffer,
                    size_t size);
