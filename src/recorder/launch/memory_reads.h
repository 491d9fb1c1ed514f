/* Reads that need another process's address space lock (mmap_lock): its memory, and its maps, pagemap and environ in
 * /proc. They give up when the lock is held, or when a page must come from the disk, and then set errno to EWOULDBLOCK.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Both return how many bytes could be read, from the start. */
size_t proc_read_memory(uint32_t pid, uint64_t address, void *to, size_t size);
size_t proc_read_memory_file(uint32_t pid, int fd, uint64_t offset, void *to, size_t size);

/* A thread of the process was seen waiting for the lock. For a few milliseconds, no read joins the lock's queue. */
void proc_note_lock_wait(uint32_t pid);

/* Whether a read would give up at once. */
bool proc_memory_is_locked(uint32_t pid);
