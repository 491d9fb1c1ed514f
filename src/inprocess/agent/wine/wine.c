/* Recognises Wine, and hands each read and write to the part that knows its meaning. */
#include "inprocess/agent/wine/wine.h"

#include <string.h>
#include <unistd.h>

#include "inprocess/agent/hooking/patch.h"
#include "inprocess/agent/wine/client.h"
#include "inprocess/agent/wine/esync.h"
#include "inprocess/agent/wine/images.h"
#include "inprocess/agent/wine/names.h"
#include "inprocess/agent/wine/server.h"

static const struct jd_hook SERVER_IMPORTS[] = {
    {"mmap64", .replacement = (void *)jd_wine_map},
#ifdef __LP64__
    {"mmap", .replacement = (void *)jd_wine_map},
#endif
    {0},
};

void jd_wine_detect(const struct jd_dynamic *library, uintptr_t start, uintptr_t end) {
    /* The server exports nothing. Debian calls it wineserver64. */
    bool is_server = !library->module->dlpi_name[0] && !strncmp(jd_process.segment->header.name, "wineserver", 10);
    if (jd_wine.size || (!is_server && !jd_dynamic_function(library, "__wine_main")))
        return;
    jd_patch_imports(library->module, library, is_server ? SERVER_IMPORTS : JD_NTDLL_IMPORTS);
    jd_wine.is_server = is_server;
    STORE(jd_wine.start, start);
    RELEASE(jd_wine.size, end - start);
}

bool jd_wine_read(int fd, void *data, size_t size, ssize_t *result) {
    if (!jd_self())
        return false;
    if (jd_esync_read(fd, data, size, result))
        return true;
    return jd_wine.is_server ? jd_wineserver_read(fd, data, size, result) : jd_wine_client_read(fd, data, size, result);
}

/* Returns whether the write is a message between the server and a client, which never blocks for long. */
static bool note_message(int fd, const struct iovec *parts, int count) {
    return jd_wine.is_server ? jd_wineserver_sending(fd, parts[0].iov_len) : jd_wine_client_sending(fd, parts, count);
}

bool jd_wine_write(int fd, const void *data, size_t size, ssize_t *result) {
    if (!jd_self())
        return false;
    if (!note_message(fd, &(struct iovec){(void *)data, size}, 1) && !jd_wine_naming_thread(fd, data, size) &&
        !jd_esync_writing(fd, size))
        return false;
    *result = NEXT(write)(fd, data, size);
    return true;
}

bool jd_wine_writev(int fd, const struct iovec *parts, int count, ssize_t *result) {
    if (!jd_self() || count < 1 || !note_message(fd, parts, count))
        return false;
    *result = NEXT(writev)(fd, parts, count);
    if (*result < 0 && !jd_wine.is_server)
        jd_wine_client_withdraw();
    return true;
}
