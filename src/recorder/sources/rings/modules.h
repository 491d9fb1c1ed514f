/* Copies each change of a process's executables and libraries into the batch. It opens none of them. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* From the segment's table, which the agent keeps. */
void modules_read_table(struct reader *reader);

/* From /proc/PID/maps, for a process with no agent. */
void modules_read_proc(struct reader *reader);

/* The index of the module that held the address then, or NO_MODULE. */
uint32_t modules_find(const struct live_process *process, uint64_t address, int64_t time_ns);
