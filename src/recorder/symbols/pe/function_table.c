#include "recorder/symbols/pe/function_table.h"

enum { FLAG_CHAINED = 4 };

/* A read costs two system calls, so the end of the search is done on one page. */
bool function_entry_before(const struct pe_file *file, uint64_t address, struct function_entry *entry) {
    struct function_entry page[340];
    const struct pe_extent *table = &file->directories[PE_FUNCTIONS];
    uint64_t first = 0;
    uint64_t end = file->is_32bit ? 0 : table->size / sizeof *page;
    while (end - first > COUNT_OF(page)) {
        uint64_t middle = (first + end) / 2;
        if (!pe_read(file, table->address + middle * sizeof *page, page, sizeof *page))
            return false;
        if (page->start <= address)
            first = middle;
        else
            end = middle;
    }
    size_t count = (size_t)(end - first);
    if (!count || !pe_read(file, table->address + first * sizeof *page, page, count * sizeof *page))
        return false;
    while (count && page[count - 1].start > address)
        count--;
    if (count)
        *entry = page[count - 1];
    return count;
}

bool read_unwind_info(const struct pe_file *file, struct function_entry entry, struct unwind_info *info) {
    *info = (struct unwind_info){0};
    /* An odd address is that of another entry, whose information this one shares. */
    if (entry.unwind_info & 1) {
        info->is_chained = true;
        return pe_read(file, entry.unwind_info - 1, &info->parent, sizeof info->parent);
    }
    uint8_t bytes[4 + MOST_UNWIND_CODES * sizeof *info->codes + sizeof info->parent] = {0};
    size_t size = pe_read_some(file, entry.unwind_info, bytes, sizeof bytes);
    unsigned version = bytes[0] & 7;
    info->is_chained = bytes[0] >> 3 & FLAG_CHAINED;
    info->code_count = bytes[2];
    info->frame_register = bytes[3] & 15;
    info->frame_offset = (uint32_t)(bytes[3] >> 4) * 16;
    size_t code_bytes = info->code_count * sizeof *info->codes;
    size_t parent_offset = 4 + (code_bytes + 3) / 4 * 4;
    memcpy(info->codes, bytes + 4, code_bytes);
    memcpy(&info->parent, bytes + parent_offset, sizeof info->parent);
    return (version == 1 || version == 2) &&
           size >= (info->is_chained ? parent_offset + sizeof info->parent : 4 + code_bytes);
}

uint32_t function_start_of(const struct pe_file *file, struct function_entry entry) {
    struct unwind_info info;
    for (int links = 0; links < LONGEST_CHAIN && read_unwind_info(file, entry, &info) && info.is_chained; links++)
        entry = info.parent;
    return entry.start;
}
