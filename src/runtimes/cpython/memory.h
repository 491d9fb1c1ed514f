/* Reads an interpreter's memory without trusting any pointer in it. It needs libc alone and allocates nothing. */
#pragma once

#include "runtimes/cpython/layout.h"
#include "wire/runtime.h"

/* Reads are cached in aligned windows. A window never spans two pages, so it can be read either whole or not at all. */
enum { JD_PYTHON_WINDOW_BYTES = 1024, JD_PYTHON_WINDOWS = 16 };

struct jd_python_memory {
    const struct jd_python_layout *layout;
    jd_memory_reader *fetch;
    void *context; /* for `fetch` */
    bool failed;   /* a read has failed; it and all later reads give 0 */
    uint32_t fetches;
    uint64_t starts[JD_PYTHON_WINDOWS];
    unsigned char windows[JD_PYTHON_WINDOWS][JD_PYTHON_WINDOW_BYTES];
};

/* Forgets whatever was read before. */
void jd_python_memory_open(struct jd_python_memory *memory, const struct jd_python_layout *layout,
                           jd_memory_reader *fetch, void *context);

/* An unsigned number of 1, 2, 4 or 8 bytes, at an address that is a multiple of the size. */
uint64_t jd_python_read(struct jd_python_memory *memory, uint64_t address, uint32_t size);

static inline uint64_t jd_python_pointer(struct jd_python_memory *memory, uint64_t address) {
    return jd_python_read(memory, address, memory->layout->pointer_size);
}

static inline bool jd_python_has_type(struct jd_python_memory *memory, uint64_t object, uint64_t type) {
    return jd_python_pointer(memory, object + memory->layout->object_type) == type;
}

/* A str as UTF-8. A long text loses its start. The text is empty if the object is no plain str. */
void jd_python_text(struct jd_python_memory *memory, uint64_t object, char *text, size_t capacity);
