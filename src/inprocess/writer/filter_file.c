#include "inprocess/writer/filter_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "inprocess/writer/restrictions.h"
#include "inprocess/writer/system.h"
#include "wire/session.h"

static size_t table_size(void) {
    return offsetof(struct jd_filter_table, instructions) +
           LOAD(jd_filter_table.instruction_count) * sizeof *jd_filter_table.instructions;
}

/* FNV-1a. */
static void make_key(size_t size, char key[JD_FILTER_KEY_BYTES]) {
    uint64_t hash = UINT64_C(14695981039346656037);
    for (size_t at = 0; at < size; at++)
        hash = (hash ^ ((const unsigned char *)&jd_filter_table)[at]) * UINT64_C(1099511628211);
    key[0] = '\0';
    jd_append_number(key, JD_FILTER_KEY_BYTES, hash);
}

static long open_table(const char *folder, const char *key, int flags) {
    char path[JD_PATH_BYTES] = "";
    jd_append_text(path, sizeof path, folder);
    jd_append_text(path, sizeof path, "/" JD_FILTERS_PREFIX);
    jd_append_text(path, sizeof path, key);
    return SYSTEM_CALL(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0644);
}

/* Processes with the same filters write the same bytes, so none waits for another, and the key holds even if this
 * process may not write. A reader checks the hash. */
void jd_filters_save(const char *folder, char key[JD_FILTER_KEY_BYTES]) {
    uint32_t filter_count = LOAD(jd_filter_table.filter_count);
    size_t size = table_size();
    key[0] = '\0';
    if (!filter_count || filter_count > JD_MAX_FILTERS || size > sizeof jd_filter_table)
        return;
    make_key(size, key);
    struct rlimit64 limit = {RLIM64_INFINITY, RLIM64_INFINITY};
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    long fd = size <= limit.rlim_cur ? open_table(folder, key, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK) : -1;
    if (fd < 0)
        return;
    SYSTEM_CALL(SYS_fchmod, fd, 0644); /* for a child of root that becomes another user */
    SYSTEM_CALL(SYS_write, fd, &jd_filter_table, size);
    SYSTEM_CALL(SYS_close, fd);
}

int jd_filters_load(const char *folder, const char *key) {
    long size = jd_read_and_close(open_table(folder, key, O_RDONLY), &jd_filter_table, sizeof jd_filter_table);
    char true_key[JD_FILTER_KEY_BYTES] = "";
    if (size > 0)
        make_key((size_t)size, true_key);
    int installations = !strcmp(key, true_key) && (size_t)size == table_size() ? jd_filters_adopt() : -1;
    if (installations < 0)
        memset(&jd_filter_table, 0, offsetof(struct jd_filter_table, instructions));
    return installations;
}
