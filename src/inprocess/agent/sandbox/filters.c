#include "inprocess/agent/sandbox/filters.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "inprocess/agent/hooking/dynamic.h"
#include "inprocess/writer/bell.h"
#include "inprocess/writer/memory.h"
#include "inprocess/writer/restrictions.h"
#include "inprocess/writer/sampler.h"
#include "inprocess/writer/session.h"

enum { NO_ROOM = -1, NO_FILTER = -2 };

#ifdef __x86_64__
/* glibc does not export the code by which its handlers return, but keeps it next to sigaction. */
static void *find_libc_signal_return(void) {
    static const unsigned char CODE[] = {0x48, 0xC7, 0xC0, SYS_rt_sigreturn, 0, 0, 0, 0x0F, 0x05};
    enum { REACH = 2048 };
    unsigned char *near = jd_libc_definition("sigaction");
    for (int offset = 0; near && offset < 2 * REACH; offset++) {
        unsigned char *start = offset < REACH ? near + offset : near + REACH - offset;
        size_t same = 0;
        while (same < sizeof CODE && start[same] == CODE[same])
            same++;
        if (same == sizeof CODE)
            return start;
    }
    return NULL;
}
#endif

void jd_filters_prepare(void) {
    jd_use_libc_entry((jd_libc_entry *)jd_libc_definition("syscall"));
#ifdef __x86_64__
    jd_sampler_return_through((void (*)(void))find_libc_signal_return());
#endif
}

/* Where an earlier filter forbids the test, the program is trusted. */
static bool is_unreadable(uintptr_t start, size_t size) {
    uintptr_t page = (uintptr_t)getpagesize();
    for (uintptr_t at = start & ~(page - 1); at < start + size; at += page)
        if (jd_test_page(at) == -EFAULT)
            return true;
    return !start || start + size < start;
}

/* Everything that takes a system call comes first, while the filter is not yet enforced. */
int jd_before_filter(uintptr_t program, bool for_all_threads) {
    const struct sock_fprog *filter = (const struct sock_fprog *)program;
    /* Libraries probe for seccomp with calls that cannot succeed. */
    if (is_unreadable(program, sizeof *filter) || !filter->len || filter->len > BPF_MAXINSNS ||
        is_unreadable((uintptr_t)filter->filter, filter->len * sizeof *filter->filter))
        return NO_FILTER;
    jd_self(); /* follows a fork, if that is yet to be done */
    int index = jd_filter_add(filter->filter, filter->len);
    if (index == NO_ROOM) {
        jd_sampler_stop_all();
        jd_bell_stop();
    } else {
        jd_sampler_stop_if_forbidden();
        jd_bell_stop_if_forbidden();
    }
    jd_session_hand_down_filters();
    jd_filter_enforce(index);
    if (for_all_threads)
        jd_wait_for_calls_under_way();
    return index;
}

void jd_after_filter(int index, bool was_installed) {
    if (was_installed || index == NO_FILTER)
        return;
    jd_filter_withdraw(index);
    jd_session_hand_down_filters();
}

/* Strict mode also takes away the cycle counter, and with it every clock that needs no system call. */
void jd_before_strict_mode(void) {
    jd_sampler_stop_all();
    jd_filter_enforce(NO_ROOM);
    jd_note_refusal();
    if (LOAD(*jd_process.state) != JD_RECORDING)
        return;
    jd_ring_recall(&jd_thread);
    STORE(*jd_process.state, JD_OFF);
}
