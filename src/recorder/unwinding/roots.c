#include "recorder/unwinding/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"

enum { MAX_ROOTS = 64 };

static void close_handles(struct root_handles handles) {
    close(handles.folder_fd);
    close(handles.namespace_fd);
}

struct root *roots_enter(struct roots *roots, struct root_handles handles) {
    struct stat folder = {0};
    struct stat mounts = {0};
    fstat(handles.folder_fd, &folder);
    fstat(handles.namespace_fd, &mounts);
    ARRAY_EACH (known, roots->all) {
        if ((*known)->device == folder.st_dev && (*known)->inode == folder.st_ino &&
            (*known)->mounts_inode == mounts.st_ino) {
            close_handles(handles);
            (*known)->users++;
            return *known;
        }
    }
    if (roots->all.count == MAX_ROOTS)
        roots_close_unused(roots, TIME_MAX);
    if (roots->all.count == MAX_ROOTS) {
        close_handles(handles);
        return NULL;
    }
    struct root *root = allocate(sizeof *root);
    *root = (struct root){handles, folder.st_dev, folder.st_ino, mounts.st_ino, .users = 1};
    snprintf(root->prefix, sizeof root->prefix, "/proc/%d/fd/%d", getpid(), handles.folder_fd);
    ARRAY_PUSH(roots->all, root);
    return root;
}

void root_leave(struct root *root, int64_t now_ns) {
    if (root && !--root->users)
        root->left_ns = now_ns;
}

static void close_root(struct roots *roots, size_t index) {
    close_handles(roots->all.items[index]->handles);
    free(roots->all.items[index]);
    ARRAY_REMOVE(roots->all, index, 1);
}

void roots_close_unused(struct roots *roots, int64_t since_ns) {
    for (size_t index = roots->all.count; index--;)
        if (!roots->all.items[index]->users && roots->all.items[index]->left_ns <= since_ns)
            close_root(roots, index);
}

void roots_free(struct roots *roots) {
    while (roots->all.count)
        close_root(roots, roots->all.count - 1);
    ARRAY_FREE(roots->all);
}

/* The path of an open file, from the top of its own mount namespace. "" if that is not known. */
static void path_of(int fd, char path[PATH_MAX]) {
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
}

/* A link with an absolute target would lead out of the root, so the kernel resolves the links first. Before Linux 5.6
 * it cannot, and such a file is found only if the recorder has the same. */
void root_locate(const struct root *root, const char *path, char location[PATH_MAX]) {
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    int fd = -1;
    errno = EAGAIN; /* which a mount or a rename anywhere can cause */
    for (int tries = 0; fd < 0 && errno == EAGAIN && tries < 16; tries++)
        fd = (int)syscall(SYS_openat2, root->handles.folder_fd, path, &how, sizeof how);
    char top[PATH_MAX], resolved[PATH_MAX];
    if (fd >= 0) {
        path_of(root->handles.folder_fd, top);
        path_of(fd, resolved);
        close(fd);
        size_t length = strcmp(top, "/") != 0 ? strlen(top) : 0; /* not 0 after a chroot */
        if (!strncmp(resolved, top, length) && resolved[length] == '/')
            path = resolved + length;
    }
    snprintf(location, PATH_MAX, "%s%.*s", root->prefix, (int)(PATH_MAX - sizeof root->prefix), path);
}
