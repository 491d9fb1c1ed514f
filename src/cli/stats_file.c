#include "cli/stats_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/utf8.h"

static int64_t read_clock_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static bool read_pi_model(char *model, size_t size) {
    FILE *file = fopen("/proc/device-tree/model", "re");
    if (!file)
        return false;
    model[fread(model, 1, size - 1, file)] = '\0';
    fclose(file);
    model[strcspn(model, "\n")] = '\0';
    utf8_repair(model);
    return model[0];
}

/* Whether it is a name such as /dev/stdout, which leads to a regular file when output is redirected. */
static bool is_directly_in_dev(const char *path) {
    const char *slash = strrchr(path, '/');
    char *folder = format_string("%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    struct stat found, devices;
    bool same = !stat(folder, &found) && !stat("/dev", &devices) && found.st_dev == devices.st_dev &&
                found.st_ino == devices.st_ino;
    free(folder);
    return same;
}

/* Returns 0 or an errno. */
static int write_and_close(int fd, const char *text) {
    int cause = fchmod(fd, 0644) && errno != EPERM ? errno : 0; /* FAT has no modes to set */
    if (!cause && dprintf(fd, "%s\n", text) < 0)
        cause = errno;
    return close(fd) && !cause ? errno : cause;
}

/* The new file is made under a fresh name, and a rename replaces a symlink itself, so neither step follows one. */
static bool replace_file(const char *path, const char *text, struct error *error) {
    char *fresh = format_string("%s.XXXXXX", path);
    int fd = mkostemp(fresh, O_CLOEXEC);
    int cause = fd < 0 ? errno : write_and_close(fd, text);
    if (!cause && rename(fresh, path))
        cause = errno;
    if (cause && fd >= 0)
        unlink(fresh);
    free(fresh);
    return !cause || fail(error, "cannot write the stats file %s: %s", path, strerror(cause));
}

static bool write_stats(struct stats_file *stats, const struct report *report, struct error *error) {
    stats->written_ns = read_clock_ns(CLOCK_MONOTONIC);
    stats->heading.updated = to_seconds(read_clock_ns(CLOCK_REALTIME));
    json_t *value = stats_json(report, &stats->heading);
    char *text = json_dumps(value, JSON_REAL_PRECISION(15));
    bool written = replace_file(stats->path, text, error);
    free(text);
    json_decref(value);
    return written;
}

bool stats_file_start(struct stats_file *stats, int64_t long_pause_ns, struct error *error) {
    if (!stats->path && (stats->wanted || stats->every_ns))
        stats->path = USUAL_STATS_PATH;
    if (!stats->path)
        return true;
    struct stat file;
    if ((!lstat(stats->path, &file) && !S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode)) ||
        is_directly_in_dev(stats->path))
        return fail(error, "%s is no ordinary file, so the stats file cannot take its place", stats->path);
    stats->heading = (struct stats_heading){
        (uint32_t)getpid(), to_seconds(read_clock_ns(CLOCK_REALTIME)),
        .every_ns = stats->every_ns ? stats->every_ns : USUAL_STATS_EVERY_NS,
        .pi_model = read_pi_model(stats->pi_model, sizeof stats->pi_model) ? stats->pi_model : NULL};
    return write_stats(stats, &(struct report){.run.long_pause_ns = long_pause_ns}, error);
}

void stats_file_update(struct stats_file *stats, struct analysis *analysis, bool last) {
    if (!stats->path || (!last && read_clock_ns(CLOCK_MONOTONIC) - stats->written_ns < stats->heading.every_ns))
        return;
    struct error error;
    stats->heading.ended = last;
    bool written = write_stats(stats, analysis_so_far(analysis), &error);
    if (!written && !stats->failing)
        say("%s", error.text);
    stats->failing = !written;
}
