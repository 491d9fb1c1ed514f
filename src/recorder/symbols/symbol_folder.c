#include "recorder/symbols/symbol_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

enum { MAX_ENTRIES = 200000, MAX_DEPTH = 32 };

struct known_file {
    char *path;
    enum binary_contents contents;
};

static bool is_perf_map_name(const char *name) {
    return !fnmatch("perf-[0-9]*.map", name, 0);
}

static void offer(struct symbol_folder *folder, const char *key, const char *path, enum binary_contents contents) {
    struct known_file *file = map_get_pointer(&folder->files, hash_string(key));
    if (file && file->contents >= contents)
        return;
    file = file ? file : allocate(sizeof *file);
    free(file->path);
    *file = (struct known_file){copy_string(path), contents};
    map_put_pointer(&folder->files, hash_string(key), file);
}

static void examine(struct symbol_folder *folder, const char *path) {
    struct binary *binary = binary_open(path, path, NULL, 0);
    if (binary->build_id_size && binary->contents != BINARY_STRIPPED)
        offer(folder, binary_build_id(binary).text, path, binary->contents);
    binary_close(binary);
}

/* Links to folders are not followed. Returns false past the limit on entries. */
static bool search(struct symbol_folder *folder, DIR *listing, const char *path, int depth, size_t *entries) {
    bool fits = true;
    for (struct dirent *entry; fits && (entry = readdir(listing));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
            continue;
        fits = ++*entries <= MAX_ENTRIES;
        char *inner = format_string("%s/%s", path, entry->d_name);
        struct stat status;
        if (!lstat(inner, &status) && S_ISDIR(status.st_mode)) {
            DIR *below = depth < MAX_DEPTH ? opendir(inner) : NULL;
            fits = fits && (!below || search(folder, below, inner, depth + 1, entries));
            if (below)
                closedir(below);
        } else if (is_perf_map_name(entry->d_name)) {
            offer(folder, entry->d_name, inner, BINARY_WITH_SYMBOLS);
        } else {
            examine(folder, inner);
        }
        free(inner);
    }
    return fits;
}

bool symbol_folder_read(struct symbol_folder *folder, const char *path, struct error *error) {
    if (!path)
        return true;
    DIR *listing = opendir(path);
    if (!listing)
        return fail(error, "cannot read the folder %s: %s", path, strerror(errno));
    bool fits = search(folder, listing, path, 0, &(size_t){0});
    closedir(listing);
    return fits || fail(error, "%s holds over %d files; give --symbols a smaller folder", path, MAX_ENTRIES);
}

struct binary *symbol_folder_open(const struct symbol_folder *folder, const char *module, const char *build_id) {
    const char *name = strrchr(module, '/') ? strrchr(module, '/') + 1 : module;
    bool is_perf_map = !build_id[0] && is_perf_map_name(name);
    const struct known_file *file = map_get_pointer(&folder->files, hash_string(is_perf_map ? name : build_id));
    if (folder->debuginfod && (!file || file->contents != BINARY_WITH_LINES)) {
        struct binary *fetched = debuginfod_fetch(folder->debuginfod, module, build_id);
        if (fetched)
            return fetched;
    }
    struct stat status;
    if (!file || stat(file->path, &status))
        return NULL;
    return is_perf_map ? binary_of_perf_map(file->path, file->path, status.st_uid)
                       : binary_open(file->path, file->path, NULL, 0);
}

void symbol_folder_free(struct symbol_folder *folder) {
    MAP_EACH (entry, folder->files) {
        struct known_file *file = map_entry_pointer(entry);
        free(file->path);
        free(file);
    }
    map_free(&folder->files);
    debuginfod_close(folder->debuginfod);
}
