/* When each timerfd is due, so that a read of one can be a timer loop's wait. Nothing here changes errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

void jd_timer_fd_created(int fd, clockid_t clock);
void jd_timer_fd_closing(int fd);
void jd_timer_fds_closing(unsigned first, unsigned last);

/* A `first_ns` of 0 disarms it. */
void jd_timer_fd_set(int fd, bool is_absolute, int64_t first_ns, int64_t interval_ns);

/* Around any read. Both do nothing for other descriptors. The second returns `size`. */
void jd_timer_fd_reading(int fd);
ssize_t jd_timer_fd_read(int fd, const void *data, ssize_t size);

/* Once a poll has found a thread's timerfd ready, it is the thread's polls that end its cycles, and not its reads. */
void jd_timer_fd_polling(void);
void jd_timer_fd_ready(int fd);
