#include "recorder/launch/i386_calls.h"

#include <limits.h>
#include <linux/net.h>
#include <sys/syscall.h>

#include "base/array.h"

enum { I386_SOCKETCALL = 102 };

struct translation {
    uint16_t foreign, own;
};

// clang-format off
static const struct translation CALLS[] = {
#ifdef __x86_64__
    {3, SYS_read}, {4, SYS_write}, {5, SYS_open}, {6, SYS_close}, {7, SYS_wait4}, {10, SYS_unlink}, {29, SYS_pause},
    {33, SYS_access}, {36, SYS_sync}, {38, SYS_rename}, {39, SYS_mkdir}, {54, SYS_ioctl}, {55, SYS_fcntl},
    {93, SYS_ftruncate}, {114, SYS_wait4}, {118, SYS_fsync}, {120, SYS_clone}, {142, SYS_pselect6}, {143, SYS_flock},
    {144, SYS_msync}, {145, SYS_readv}, {146, SYS_writev}, {148, SYS_fdatasync}, {162, SYS_nanosleep}, {168, SYS_poll},
    {177, SYS_rt_sigtimedwait}, {179, SYS_rt_sigsuspend}, {180, SYS_pread64}, {181, SYS_pwrite64}, {187, SYS_sendfile},
    {190, SYS_vfork}, {194, SYS_ftruncate}, {220, SYS_getdents64}, {221, SYS_fcntl}, {239, SYS_sendfile},
    {240, SYS_futex}, {247, SYS_io_getevents}, {256, SYS_epoll_wait}, {267, SYS_clock_nanosleep},
    {280, SYS_mq_timedreceive}, {284, SYS_waitid}, {295, SYS_openat}, {296, SYS_mkdirat}, {300, SYS_newfstatat},
    {301, SYS_unlinkat}, {307, SYS_faccessat}, {308, SYS_pselect6}, {309, SYS_ppoll}, {313, SYS_splice},
    {319, SYS_epoll_pwait}, {324, SYS_fallocate}, {333, SYS_preadv}, {334, SYS_pwritev}, {337, SYS_recvmmsg},
    {344, SYS_syncfs}, {345, SYS_sendmmsg}, {353, SYS_renameat2}, {362, SYS_connect}, {364, SYS_accept4},
    {369, SYS_sendto}, {370, SYS_sendmsg}, {371, SYS_recvfrom}, {372, SYS_recvmsg}, {377, SYS_copy_file_range},
    {378, SYS_preadv2}, {379, SYS_pwritev2}, {383, SYS_statx}, {401, SYS_msgrcv}, {407, SYS_clock_nanosleep},
    {413, SYS_pselect6}, {414, SYS_ppoll}, {417, SYS_recvmmsg}, {419, SYS_mq_timedreceive}, {421, SYS_rt_sigtimedwait},
    {422, SYS_futex}, {45, SYS_brk}, {91, SYS_munmap}, {125, SYS_mprotect}, {150, SYS_mlock}, {163, SYS_mremap},
    {192, SYS_mmap}, {219, SYS_madvise}, {426, SYS_io_uring_enter}, {435, SYS_clone3}, {441, SYS_epoll_pwait2},
#else
    {0}, /* no other recorder meets such programs */
#endif
};

static const struct translation SOCKET_CALLS[] = {
    {SYS_CONNECT, SYS_connect}, {SYS_ACCEPT, SYS_accept4}, {SYS_ACCEPT4, SYS_accept4}, {SYS_SEND, SYS_sendto},
    {SYS_SENDTO, SYS_sendto}, {SYS_SENDMSG, SYS_sendmsg}, {SYS_SENDMMSG, SYS_sendmmsg}, {SYS_RECV, SYS_recvfrom},
    {SYS_RECVFROM, SYS_recvfrom}, {SYS_RECVMSG, SYS_recvmsg}, {SYS_RECVMMSG, SYS_recvmmsg},
};
// clang-format on

static long translate(const struct translation *table, size_t count, long number) {
    for (size_t index = 0; index < count; index++)
        if (table[index].foreign == number)
            return table[index].own;
    return LONG_MAX;
}

void i386_translate_call(uint32_t pid, struct thread_state *state) {
    uint32_t fd = 0;
    if (!state->in_call)
        return;
    /* One call stands for all those on sockets. It takes the kind, and a pointer to the arguments. */
    if (state->call == I386_SOCKETCALL && proc_read_memory(pid, state->arguments[1], &fd, sizeof fd) == sizeof fd) {
        state->call = translate(SOCKET_CALLS, COUNT_OF(SOCKET_CALLS), (long)state->arguments[0]);
        state->arguments[0] = fd;
    } else {
        state->call = translate(CALLS, COUNT_OF(CALLS), state->call);
    }
}
