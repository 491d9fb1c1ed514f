#include "recorder/unwinding/stack_parts.h"

#include <string.h>

#include "wire/windows.h"

size_t unwind_parts(struct unwinder *unwinder, const void *parts, size_t size, binary_finder *find, void *context,
                    struct code_address *frames, size_t capacity, bool *whole) {
    size_t count = 0;
    *whole = false;
    for (size_t offset = 0; offset + sizeof(struct jd_stack_part) <= size && count < capacity;) {
        const struct jd_stack_part *part = (const void *)((const char *)parts + offset);
        if (part->size > size - offset - sizeof *part)
            break;
        offset += jd_stack_part_bytes(part);
        struct stack_copy copy = {.pc = part->pc,
                                  .known = part->known,
                                  .address = part->address,
                                  .bytes = (const uint8_t *)(part + 1),
                                  .size = part->size,
                                  .machine_32bit = part->is_32bit ? EM_386 : 0};
        memcpy(copy.registers, part->registers, sizeof part->registers);
        /* The program's own frames are in the last part, so a deep driver must leave room for them. */
        size_t room = offset < size ? (capacity - count) / 2 : capacity - count;
        count += unwind(unwinder, &copy, find, context, frames + count, room, whole);
    }
    return count;
}
