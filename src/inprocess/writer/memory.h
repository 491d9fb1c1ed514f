/* Reads memory that may be unreadable, with no crash. All is safe in a signal handler. */
#pragma once

#include "inprocess/writer/system.h"

/* Not memcpy: a sanitizer's would object to the poisoned gaps in a stack. Both ends are aligned to a word. */
static inline void jd_copy_words(void *to, uintptr_t from, size_t size) {
#if defined(__x86_64__) || defined(__i386__)
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
    /* Volatile keeps the compiler from making this a call to memcpy. */
    for (size_t word = 0; word < size / sizeof(uintptr_t); word++)
        ((uintptr_t *)to)[word] = ((const volatile uintptr_t *)from)[word];
#endif
}

/* Takes the address space's lock only if the page is not in memory. */
bool jd_is_readable(uintptr_t page);

/* The same as 0 or a negative errno: -EFAULT for an unreadable page, and -EPERM if the test is forbidden. */
long jd_test_page(uintptr_t page);

/* Has the kernel compare an aligned word. Safe even while another thread unmaps the page. */
bool jd_word_equals(uintptr_t address, uint32_t value);

/* Tests each page, and copies up to the first unreadable page. Returns the size of the copy. The caller must know
 * that no other thread can unmap a readable page meanwhile. */
size_t jd_copy_tested(void *to, uintptr_t from, size_t size);

/* The same for any memory, but the kernel makes the copy, and takes the address space's lock for reading. Returns a
 * negative errno if the kernel lacks the call. */
long jd_copy_under_lock(void *to, uintptr_t from, size_t size);
