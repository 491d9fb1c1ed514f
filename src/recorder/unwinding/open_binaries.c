#include "recorder/unwinding/open_binaries.h"

#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "recorder/launch/proc.h"

enum { MAX_BINARIES = 8192, MAX_PERF_MAPS = 1024 };

/* With no build id, only the file's path, inode and date tell one build from the next. */
static uint64_t identity_of(const struct module_change *module, const struct stat *file) {
    if (module->build_id_size)
        return hash_bytes(module->build_id, module->build_id_size);
    return hash_mix(hash_mix(hash_string(module->path), file->st_ino),
                    (uint64_t)(file->st_mtim.tv_sec * SECOND + file->st_mtim.tv_nsec));
}

/* A larger file with the same build id has symbols that were stripped from the known one. */
static bool can_stand_for(const struct binary *known, const struct module_change *module, const char *location,
                          const struct stat *file) {
    bool is_same_path = !strcmp(known->path, module->path);
    /* What could not be opened for one process may be there in another's root. */
    if (!known->kind)
        return (is_same_path && !strcmp(location, module->path)) || !file->st_size;
    return binary_unchanged(known) && (is_same_path || (uint64_t)file->st_size <= known->size);
}

/* A process that ended unseen is taken to have been in the newest sandbox that has such a file. */
static void locate(const struct open_binaries *binaries, struct file_view files, const struct module_change *module,
                   char location[PATH_MAX], struct stat *file) {
    bool may_guess = files.is_sandboxed && module->build_id_size;
    for (size_t index = binaries->roots.all.count; module->path[0] == '/' && index--;) {
        const struct root *root = binaries->roots.all.items[index];
        if (files.root ? root != files.root : !may_guess)
            continue;
        root_locate(root, module->path, location);
        if (!stat(location, file))
            return;
    }
    /* With no build id, nothing would show that the recorder's file of that name is another. */
    bool may_be_own = !files.is_sandboxed || module->build_id_size || module->path[0] != '/';
    snprintf(location, PATH_MAX, "%s", may_be_own ? module->path : "");
    stat(location, file);
}

static struct binary *open_module(const struct open_binaries *binaries, uint32_t pid, const char *name,
                                  const char *location, const struct module_change *module) {
    struct rlimit files = {0, 0};
    getrlimit(RLIMIT_NOFILE, &files);
    bool may_open = binaries->open_count < files.rlim_cur / 2;
    struct binary *binary = binary_open(name, may_open ? location : "", module->build_id, module->build_id_size);
    if (binary->fd >= 0 || !may_open || !location[0])
        return binary;
    /* The process may have changed its root or its mounts, before it was found or since. */
    if (module->build_id_size && strcmp(location, module->path) != 0) {
        binary_close(binary);
        binary = binary_open(name, module->path, module->build_id, module->build_id_size);
        if (binary->fd >= 0)
            return binary;
    }
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "/proc/%u/root%s", pid, module->path);
    binary_close(binary);
    return binary_open(name, inside, module->build_id, module->build_id_size);
}

static bool is_gone(const struct binary *binary) {
    struct stat file;
    return binary->fd < 0 || (!fstat(binary->fd, &file) && !file.st_nlink);
}

const struct binary *open_binaries_find(struct open_binaries *binaries, uint32_t pid, struct file_view files,
                                        const struct module_change *module, bool is_preloaded) {
    struct stat file = {0};
    char location[PATH_MAX];
    locate(binaries, files, module, location, &file);
    uint64_t identity = hash_mix(identity_of(module, &file), is_preloaded);
    struct binary *known = map_get_pointer(&binaries->by_identity, identity);
    if (known && can_stand_for(known, module, location, &file)) {
        map_put(&binaries->last_use_ns, (uintptr_t)known, 0);
        return known;
    }
    if (binaries->all.count == MAX_BINARIES)
        return NULL;
    /* A copy takes the name of a file that is gone, so that the functions of both are counted as the same. */
    struct binary *binary =
        open_module(binaries, pid, known && is_gone(known) ? known->path : module->path, location, module);
    binary->is_preloaded = is_preloaded;
    binaries->open_count += binary->fd >= 0;
    ARRAY_PUSH(binaries->all, binary);
    map_put_pointer(&binaries->by_identity, identity, binary);
    return binary;
}

const struct binary *open_binaries_perf_map(struct open_binaries *binaries, uint32_t pid) {
    struct binary *binary = map_get_pointer(&binaries->perf_maps, pid);
    if (binary || !pid || binaries->perf_maps.count == MAX_PERF_MAPS)
        return binary;
    char process[32], path[32], location[96];
    snprintf(process, sizeof process, "/proc/%u", pid);
    snprintf(path, sizeof path, "/tmp/perf-%u.map", proc_inner_id(pid, pid) ? proc_inner_id(pid, pid) : pid);
    snprintf(location, sizeof location, "%s/root%s", process, path);
    struct stat status;
    binary = binary_of_perf_map(path, location, stat(process, &status) ? 0 : status.st_uid);
    map_put_pointer(&binaries->perf_maps, pid, binary);
    return binary;
}

void open_binaries_use(struct open_binaries *binaries, const struct binary *binary, int64_t now_ns) {
    if (binary)
        map_put(&binaries->last_use_ns, (uintptr_t)binary, (uint64_t)now_ns);
}

void open_binaries_close_deleted(struct open_binaries *binaries, int64_t now_ns) {
    roots_close_unused(&binaries->roots, now_ns - DELETED_FILE_GRACE_NS);
    ARRAY_EACH (binary, binaries->all) {
        int64_t used_ns = (int64_t)map_get(&binaries->last_use_ns, (uintptr_t)*binary);
        if (!used_ns) {
            open_binaries_use(binaries, *binary, now_ns);
        } else if ((*binary)->fd >= 0 && now_ns - used_ns >= DELETED_FILE_GRACE_NS && is_gone(*binary)) {
            binary_close_file(*binary);
            binaries->open_count--;
        }
    }
}

void open_binaries_free(struct open_binaries *binaries) {
    ARRAY_EACH (binary, binaries->all)
        binary_close(*binary);
    ARRAY_FREE(binaries->all);
    roots_free(&binaries->roots);
    map_free(&binaries->by_identity);
    map_free(&binaries->last_use_ns);
    MAP_EACH (entry, binaries->perf_maps)
        binary_close(map_entry_pointer(entry));
    map_free(&binaries->perf_maps);
}
