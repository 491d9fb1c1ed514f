#include "recorder/symbols/debuginfod.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "base/memory.h"
#include "recorder/symbols/elf/supplement.h"

struct debuginfod {
    void *client;
    /* As in elfutils/debuginfod.h. With a size of 0, the build id is in hex. */
    int (*find_debuginfo)(void *client, const char *build_id, int size, char **path);
    void (*end)(void *client);
    bool is_unreachable;
};

struct debuginfod *debuginfod_open(struct error *error) {
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (!urls || !urls[strspn(urls, " ")]) {
        fail(error, "--debuginfod needs the address of your distribution's server in DEBUGINFOD_URLS");
        return NULL;
    }
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!library) {
        fail(error, "--debuginfod needs elfutils' libdebuginfod: %s", dlerror());
        return NULL;
    }
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    struct debuginfod *debuginfod = allocate(sizeof *debuginfod);
    *debuginfod = (struct debuginfod){begin(), dlsym(library, "debuginfod_find_debuginfo"),
                                      dlsym(library, "debuginfod_end"), false};
    if (debuginfod->client)
        return debuginfod;
    free(debuginfod);
    fail(error, "cannot start libdebuginfod");
    return NULL;
}

void debuginfod_close(struct debuginfod *debuginfod) {
    if (debuginfod)
        debuginfod->end(debuginfod->client);
    free(debuginfod);
}

/* Returns the file's path in the cache, or null. A server that is down is asked only once, as each try may be long. */
static char *download(struct debuginfod *debuginfod, const char *module, const char *build_id) {
    char *path = NULL;
    int fd = debuginfod->find_debuginfo(debuginfod->client, build_id, 0, &path);
    if (fd >= 0) {
        close(fd);
        return path;
    }
    if (fd != -ENOENT)
        say("debuginfod gave no debug file for %s: %s", module, strerror(-fd));
    debuginfod->is_unreachable = fd == -ETIME || fd == -EHOSTUNREACH || fd == -ECONNREFUSED;
    return NULL;
}

/* Runs in the helper. */
static size_t answer_supplement(struct loaded_binary *loaded, const struct query *query, void *reply) {
    (void)query;
    struct elf_file file;
    elf_file_open(&file, &loaded->binary);
    struct supplement_link link = supplement_link_of(&file);
    memcpy(reply, link.id, link.id_size);
    elf_file_close(&file);
    return link.id_size;
}

struct binary *debuginfod_fetch(struct debuginfod *debuginfod, const char *module, const char *build_id) {
    /* The id comes from a recording, and becomes part of a URL and of a path. */
    size_t digits = strspn(build_id, "0123456789abcdef");
    if (debuginfod->is_unreachable || !digits || build_id[digits] || digits > (size_t)2 * BUILD_ID_MAX)
        return NULL;
    char *path = download(debuginfod, module, build_id);
    if (!path)
        return NULL;
    struct binary *binary = binary_open(path, path, NULL, 0);
    free(path);
    if (strcmp(binary_build_id(binary).text, build_id) != 0) {
        say("debuginfod gave a file that is not the debug file of %s", module);
        binary_close(binary);
        return NULL;
    }
    /* A distribution's debug files mostly need a supplementary file, which debug_file.c looks for in the cache. */
    uint8_t id[BUILD_ID_MAX];
    struct query query = {answer_supplement, QUERY_NAMES, .timeout_ms = QUERY_TIMEOUT_MS};
    size_t size = binary_query(binary, query, id, sizeof id);
    if (size)
        free(download(debuginfod, module, build_id_text(id, size).text));
    return binary;
}
