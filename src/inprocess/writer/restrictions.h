/* What the program has told the kernel to do about system calls: its seccomp filters, and syscall user dispatch. The
 * writer asks here before each call of its own. All is safe in a signal handler, and nothing here makes a system call.
 *
 * A filter counts for the whole process, even if one thread installed it for itself alone. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { JD_MAX_FILTERS = 32, JD_MAX_FILTER_INSTRUCTIONS = 2 * BPF_MAXINSNS, JD_CALL_ARGUMENTS = 6 };

/* The same in 32-bit and 64-bit programs, since one inherits the table from the other. */
struct jd_filter_table {
    uint32_t filter_count, instruction_count; /* taken so far; either may have passed its limit */
    struct jd_filter {
        uint32_t first, length; /* in `instructions` */
        uint32_t installations; /* how many times the program has installed this filter, or is about to */
    } filters[JD_MAX_FILTERS];
    struct sock_filter instructions[JD_MAX_FILTER_INSTRUCTIONS];
};

extern struct jd_filter_table jd_filter_table;

/* Code that enters the kernel: the instruction lies in [start, end]. A start of 0 stands for an unknown place. */
struct jd_call_site {
    uintptr_t start, end;
};

/* Copies a filter that is about to be installed into the table. Returns its index, or -1 if there is no room. */
int jd_filter_add(const struct sock_filter *code, uint32_t length);

/* From now on, calls are held to that filter; for an index of -1, no call is allowed any more. */
void jd_filter_enforce(int index);

/* The kernel did not take the filter. */
void jd_filter_withdraw(int index);

/* Enforces a table that was read in whole. Returns the number of installations, or -1 if the table makes no sense. */
int jd_filters_adopt(void);

/* With null `arguments`, whether the call is allowed whatever they are. `with_pending` also asks the filters that have
 * been added but are not yet enforced. */
bool jd_filters_allow(long number, const long *arguments, struct jd_call_site site, bool with_pending);

/* Takes the arguments of a successful PR_SET_SYSCALL_USER_DISPATCH of the calling thread. */
void jd_dispatch_set(unsigned long mode, uintptr_t start, uintptr_t length, const char *selector);

/* Whether a call from there reaches the kernel whatever the calling thread's selector says. */
bool jd_dispatch_exempts(struct jd_call_site site);

/* Whether the selector now lets every call through. */
bool jd_dispatch_is_idle(void);

/* False as long as the process has had no filter, and no thread any dispatch. */
extern bool jd_has_restrictions;
