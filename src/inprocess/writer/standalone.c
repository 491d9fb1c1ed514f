#include "inprocess/writer/standalone.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>

#include "inprocess/writer/process.h"
#include "wire/clock.h"

bool jd_standalone_settings(struct jd_settings *settings) {
    const char *attachable = secure_getenv("JUDDER_ATTACH");
    if (attachable && !strcmp(attachable, "0"))
        return false;
    char listed[256];
    jd_read_text(JD_CLOCK_LIST_PATH, listed, sizeof listed);
    memset(settings, 0, sizeof *settings);
    settings->clock = jd_cycles_are_steady(listed, secure_getenv("JUDDER_CLOCK")) && jd_cycles_() ? JD_CLOCK_CYCLES
                                                                                                  : JD_CLOCK_MONOTONIC;
    settings->ticks_per_ms = 1000000; /* with no agent, it only sets how often usage may be read */
    return true;
}

/* An empty file may be one that is just being made, and is not yet locked. */
static void remove_if_unused(long folder, const char *name) {
    long fd = SYSTEM_CALL(SYS_openat, folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return;
    if (SYSTEM_CALL(SYS_read, fd, &(char){0}, 1) == 1 && !SYSTEM_CALL(SYS_flock, fd, LOCK_EX | LOCK_NB))
        SYSTEM_CALL(SYS_unlinkat, folder, name, 0);
    SYSTEM_CALL(SYS_close, fd);
}

void jd_standalone_sweep(void) {
    enum { MOST_READS = 64 };
    long folder = SYSTEM_CALL(SYS_openat, AT_FDCWD, JD_SHARED_MEMORY, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    _Alignas(struct dirent64) char entries[1024];
    long size;
    for (int reads = 0; reads < MOST_READS && (size = SYSTEM_CALL(SYS_getdents64, folder, entries, sizeof entries)) > 0;
         reads++) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (!strncmp(entry->d_name, JD_STANDALONE_PREFIX, strlen(JD_STANDALONE_PREFIX)))
                remove_if_unused(folder, entry->d_name);
            at += entry->d_reclen;
        }
    }
    SYSTEM_CALL(SYS_close, folder);
}
