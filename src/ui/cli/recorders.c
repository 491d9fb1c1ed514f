#include "ui/cli/recorders.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/same_file.h"
#include "formats/recording/format.h"
#include "recorder/launch/proc.h"
#include "recorder/launch/runtime_control.h"
#include "recorder/launch/tasks.h"
#include "wire/session.h"

/* A descriptor's link has the permissions that it was opened with. Other commands of judder only read. */
static bool writes_recording(int folder, const char *name) {
    struct stat link, file;
    if (fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) || !(link.st_mode & S_IWUSR) ||
        fstatat(folder, name, &file, 0) || !S_ISREG(file.st_mode) || !file.st_nlink)
        return false;
    char magic[MAGIC_BYTES];
    int fd = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_recording = read(fd, magic, sizeof magic) == sizeof magic && !memcmp(magic, FILE_MAGIC, sizeof magic);
    close(fd);
    return is_recording;
}

static bool find_output(struct running_recorder *recorder) {
    char text[64];
    if (!proc_read(text, sizeof text, "/proc/%d/comm", recorder->pid) || strcmp(text, "judder\n") != 0)
        return false;
    snprintf(text, sizeof text, "/proc/%d/fd", recorder->pid);
    DIR *folder = opendir(text);
    if (!folder)
        return false;
    ssize_t length = 0;
    for (struct dirent *entry; length <= 0 && (entry = readdir(folder));)
        if (writes_recording(dirfd(folder), entry->d_name))
            length = readlinkat(dirfd(folder), entry->d_name, recorder->path, sizeof recorder->path - 1);
    closedir(folder);
    recorder->path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

recorder_array find_recorders(void) {
    recorder_array found = {0};
    id_array pids = {0};
    list_ids(&pids, SIZE_MAX, "/proc");
    ARRAY_EACH (pid, pids) {
        struct running_recorder recorder = {.pid = (pid_t)*pid};
        if (find_output(&recorder))
            ARRAY_PUSH(found, recorder);
    }
    ARRAY_FREE(pids);
    return found;
}

/* Files are compared, not paths, since judder attach maps the segment through a hard link. */
bool recorder_records(const struct running_recorder *recorder, pid_t pid) {
    char segment[PATH_MAX];
    char line[PATH_MAX];
    struct stat file;
    if (!runtime_control_find_segment(pid, segment, &(struct error){""}))
        return false;
    bool has_file = !stat(segment, &file);
    snprintf(line, sizeof line, "/proc/%d/maps", recorder->pid);
    FILE *maps = fopen(line, "re");
    bool maps_it = false;
    while (maps && !maps_it && fgets(line, sizeof line, maps)) {
        char *path = strstr(line, JD_SHARED_MEMORY "/");
        if (!path)
            continue;
        path[strcspn(path, " \n")] = '\0';
        maps_it = !strcmp(path, segment) || (has_file && is_file_at(&file, path));
    }
    if (maps)
        fclose(maps);
    return maps_it;
}
