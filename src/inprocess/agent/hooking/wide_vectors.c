#include "inprocess/agent/hooking/wide_vectors.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

#include "inprocess/agent/hooking/wrap.h"

/* XSAVE's bits for the upper halves of YMM0-15 and ZMM0-15, and its area up to the end of the latter. */
enum { UPPER_HALVES = 1 << 2 | 1 << 6, AREA_BYTES = 1664, HEADER_OFFSET = 512, HEADER_BYTES = 64 };

/* A virtual machine takes microseconds to answer CPUID, so it is asked once. */
static bool has_xsave(void) {
    static unsigned features;
    unsigned unused = 0, found = LOAD(features);
    if (!found && __get_cpuid(1, &unused, &unused, &found, &unused))
        STORE(features, found);
    return found & bit_OSXSAVE;
}

/* Plain moves would leave the upper halves marked as in use, which slows SSE code on some processors. */
void jd_run_keeping_wide_vectors(void (*action)(void)) {
    if (!has_xsave()) {
        action();
        return;
    }
    _Alignas(64) uintptr_t area[AREA_BYTES / sizeof(uintptr_t)];
    /* The stores are volatile so that the compiler uses no vector register for them. */
    for (size_t at = HEADER_OFFSET; at < HEADER_OFFSET + HEADER_BYTES; at += sizeof *area)
        ((volatile uintptr_t *)area)[at / sizeof *area] = 0;
    __asm__ volatile("xsave %0" : "+m"(area) : "a"(UPPER_HALVES), "d"(0) : "memory");
    action();
    __asm__ volatile("xrstor %0" : : "m"(area), "a"(UPPER_HALVES), "d"(0) : "memory");
}
#else
void jd_run_keeping_wide_vectors(void (*action)(void)) {
    action();
}
#endif
