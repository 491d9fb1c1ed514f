#include "recorder/launch/bell.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "wire/session.h"

/* Root's programs may become other users. The folder's name keeps everyone else out. */
struct jd_bell *bell_make(const char *folder) {
    static struct jd_bell private_bell;
    char path[JD_PATH_BYTES];
    snprintf(path, sizeof path, "%s/" JD_BELL_FILE, folder);
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return &private_bell;
    bool has_room = write(fd, &(struct jd_bell){0}, sizeof private_bell) == sizeof private_bell;
    void *memory = has_room && !fchmod(fd, geteuid() ? 0600 : 0666)
                       ? mmap(NULL, sizeof private_bell, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    close(fd);
    if (memory != MAP_FAILED)
        return memory;
    unlink(path);
    return &private_bell;
}

struct jd_bell bell_read(const struct jd_bell *bell) {
    return (struct jd_bell){__atomic_load_n(&bell->any, __ATOMIC_SEQ_CST),
                            __atomic_load_n(&bell->urgent, __ATOMIC_SEQ_CST)};
}

void bell_wait(uint32_t *word, uint32_t seen, int64_t until_ns) {
    const long seconds_and_nanoseconds[2] = {(long)(until_ns / SECOND), (long)(until_ns % SECOND)};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET, seen, seconds_and_nanoseconds, NULL, FUTEX_BITSET_MATCH_ANY);
}

void bell_ring(struct jd_bell *bell) {
    const int add_one = FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0);
    syscall(SYS_futex, &bell->any, FUTEX_WAKE_OP, INT_MAX, 0, &bell->any, add_one);
    syscall(SYS_futex, &bell->urgent, FUTEX_WAKE_OP, INT_MAX, 0, &bell->urgent, add_one);
}
