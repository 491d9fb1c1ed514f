#include "recorder/symbols/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "recorder/symbols/code/build_id.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

/* How to tell the right file. */
struct identity {
    const uint8_t *build_id;
    size_t build_id_size;
    uint32_t checksum;                        /* if there is no build id */
    const struct supplement_link *supplement; /* of a supplementary file, which only this can tell */
};

void debug_file_close(struct binary *binary) {
    if (binary)
        binary_release(binary);
    free(binary);
}

/* The CRC-32 of .gnu_debuglink, which is zlib's. */
static bool has_checksum(const struct binary *binary, uint32_t wanted) {
    uint32_t table[256];
    for (uint32_t index = 0; index < COUNT_OF(table); index++) {
        table[index] = index;
        for (int bit = 0; bit < 8; bit++)
            table[index] = (table[index] >> 1) ^ (table[index] & 1 ? 0xEDB88320 : 0);
    }
    uint32_t checksum = UINT32_MAX;
    uint8_t block[16384];
    for (uint64_t offset = 0; offset < binary->size; offset += sizeof block) {
        size_t size = binary->size - offset < sizeof block ? (size_t)(binary->size - offset) : sizeof block;
        if (!binary_read(binary, offset, block, size))
            return false;
        for (size_t index = 0; index < size; index++)
            checksum = (checksum >> 8) ^ table[(checksum ^ block[index]) & 0xFF];
    }
    return ~checksum == wanted;
}

__attribute__((format(printf, 2, 3))) static struct binary *try_path(const struct identity *identity,
                                                                     const char *format, ...) {
    char path[PATH_MAX];
    va_list values;
    va_start(values, format);
    int length = vsnprintf(path, sizeof path, format, values);
    va_end(values);
    if (length < 0 || (size_t)length >= sizeof path)
        return NULL;
    struct binary *binary = allocate(sizeof *binary);
    *binary = binary_describe(path, path, identity->build_id, identity->supplement ? 0 : identity->build_id_size);
    if (binary_open_file(binary) && elf_identify(binary) &&
        (identity->supplement ? supplement_matches(identity->supplement, binary)
                              : identity->build_id_size || has_checksum(binary, identity->checksum)))
        return binary;
    debug_file_close(binary);
    return NULL;
}

/* With its last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* The length of a container's root at the start of the location: /proc/PID/root, or /proc/PID/fd/N. */
static int root_length(const struct binary *binary) {
    int length = 0;
    if (sscanf(binary->location, "/proc/%*[0-9]/root%n", &length) == EOF || !length)
        (void)sscanf(binary->location, "/proc/%*[0-9]/fd/%*[0-9]%n", &length);
    return binary->location[length] == '/' ? length : 0;
}

static struct binary *find_by_build_id(const struct binary *owner, const struct identity *identity) {
    if (identity->build_id_size < 2)
        return NULL;
    struct build_id_text id = build_id_text(identity->build_id, identity->build_id_size);
    const char *hex = id.text;
    struct binary *found = try_path(identity, SYSTEM_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2);
    if (!found && root_length(owner))
        found = try_path(identity, "%.*s" SYSTEM_FOLDER "/.build-id/%.2s/%s.debug", root_length(owner), owner->location,
                         hex, hex + 2);
    return found;
}

static bool is_same_file(const struct binary *a, const struct binary *b) {
    struct stat first;
    struct stat second;
    return fstat(a->fd, &first) == 0 && fstat(b->fd, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The location goes away with the process, so the path is tried too. */
static struct binary *find_near(const struct binary *owner, const struct identity *identity, const char *name) {
    const struct {
        const char *before, *neighbour, *after;
    } places[] = {
        {"", owner->location, ""},    {"", owner->location, ".debug/"}, {"", owner->path, ""},
        {"", owner->path, ".debug/"}, {SYSTEM_FOLDER, owner->path, ""},
    };
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        const char *neighbour = places[index].neighbour;
        struct binary *found = try_path(identity, "%s%.*s%s%s", places[index].before, folder_length(neighbour),
                                        neighbour, places[index].after, name);
        /* A debug file may have its binary's name. */
        if (found && !is_same_file(found, owner))
            return found;
        debug_file_close(found);
    }
    return NULL;
}

struct binary *debug_file_find(const struct elf_file *file) {
    if (!file->elf)
        return NULL;
    struct identity identity = {file->binary->build_id, file->binary->build_id_size, 0, NULL};
    struct binary *found = find_by_build_id(file->binary, &identity);
    if (found)
        return found;
    const char *name = dwelf_elf_gnu_debuglink(file->elf, &identity.checksum);
    return name && binary_unchanged(file->binary) ? find_near(file->binary, &identity, name) : NULL;
}

struct binary *debug_file_find_supplement(const struct binary *owner, const struct supplement_link *link) {
    struct identity identity = {link->id, link->id_size, .supplement = link};
    struct binary *found = find_by_build_id(owner, &identity);
    /* debuginfod's cache has a folder for each build id. */
    if (!found)
        found = try_path(&identity, "%.*s../%s/debuginfo", folder_length(owner->location), owner->location,
                         build_id_text(link->id, link->id_size).text);
    if (found)
        return found;
    if (link->path[0] != '/')
        return find_near(owner, &identity, link->path);
    found = try_path(&identity, "%s", link->path);
    return found ? found : try_path(&identity, "%.*s%s", root_length(owner), owner->location, link->path);
}

bool debug_file_is_system(const struct binary *binary) {
    return strstr(binary->path, SYSTEM_FOLDER "/") != NULL;
}
