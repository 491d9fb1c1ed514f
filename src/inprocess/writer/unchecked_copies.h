/* The build includes this at the top of every file that runs in a user's process.
 *
 * A sanitizer in the program replaces memcpy, memmove and memset. ThreadSanitizer would then see judder write to its
 * tables and rings, but not the atomic operations that order those writes, and would report a race. A compiler may
 * also make such a call out of any loop or assignment. So all three names lead to the C library's fortified forms,
 * which are as fast, and which no sanitizer replaces.
 *
 * This is for x86-64 alone. ThreadSanitizer has no 32-bit form, and on aarch64 the linker gives a wrong address to a
 * local function that is called through the GOT. */
#pragma once

#if defined(__x86_64__) && !defined(__ASSEMBLER__)

#define JD_UNCHECKED(name, source_type)                                                                      \
    void *jd_fortified_##name(void *, source_type, __SIZE_TYPE__, __SIZE_TYPE__) __asm__("__" #name "_chk"); \
    static __attribute__((used)) void *jd_unchecked_##name(void *to, source_type from, __SIZE_TYPE__ size) { \
        return jd_fortified_##name(to, from, size, __PTRDIFF_MAX__);                                         \
    }                                                                                                        \
    __asm__(#name " = jd_unchecked_" #name)

JD_UNCHECKED(memcpy, const void *);
JD_UNCHECKED(memmove, const void *);
JD_UNCHECKED(memset, int);

#endif
