/* The priorities of a program's real threads, read from outside so that it pays nothing for them. */
#pragma once

#include "recorder/sources/rings/reader.h"

/* Adds an ENTRY_THREAD with no name for each priority that is new. A thread is looked at when it is first seen, and
 * then twice a second. */
void priorities_check(struct reader *reader, int64_t now_ns);
