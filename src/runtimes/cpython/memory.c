#include "runtimes/cpython/memory.h"

#include <string.h>

/* A str's state: two bits of interning, three for the bytes in a character, and then these. */
enum { KIND_SHIFT = 2, KIND_MASK = 7, COMPACT = 1 << 5, ASCII = 1 << 6 };

/* No window starts here. */
static const uint64_t NOWHERE = 1;

void jd_python_memory_open(struct jd_python_memory *memory, const struct jd_python_layout *layout,
                           jd_memory_reader *fetch, void *context) {
    memory->layout = layout;
    memory->fetch = fetch;
    memory->context = context;
    memory->failed = false;
    memory->fetches = 0;
    for (size_t index = 0; index < JD_PYTHON_WINDOWS; index++)
        memory->starts[index] = NOWHERE;
}

static const unsigned char *window_at(struct jd_python_memory *memory, uint64_t start) {
    for (size_t index = 0; index < JD_PYTHON_WINDOWS; index++)
        if (memory->starts[index] == start)
            return memory->windows[index];
    size_t oldest = memory->fetches++ % JD_PYTHON_WINDOWS;
    bool fetched = memory->fetch(memory->context, start, memory->windows[oldest], JD_PYTHON_WINDOW_BYTES);
    memory->starts[oldest] = fetched ? start : NOWHERE;
    return fetched ? memory->windows[oldest] : NULL;
}

uint64_t jd_python_read(struct jd_python_memory *memory, uint64_t address, uint32_t size) {
    bool is_aligned = (size == 1 || size == 2 || size == 4 || size == 8) && !(address & (size - 1));
    size_t offset = (size_t)(address % JD_PYTHON_WINDOW_BYTES);
    const unsigned char *window = is_aligned && !memory->failed ? window_at(memory, address - offset) : NULL;
    memory->failed = !window;
    uint64_t value = 0;
    for (uint32_t index = size; window && index--;) /* every machine that judder runs on is little-endian */
        value = value << 8 | window[offset + index];
    return value;
}

/* Writes a character before `end`, and returns its length; or 0 if that is more than `room`. */
static size_t prepend_utf8(char *end, size_t room, uint32_t character) {
    if (!character || character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF))
        character = '?';
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    if (length > room)
        return 0;
    for (size_t index = 1; index < length; index++, character >>= 6)
        *--end = (char)(0x80 | (character & 0x3F));
    *--end = (char)(length == 1 ? character : (0xFF00u >> length & 0xFF) | character);
    return length;
}

void jd_python_text(struct jd_python_memory *memory, uint64_t object, char *text, size_t capacity) {
    const struct jd_python_layout *layout = memory->layout;
    uint64_t state = jd_python_read(memory, object + layout->text_state, 1);
    uint32_t width = state >> KIND_SHIFT & KIND_MASK;
    uint64_t characters = object + (state & ASCII ? layout->text_ascii : layout->text_wide);
    bool is_plain = state & COMPACT && jd_python_has_type(memory, object, layout->text_type);
    size_t start = capacity - 1;
    for (uint64_t left = is_plain ? jd_python_pointer(memory, object + layout->text_length) : 0; left--;) {
        size_t length =
            prepend_utf8(text + start, start, (uint32_t)jd_python_read(memory, characters + left * width, width));
        if (!length || memory->failed)
            break;
        start -= length;
    }
    text[capacity - 1] = '\0';
    memmove(text, text + start, capacity - start);
}
