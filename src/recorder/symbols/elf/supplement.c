#include "recorder/symbols/elf/supplement.h"

#include <limits.h>

enum { LINK_MAX_BYTES = 2 * PATH_MAX };

/* .debug_sup has a version of two bytes and a flag, a path, and then a checksum that starts with its size. */
enum { SUP_FLAG_OFFSET = 2, SUP_PATH_OFFSET = 3 };

/* `gap` is the number of bytes between the path's NUL and the id, which takes the rest of the section. */
static struct supplement_link parse(const Elf_Data *data, size_t path_offset, size_t gap) {
    const char *bytes = data->d_buf;
    size_t id_offset = path_offset + strnlen(bytes + path_offset, data->d_size - path_offset) + 1 + gap;
    if (id_offset > data->d_size)
        return (struct supplement_link){.path = ""};
    size_t size = data->d_size - id_offset;
    struct supplement_link link = {bytes + path_offset, .id_size = size < BUILD_ID_MAX ? size : BUILD_ID_MAX};
    memcpy(link.id, bytes + id_offset, link.id_size);
    return link;
}

static struct supplement_link read_debug_sup(const struct elf_file *file, bool is_supplementary) {
    const Elf_Data *data = elf_file_section_data(file, ".debug_sup", LINK_MAX_BYTES);
    if (!data || data->d_size <= SUP_PATH_OFFSET || ((const uint8_t *)data->d_buf)[SUP_FLAG_OFFSET] != is_supplementary)
        return (struct supplement_link){.path = NULL};
    struct supplement_link link = parse(data, SUP_PATH_OFFSET, 1);
    link.id_is_checksum = true;
    return link;
}

struct supplement_link supplement_link_of(const struct elf_file *file) {
    const Elf_Data *data = elf_file_section_data(file, ".gnu_debugaltlink", LINK_MAX_BYTES);
    return data ? parse(data, 0, 0) : read_debug_sup(file, false);
}

bool supplement_matches(const struct supplement_link *link, const struct binary *binary) {
    if (!link->id_is_checksum)
        return link->id_size && binary->build_id_size == link->id_size &&
               !memcmp(binary->build_id, link->id, link->id_size);
    struct elf_file file;
    if (!elf_file_open(&file, binary))
        return false;
    struct supplement_link own = read_debug_sup(&file, true);
    bool matches = own.path && own.id_size == link->id_size && !memcmp(own.id, link->id, link->id_size);
    elf_file_close(&file);
    return matches;
}
