/* bubblewrap mounts in the order of its options, creates each mount point, and gives up if it cannot. So the last mount
 * that covers judder's mount point decides:
 *
 *     a new tmpfs, as the root is at first    the point can be created, until --remount-ro
 *     a folder that has the point already     nothing needs creating
 *     a writable folder on /dev/shm itself    the point can be created, in what is scratch space anyway
 *     anything else                           creating the point would fail, or would change the user's files
 */
#include "inprocess/agent/sandbox/mount_plan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "inprocess/writer/system.h"
#include "wire/session.h"

enum effect { NONE, NEW_TMPFS, BIND, BIND_READ_ONLY, OTHER_MOUNT, REMOUNT_READ_ONLY, MORE_OPTIONS };

/* A mount's destination is its last operand. */
static const struct option_group {
    int operand_count;
    enum effect effect;
    const char *names; /* each between spaces */
} GROUPS[] = {
    {0, NONE,
     " level-prefix unshare-all share-net unshare-user unshare-user-try unshare-ipc unshare-pid unshare-net unshare-uts"
     " unshare-cgroup unshare-cgroup-try disable-userns assert-userns-disabled clearenv new-session die-with-parent"
     " as-pid-1 not-a-security-boundary "},
    {1, NONE,
     " argv0 userns userns2 pidns uid gid hostname chdir unsetenv lock-file sync-fd overlay-src exec-label file-label "
     "dir"
     " seccomp add-seccomp-fd block-fd userns-block-fd info-fd json-status-fd cap-add cap-drop perms size "},
    {2, NONE, " setenv chmod "},
    {1, NEW_TMPFS, " tmpfs dev "},
    {2, BIND, " bind bind-try bind-fd dev-bind dev-bind-try "},
    {2, BIND_READ_ONLY, " ro-bind ro-bind-try ro-bind-fd "},
    {1, OTHER_MOUNT, " proc mqueue ro-overlay "},
    {1, NEW_TMPFS, " tmp-overlay "},
    {2, OTHER_MOUNT, " file bind-data ro-bind-data symlink "},
    {3, OTHER_MOUNT, " overlay "},
    {1, REMOUNT_READ_ONLY, " remount-ro "},
    {1, MORE_OPTIONS, " args "},
};

/* bubblewrap itself takes no more words than this from a file. */
enum { MAX_FILE_WORDS = 9000, MAX_FILE_BYTES = 4 << 20 };

struct options_file {
    char *words[MAX_FILE_WORDS + 1];
    char text[MAX_FILE_BYTES + 1];
};

struct planner {
    const char *mount_point;
    enum { CAN_CREATE, EXISTS, CANNOT_CREATE } state;
    const char *below_cover; /* the part of mount_point below the mount that covers it */
    int cover_position;      /* the argument that made that mount, or that named the file which did */
    int remount_position;    /* the same for making that mount read-only, or 0 */
    bool is_mounted, is_unreadable;
};

