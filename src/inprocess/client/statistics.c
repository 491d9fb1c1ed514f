/* Defining, resetting and removing statistics, and counting where the inline path cannot. */
#include <errno.h>

#include "inprocess/client/link.h"

__thread uint64_t *jd_thread_cells_ __attribute__((tls_model("initial-exec")));

static bool is_name(const char *name) {
    return name && jd_is_stat_key(name) && !strchr(name, '.');
}

static bool is_built_in(const char *key) {
    return !strcmp(key, "wall") || !strcmp(key, "cpu") || !strcmp(key, "peak_rss");
}

static int define(struct jd_stat *stat, enum jd_stat_kind kind, const char *set, const char *name,
                  const char *description, const char *file, uint32_t line) {
    char key[JD_STAT_KEY_BYTES + 1] = ""; /* with room to be too long */
    int handle = -EINVAL;
    if (kind >= JD_STAT_COUNTER && kind <= JD_STAT_HISTOGRAM && is_name(name) && (!set || is_name(set))) {
        jd_append_text(key, sizeof key, set ? set : "");
        jd_append_text(key, sizeof key, set ? "." : "");
        jd_append_text(key, sizeof key, name);
    }
    if (jd_is_stat_key(key))
        handle = is_built_in(key) ? -EEXIST : jd_core()->statistics->open(kind, key, description, file, line);
    STORE(stat->number_, handle > 0 ? (uint32_t)handle : 0);
    STORE(stat->sum_, handle > 0 && jd_stat_is_sum(kind) ? (uint32_t)handle % JD_STAT_CELLS : 0);
    return handle > 0 ? 0 : handle;
}

int jd_stat_define(struct jd_stat *stat, enum jd_stat_kind kind, const char *set, const char *name,
                   const char *description) {
    return stat ? define(stat, kind, set, name, description, NULL, 0) : -EINVAL;
}

/* A declaration has no caller to return an error to. */
void jd_stat_declare_(struct jd_stat *stat, enum jd_stat_kind kind, const char *name, const char *description,
                      const char *file, uint32_t line) {
    int saved = errno;
    int result = define(stat, kind, NULL, name, description, file, line);
    if (result)
        fprintf(stderr, "judder: %s:%u: the statistic %s is not counted: %s\n", file, line, name,
                result == -EEXIST   ? "its name is taken"
                : result == -EINVAL ? "its name is too long, or not ASCII"
                                    : "there is no room for it");
    errno = saved;
}

void jd_stat_record(const struct jd_stat *stat, uint64_t value) {
    jd_core()->statistics->record(LOAD(stat->number_), value, &jd_thread_cells_);
}

void jd_stat_set(const struct jd_stat *stat, int64_t level) {
    jd_core()->statistics->set(LOAD(stat->number_), level);
}

void jd_stat_set_callback(const struct jd_stat *stat, int64_t (*function)(void *context), void *context) {
    jd_core()->statistics->set_callback(LOAD(stat->number_), function, context);
}

static int change_set(void (*change)(const char *set), const char *set) {
    if (set && !is_name(set))
        return -EINVAL;
    int saved = errno;
    change(set);
    errno = saved;
    return 0;
}

int jd_stats_reset(const char *set) {
    return change_set(jd_core()->statistics->reset, set);
}

int jd_stats_remove(const char *set) {
    return set ? change_set(jd_core()->statistics->remove, set) : -EINVAL;
}

uint64_t jd_stat_clock_(void) {
    return jd_monotonic_ns();
}
