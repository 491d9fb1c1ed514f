/* The ways in which programs restrict their own system calls. Each filter kills for what it does not allow. */
#pragma once

#include <link.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../loop.h"

#define LOAD_WORD(member, word) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member) + 4 * (word))
#define JUMP(test, value, if_true, if_false) BPF_JUMP(BPF_JMP | BPF_##test | BPF_K, value, if_true, if_false)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define INSTALL(rules) install(rules, sizeof(rules) / sizeof *(rules))

enum { SET_DISPATCH = 59, DISPATCH_ON = 1, SELECTOR_ALLOWS = 0, SELECTOR_BLOCKS = 1 };

/* A call that no preloaded library sees. */
static inline long own_system_call(long number, long a, long b, long c) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
#else
    return syscall(number, a, b, c);
#endif
}

static inline void install(struct sock_filter *rules, size_t count) {
    struct sock_fprog filter = {(unsigned short)count, rules};
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (getenv("UNSEEN"))
        REQUIRE(!own_system_call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&filter));
    else
        REQUIRE(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter));
}

/* `numbers` is a list such as "1,2". */
static inline void filter_by_list(const char *numbers, unsigned if_listed, unsigned otherwise) {
    struct sock_filter rules[256] = {LOAD_WORD(nr, 0)};
    size_t count = 1;
    for (char *rest; *numbers && count < 250; numbers = rest + (*rest == ',')) {
        rules[count++] = (struct sock_filter)JUMP(JEQ, (unsigned)strtol(numbers, &rest, 10), 0, 1);
        rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, if_listed);
    }
    rules[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, otherwise);
    install(rules, count);
}

/* Stands in for Proton's, which traps the calls of Windows code: that lies below the native libraries, or at the very
 * top of the address space. 32-bit calls pass, and so do those of Wine's preloader. */
static inline void filter_as_proton(void) {
    struct sock_filter rules[] = {
        LOAD_WORD(arch, 0),
        JUMP(JEQ, AUDIT_ARCH_X86_64, 0, 9),
        LOAD_WORD(instruction_pointer, 1),
        JUMP(JGT, 0x7000, 0, 4),
        JUMP(JEQ, 0x7FFF, 0, 6),
        LOAD_WORD(instruction_pointer, 0),
        JUMP(JGE, 0xFE000000, 0, 4),
        JUMP(JGE, 0xFFFF0000, 3, 4),
        LOAD_WORD(instruction_pointer, 0),
        JUMP(JGE, 0x7D400000, 0, 2),
        JUMP(JGE, 0x7D402000, 1, 0),
        RETURN(ALLOW),
        RETURN(TRAP),
    };
    INSTALL(rules);
}

static uintptr_t libc_start, libc_end;

static inline int find_libc(struct dl_phdr_info *library, size_t size, void *unused) {
    (void)size, (void)unused;
    for (int index = 0; strstr(library->dlpi_name, "/libc.so") && index < library->dlpi_phnum; index++) {
        if (library->dlpi_phdr[index].p_type == PT_LOAD && library->dlpi_phdr[index].p_flags & PF_X) {
            libc_start = library->dlpi_addr + library->dlpi_phdr[index].p_vaddr;
            libc_end = libc_start + library->dlpi_phdr[index].p_memsz;
        }
    }
    return libc_start != 0;
}

/* Only the C library may make calls, but anyone may read a clock, as the kernel's own code in the process does. */
static inline void filter_all_but_libc(void) {
    dl_iterate_phdr(find_libc, NULL);
    struct sock_filter rules[] = {
        LOAD_WORD(nr, 0),
        JUMP(JEQ, SYS_clock_gettime, 3, 0),
        LOAD_WORD(instruction_pointer, 0),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, (uint32_t)libc_start),
        JUMP(JGE, (uint32_t)(libc_end - libc_start), 1, 0),
        RETURN(ALLOW),
        RETURN(KILL_PROCESS),
    };
    INSTALL(rules);
}

static _Thread_local volatile char selector = SELECTOR_ALLOWS;

/* Wine spares the C library, and blocks all other calls of a thread while that runs Windows code. With no handler for
 * SIGSYS, a call that is dispatched kills. */
static inline void dispatch_calls(int spares_libc) {
    dl_iterate_phdr(find_libc, NULL);
    unsigned long length = spares_libc ? libc_end - libc_start : 0;
    if (prctl(SET_DISPATCH, DISPATCH_ON, length ? libc_start : 0, length, &selector))
        exit(77); /* before Linux 5.11 */
}