static const struct option_group *group_of(const char *option) {
    char name[32] = " ";
    jd_append_text(name, sizeof name, option + (option[1] ? 2 : 1));
    jd_append_text(name, sizeof name, " ");
    for (size_t index = 0; option[1] == '-' && index < sizeof GROUPS / sizeof *GROUPS; index++)
        if (strstr(GROUPS[index].names, name))
            return &GROUPS[index];
    return NULL;
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* The rest of `path`, if that is `folder` or lies below it. */
static const char *path_below(const char *path, const char *folder) {
    for (size_t length; *(folder += strspn(folder, "/")); folder += length) {
        length = strcspn(folder, "/");
        if (length == 1 && folder[0] == '.')
            continue;
        if (!*path || strncmp(path + 1, folder, length) != 0 || (path[1 + length] && path[1 + length] != '/'))
            return NULL;
        path += 1 + length;
    }
    return path;
}

static bool source_allows(char *const *option, const char *below, int access) {
    char path[PATH_MAX] = "";
    jd_append_text(path, sizeof path, ends_with(option[0], "-fd") ? "/proc/self/fd/" : "");
    jd_append_text(path, sizeof path, option[1]);
    jd_append_text(path, sizeof path, below);
    return !SYSTEM_CALL(SYS_faccessat, AT_FDCWD, path, access);
}

static void take_mount(struct planner *planner, const struct option_group *group, char *const *option, int position) {
    const char *below = path_below(planner->mount_point, option[group->operand_count]);
    if (!below || (ends_with(option[0], "-try") && !source_allows(option, "", F_OK)))
        return;
    if (group->effect == REMOUNT_READ_ONLY) {
        if (below == planner->below_cover && planner->state == CAN_CREATE && !planner->remount_position)
            planner->remount_position = position;
        return;
    }
    bool is_bind = group->effect == BIND || group->effect == BIND_READ_ONLY;
    bool is_scratch = group->effect == BIND && below == planner->mount_point + strlen(JD_SHARED_MEMORY) &&
                      source_allows(option, "", W_OK);
    planner->state = is_bind && source_allows(option, below, F_OK) ? EXISTS
                     : group->effect == NEW_TMPFS || is_scratch    ? CAN_CREATE
                                                                   : CANNOT_CREATE;
    planner->below_cover = below;
    planner->cover_position = position;
    planner->remount_position = 0;
}

/* Leaves the file as it was for bubblewrap, which cannot be done with a pipe. */
static bool read_options_file(const char *number, struct options_file *file) {
    int fd = 0;
    for (; *number >= '0' && *number <= '9' && fd < INT_MAX / 16; number++)
        fd = fd * 10 + (*number - '0');
    long start = *number ? -1 : SYSTEM_CALL(SYS_lseek, fd, 0, SEEK_CUR);
    if (start < 0)
        return false;
    long size = SYSTEM_CALL(SYS_read, fd, file->text, MAX_FILE_BYTES);
    SYSTEM_CALL(SYS_lseek, fd, start, SEEK_SET);
    long at = 0;
    for (size_t count = 0; at < size && count < MAX_FILE_WORDS; at += (long)strlen(file->text + at) + 1)
        file->words[count++] = file->text + at;
    return size >= 0 && size < MAX_FILE_BYTES && at >= size;
}

static int take_options(struct planner *planner, char *const *words, int first, int file_position);

static void take_options_file(struct planner *planner, const char *number, int position) {
    struct options_file *file = jd_map_anonymous(sizeof *file);
    if (!file || !read_options_file(number, file) || take_options(planner, file->words, 0, position) < 0)
        planner->is_unreadable = true;
    if (file)
        jd_unmap(file, sizeof *file);
}

/* Returns the index of the first word that is no option, or -1 at an option that is unknown or lacks an operand.
 * `file_position` is 0 for the arguments themselves. */
static int take_options(struct planner *planner, char *const *words, int first, int file_position) {
    int at = first;
    while (words[at] && words[at][0] == '-' && strcmp(words[at], "--") != 0) {
        const struct option_group *group = group_of(words[at]);
        if (!group || (group->effect == MORE_OPTIONS && file_position))
            return -1;
        for (int operand = 1; operand <= group->operand_count; operand++)
            if (!words[at + operand])
                return -1;
        planner->is_mounted |= !strcmp(words[at + group->operand_count], planner->mount_point);
        if (group->effect == MORE_OPTIONS)
            take_options_file(planner, words[at + 1], at);
        else if (group->effect != NONE)
            take_mount(planner, group, words + at, file_position ? file_position : at);
        at += 1 + group->operand_count;
    }
    return at;
}

static bool only_asks(char *const *arguments) {
    return !arguments[1] || !strcmp(arguments[1], "--help") || !strcmp(arguments[1], "--version");
}

struct jd_mount_plan jd_plan_mounts(char *const *arguments, const char *mount_point) {
    if (only_asks(arguments))
        return (struct jd_mount_plan){JD_PLAN_NOTHING, 0, NULL};
    struct planner planner = {mount_point, CAN_CREATE, .below_cover = mount_point};
    int end = take_options(&planner, arguments, 1, 0);
    if (end < 0)
        return (struct jd_mount_plan){JD_PLAN_IMPOSSIBLE, 0, NULL};
    const char *command = arguments[end] && !strcmp(arguments[end], "--") ? arguments[end + 1] : arguments[end];
    if (!command || planner.is_mounted)
        return (struct jd_mount_plan){JD_PLAN_NOTHING, 0, command};
    /* Nothing can be put between two options of one file. Where /dev/shm is a link, it may lead nowhere inside. */
    bool is_possible =
        !planner.is_unreadable && planner.state != CANNOT_CREATE &&
        (!planner.remount_position || planner.remount_position != planner.cover_position) &&
        (planner.state != EXISTS || SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, JD_SHARED_MEMORY, &(char){0}, 1) < 0);
    return (struct jd_mount_plan){is_possible ? JD_PLAN_ADD : JD_PLAN_IMPOSSIBLE,
                                  planner.remount_position ? planner.remount_position : end, command};
}
