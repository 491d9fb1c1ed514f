/* Follows the program as it restricts its own system calls. inprocess/writer/restrictions.h keeps what is learnt. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Shows the writer the C library's ways into the kernel, which a program's restrictions mostly spare. */
void jd_filters_prepare(void);

/* Before a filter is installed. `program` is the address of its struct sock_fprog, which may be wrong. Returns what
 * jd_after_filter needs. */
int jd_before_filter(uintptr_t program, bool for_all_threads);
void jd_after_filter(int index, bool was_installed);

void jd_before_strict_mode(void);
