#include "recorder/launch/mailbox.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAILBOX_NAME "judder-marks"

enum { SLOTS = 16 };

/* Its layout is the same on every processor. */
struct mailbox_page {
    uint32_t sent, taken; /* mark number N is in slot N modulo SLOTS */
    struct sent_mark slots[SLOTS];
};

_Static_assert(sizeof(struct mailbox_page) <= 4096, "it should take one page");

static struct mailbox_page *map_page(int fd) {
    void *page = mmap(NULL, sizeof(struct mailbox_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? NULL : page;
}

bool mailbox_open(struct mailbox *mailbox) {
    int fd = memfd_create(MAILBOX_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return false;
    bool is_ready = !posix_fallocate(fd, 0, sizeof *mailbox->page) && !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
    *mailbox = (struct mailbox){fd, is_ready ? map_page(fd) : NULL, 0};
    if (!mailbox->page)
        close(fd);
    return mailbox->page;
}

void mailbox_close(struct mailbox *mailbox) {
    munmap(mailbox->page, sizeof *mailbox->page);
    close(mailbox->fd);
}

bool mailbox_take(struct mailbox *mailbox, struct sent_mark *mark) {
    uint32_t waiting = __atomic_load_n(&mailbox->page->sent, __ATOMIC_ACQUIRE) - mailbox->taken;
    if (!waiting || waiting > SLOTS)
        return false;
    *mark = mailbox->page->slots[mailbox->taken++ % SLOTS];
    mark->note[sizeof mark->note - 1] = '\0';
    __atomic_store_n(&mailbox->page->taken, mailbox->taken, __ATOMIC_RELEASE);
    return true;
}

/* Returns -1 if the process has none, or it cannot be opened. */
static int open_mailbox_of(pid_t recorder) {
    static const char WANTED[] = "/memfd:" MAILBOX_NAME " (deleted)";
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/fd", recorder);
    DIR *folder = opendir(text);
    int fd = -1;
    for (struct dirent *entry; folder && fd < 0 && (entry = readdir(folder));)
        if (readlinkat(dirfd(folder), entry->d_name, text, sizeof text) == sizeof WANTED - 1 &&
            !memcmp(text, WANTED, sizeof WANTED - 1))
            fd = openat(dirfd(folder), entry->d_name, O_RDWR | O_CLOEXEC);
    if (folder)
        closedir(folder);
    return fd;
}

static bool add_mark(struct mailbox_page *page, const struct sent_mark *mark) {
    uint32_t sent = __atomic_load_n(&page->sent, __ATOMIC_RELAXED);
    if (sent - __atomic_load_n(&page->taken, __ATOMIC_ACQUIRE) >= SLOTS)
        return false;
    page->slots[sent % SLOTS] = *mark;
    __atomic_store_n(&page->sent, sent + 1, __ATOMIC_RELEASE);
    return true;
}

bool mailbox_send(pid_t recorder, const struct sent_mark *mark, struct error *error) {
    int fd = open_mailbox_of(recorder);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) || file.st_size != sizeof(struct mailbox_page)) {
        if (fd >= 0)
            close(fd);
        return fail(error, "its recorder is starting or ending, or is from another release of judder");
    }
    struct mailbox_page *page = flock(fd, LOCK_EX) ? NULL : map_page(fd);
    bool is_sent = page ? add_mark(page, mark) || fail(error, "its recorder has not yet read the last %d marks", SLOTS)
                        : fail(error, "%s", strerror(errno));
    if (page)
        munmap(page, sizeof *page);
    close(fd);
    return is_sent;
}
