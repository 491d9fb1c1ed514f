/* How `judder mark` reaches a recorder: through a page of memory that the recorder has mapped.
 *
 * The page is a memfd, sealed so that nobody can shrink it. A sender opens it through the recorder's /proc/PID/fd,
 * which only the same user may. A mark carries its own time, so the recorder need not wake for it, and looking for one
 * costs no system call. Senders take turns by flock: each fills the next slot, and then raises the count. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum { MARK_NOTE_BYTES = 240 }; /* with the null */

struct sent_mark {
    int64_t time_ns;
    char note[MARK_NOTE_BYTES];
};

struct mailbox {
    int fd;
    struct mailbox_page *page;
    uint32_t taken;
};

bool mailbox_open(struct mailbox *mailbox);
void mailbox_close(struct mailbox *mailbox);

/* Returns false if no mark is waiting. Never waits. The mark's time is as the sender gave it. */
bool mailbox_take(struct mailbox *mailbox, struct sent_mark *mark);

/* Sends a mark to the recorder that has this process id. */
bool mailbox_send(pid_t recorder, const struct sent_mark *mark, struct error *error);
