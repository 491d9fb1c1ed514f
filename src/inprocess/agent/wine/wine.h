/* What the wrappers need in order to follow a Windows program's waits under Wine.
 *
 * Wine has four ways to wait on a Windows object, such as an event, a semaphore, a mutex or a thread. Each has a file
 * here: requests to wineserver (client.c, server.c), esync, fsync and ntsync. Critical sections, SRW locks and
 * condition variables wait on a futex of the thread's own, whichever way is in use.
 *
 * These functions are for calls that Wine's own code made, and they trust its pointers. */
#pragma once

#include <poll.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "inprocess/agent/waits/waits.h"

/* The code of ntdll.so or of wineserver. Its size is 0 in any other process. */
extern struct jd_wine {
    uintptr_t start, size;
    bool is_server;
} jd_wine;

/* For use in a wrapper itself. */
#define CALLED_BY_WINE ((uintptr_t)__builtin_return_address(0) - LOAD(jd_wine.start) < LOAD(jd_wine.size))

/* Looks at a library or the executable as it loads. */
void jd_wine_detect(const struct jd_dynamic *library, uintptr_t start, uintptr_t end);

/* Each of these makes the call and returns true, or returns false if the call is an ordinary one. */
bool jd_wine_read(int fd, void *data, size_t size, ssize_t *result);
bool jd_wine_write(int fd, const void *data, size_t size, ssize_t *result);
bool jd_wine_writev(int fd, const struct iovec *parts, int count, ssize_t *result);
bool jd_ntsync_ioctl(int fd, unsigned long request, void *argument, int *result);
bool jd_wine_futex(long number, const long *words, long *outcome);

/* Around a poll. The first returns false, and begins nothing, if the poll is an ordinary one. */
bool jd_esync_poll_begin(struct jd_waiting *waiting, struct pollfd *polled, nfds_t count);
int jd_esync_poll_end(struct jd_waiting *waiting, const struct pollfd *polled, nfds_t count, int ready);

/* An mmap that notes where fsync's objects are. */
void *jd_wine_map(void *start, size_t size, int protection, int flags, int fd, off64_t offset);

/* In wineserver: before an epoll, and afterwards for each descriptor that it reports as hung up. */
void jd_wineserver_begin_round(void);
void jd_wineserver_hung_up(int fd);

/* Wine has set the program's name by prctl, has opened a file, or is about to start a thread. */
void jd_wine_named_program(const char *name);
void jd_wine_opened(const char *path, int fd);
void jd_wine_starting_thread(void);

/* A thread of a Linux library, such as the graphics driver, inherits the name of the game's thread that started it.
 * The first of these is for that thread, and gives "" outside Wine. The second is for the new thread. */
void jd_wine_copy_own_name(char name[JD_THREAD_NAME_BYTES]);
void jd_wine_drop_inherited_name(const char name[JD_THREAD_NAME_BYTES]);
