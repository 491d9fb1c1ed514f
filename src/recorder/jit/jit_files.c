#include "recorder/jit/jit_files.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "recorder/launch/clock.h"
#include "recorder/launch/proc.h"
#include "recorder/symbols/jit/perf_map.h"

enum { MOST_DESCRIPTORS = 1024, MOST_WINDOWS_AT_ONCE = 256 };

static const int64_t FIRST_SEARCH_PAUSE_NS = 50 * MILLISECOND, LONGEST_SEARCH_PAUSE_NS = SECOND;

/* A change is dated by the file's last write, if the read before was at most so long before that. */
static const int64_t MOST_DOUBT_NS = 20 * MILLISECOND;

/* One read of a file. What it finds was written between the two times. */
struct reading {
    struct jit_files *files;
    int64_t earliest_ns, latest_ns;
};

/* The first name of an address also holds for the time before, since a writer may buffer. While it is in doubt which of
 * two names held, the code has none. */
static void add_undated(const struct reading *reading, struct jit_change change) {
    struct jit_table *table = &reading->files->table;
    bool is_addition = change.kind == JD_JIT_ADDED;
    const struct jit_range *old = jit_table_find(table, change.start, TIME_MAX);
    if (!old && is_addition)
        old = jit_table_find(table, change.start + change.size - 1, TIME_MAX);
    if (old && is_addition && old->start == change.start && old->size == change.size &&
        !strcmp(jit_range_name(old), change.name))
        return;
    change.time_ns = old || !is_addition ? reading->latest_ns : 0;
    if (old && reading->latest_ns - reading->earliest_ns > MOST_DOUBT_NS)
        jit_table_change(table,
                         &(struct jit_change){JD_JIT_REMOVED, reading->earliest_ns, change.start, .size = change.size});
    jit_table_change(table, &change);
}

/* A time in the future is by some other clock. */
static void take_change(void *context, const struct jit_change *change) {
    const struct reading *reading = context;
    if (change->time_ns && change->time_ns <= reading->latest_ns + SECOND)
        jit_table_change(&reading->files->table, change);
    else
        add_undated(reading, *change);
}

/* These return how far on the next read must begin. */
typedef uint64_t window_parser(struct reading *reading, char *bytes, size_t size);

static uint64_t parse_dump(struct reading *reading, char *bytes, size_t size) {
    return jitdump_read(&reading->files->dump_state, (const uint8_t *)bytes, size, take_change, reading);
}

static uint64_t parse_map(struct reading *reading, char *bytes, size_t size) {
    char *line = bytes;
    for (char *end; (end = memchr(line, '\n', (size_t)(bytes + size - line))); line = end + 1) {
        *end = '\0';
        line[strcspn(line, "\r")] = '\0';
        struct jit_change change = {.kind = JD_JIT_ADDED};
        change.name = perf_map_parse_line(line, &change.start, &change.size);
        if (change.name && change.name[0])
            add_undated(reading, change);
    }
    return line == bytes && size == JITDUMP_WINDOW_BYTES ? size : (uint64_t)(line - bytes);
}

static int64_t age_ns(const struct timespec *time) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t seconds = now.tv_sec - clamp_ns(time->tv_sec, 0, now.tv_sec);
    return seconds * SECOND + now.tv_nsec - time->tv_nsec;
}

static void read_file(struct jit_files *files, struct followed_file *file, window_parser *parse) {
    int64_t now_ns = monotonic_ns();
    struct stat status;
    if (!file->is_open || fstat(file->fd, &status))
        return;
    uint64_t size = (uint64_t)status.st_size;
    if (file == &files->map && size < file->offset) /* it is being written anew */
        file->offset = 0;
    struct reading reading = {files, file->read_ns, clamp_ns(now_ns - age_ns(&status.st_mtim), file->read_ns, now_ns)};
    file->read_ns = now_ns;
    if (file->offset >= size)
        return;
    char *window = reallocate(NULL, 1, JITDUMP_WINDOW_BYTES);
    for (int count = 0; count < MOST_WINDOWS_AT_ONCE && file->offset < size; count++) {
        size_t wanted =
            size - file->offset < JITDUMP_WINDOW_BYTES ? (size_t)(size - file->offset) : JITDUMP_WINDOW_BYTES;
        ssize_t got = pread(file->fd, window, wanted, (off_t)file->offset);
        uint64_t used = got > 0 ? parse(&reading, window, (size_t)got) : 0;
        if (!used)
            break;
        file->offset += used;
    }
    free(window);
}

void jit_files_read(struct jit_files *files) {
    /* Jitdump comes first, as it has the times. A line of the map that says the same again is left out. */
    if (!files->dump_state.is_damaged)
        read_file(files, &files->dump, parse_dump);
    read_file(files, &files->map, parse_map);
}

struct search {
    char process[32]; /* its folder in /proc */
    uid_t owner;
};

static void try_path(struct followed_file *file, const struct search *search, const char *root, const char *folder,
                     const char *name) {
    if (file->is_open)
        return;
    char *path = format_string("%s%s%s%s", root ? search->process : "", root ? root : "", folder, name);
    struct stat status;
    file->fd = open_trusted_file(path, search->owner, &status);
    file->is_open = file->fd >= 0;
    free(path);
}

/* A jitdump file may be in any folder, but its writer keeps it open. */
static void try_descriptors(struct followed_file *file, const struct search *search, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/fd", search->process);
    DIR *folder = file->is_open ? NULL : opendir(path);
    if (!folder)
        return;
    const struct dirent *entry;
    for (int count = 0; count < MOST_DESCRIPTORS && !file->is_open && (entry = readdir(folder)); count++) {
        ssize_t length = readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1);
        path[length > 0 ? length : 0] = '\0';
        if (!strcmp(base_name(path), name))
            try_path(file, search, "/root", path, "");
    }
    closedir(folder);
}

/* The paths under /proc go away with the process, so the recorder's own /tmp and working folder are tried too. */
void jit_files_search(struct jit_files *files, uint32_t pid) {
    int64_t now_ns = monotonic_ns();
    if (files->dump.is_open || now_ns < files->next_search_ns)
        return;
    files->search_pause_ns = clamp_ns(files->search_pause_ns * 3 / 2, FIRST_SEARCH_PAUSE_NS, LONGEST_SEARCH_PAUSE_NS);
    files->next_search_ns = now_ns + files->search_pause_ns;

    struct search search;
    struct stat status;
    snprintf(search.process, sizeof search.process, "/proc/%u", pid);
    search.owner = stat(search.process, &status) ? 0 : status.st_uid;
    uint32_t inner_pid = proc_inner_id(pid, pid);
    inner_pid = inner_pid ? inner_pid : pid;
    char name[32];
    snprintf(name, sizeof name, "perf-%u.map", inner_pid);
    try_path(&files->map, &search, "/root", "/tmp/", name);
    if (inner_pid == pid)
        try_path(&files->map, &search, NULL, "/tmp/", name);
    snprintf(name, sizeof name, "jit-%u.dump", inner_pid);
    try_descriptors(&files->dump, &search, name);
    try_path(&files->dump, &search, "/cwd", "/", name);
    if (inner_pid == pid) {
        try_path(&files->dump, &search, NULL, "", name);
        try_path(&files->dump, &search, NULL, "/tmp/", name);
    }
    jit_files_read(files);
}

void jit_files_free(struct jit_files *files) {
    if (files->map.is_open)
        close(files->map.fd);
    if (files->dump.is_open)
        close(files->dump.fd);
    jitdump_free(&files->dump_state);
    jit_table_free(&files->table);
}
