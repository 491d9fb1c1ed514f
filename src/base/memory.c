#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local jmp_buf *guard;

void out_of_memory(void) {
    if (guard)
        longjmp(*guard, 1);
    fputs("judder: out of memory\n", stderr);
    exit(2);
}

bool run_guarded(void (*work)(void *), void *argument) {
    jmp_buf here;
    jmp_buf *outer = guard;
    if (setjmp(here)) {
        guard = outer;
        return false;
    }
    guard = &here;
    work(argument);
    guard = outer;
    return true;
}

static void *checked(void *block) {
    if (!block)
        out_of_memory();
    return block;
}

void *allocate(size_t size) {
    return checked(calloc(1, size ? size : 1));
}

void *reallocate(void *block, size_t count, size_t size) {
    return checked(reallocarray(block, count ? count : 1, size));
}

char *copy_string(const char *text) {
    return checked(strdup(text));
}

char *format_string(const char *format, ...) {
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return checked(length < 0 ? NULL : text);
}
