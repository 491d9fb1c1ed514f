/* Keeps a fault in one of the recorder's threads from taking down the process, which is the program's parent. */
#pragma once

#include <stdbool.h>

/* As run_guarded, but a crash or a failed assertion leaves `work` too. A page of a segment that has vanished, because
 * the program cut the file short or /dev/shm is full, reads as zeros. */
bool run_protected(void (*work)(void *), void *argument);
