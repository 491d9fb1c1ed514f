/* Hands a process's announcements of JIT code on to the unwinding stage. */
#pragma once

#include "recorder/sources/shared/process.h"
#include "wire/jit.h"

/* The record is at least as long as its structure. */
void jit_records_take(const struct live_process *process, struct sink *sink, const struct jd_record *head,
                      int64_t time_ns);
