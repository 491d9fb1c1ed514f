#include "recorder/sources/shared/segment.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

uint32_t segment_slot_count(const struct segment_view *view) {
    uint32_t count = SHARED_LOAD(view->memory->header.slot_count);
    return count < JD_MAX_SLOTS ? count : JD_MAX_SLOTS;
}

/* A count in the extension, kept within its limits. */
static uint32_t table_count(const struct segment_view *view, const uint32_t *count, uint32_t base, uint32_t most) {
    uint32_t given = SHARED_LOAD(view->memory->header.flags) & JD_HAS_EXTENSION ? SHARED_LOAD(*count) : base;
    return given >= base && given <= most ? given : base;
}

uint32_t segment_ring_count(const struct segment_view *view) {
    return table_count(view, &jd_extension_of(view->memory)->ring_count, JD_BASE_RINGS, JD_MAX_RINGS);
}

uint32_t segment_drop_count(const struct segment_view *view) {
    return table_count(view, &jd_extension_of(view->memory)->drop_count, JD_BASE_DROPS, JD_MAX_DROPS);
}

uint32_t segment_block_size(const struct segment_view *view, uint32_t ring) {
    if (ring < JD_BASE_RINGS)
        return jd_block_size(ring);
    uint32_t size = SHARED_LOAD(jd_extension_of(view->memory)->block_bytes[ring - JD_BASE_RINGS]);
    return size > sizeof(struct jd_block) && size <= JD_MAX_BLOCK_BYTES ? size : 0;
}

bool segment_is_in_use(int fd) {
    if (flock(fd, LOCK_EX | LOCK_NB))
        return true;
    flock(fd, LOCK_UN);
    /* Under a seccomp filter that forbids flock, the program takes the other kind of lock. */
    struct flock lock = {.l_type = F_WRLCK};
    return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool read_site(const struct segment_view *view, uint32_t id, char *name, size_t capacity) {
    if (!id || id % 8 || id > JD_SITE_BYTES - 2 * sizeof(struct jd_site_entry))
        return false;
    const struct jd_site_entry *entry = (const struct jd_site_entry *)(view->memory->sites + id);
    size_t size = SHARED_LOAD(entry->size);
    if (size <= sizeof *entry || size > JD_SITE_BYTES - id)
        return false;
    size_t length = size - sizeof *entry < capacity ? size - sizeof *entry : capacity;
    memcpy(name, entry->text, length);
    name[length - 1] = '\0';
    return true;
}

void read_site_place(const struct segment_view *view, uint32_t id, char *file, size_t capacity, uint32_t *line) {
    const struct jd_site_entry *entry = (const struct jd_site_entry *)(view->memory->sites + id);
    size_t room = JD_SITE_BYTES - id - sizeof *entry;
    size_t start = strnlen(entry->text, room - 1) + 1;
    size_t length = strnlen(entry->text + start, room - start < capacity ? room - start : capacity - 1);
    memcpy(file, entry->text + start, length);
    file[length] = '\0';
    *line = entry->line;
}

bool read_module(const struct segment_view *view, uint32_t index, struct jd_module *module) {
    const struct jd_module *shared = &view->memory->modules[index];
    uint32_t version = SHARED_LOAD(shared->version);
    memcpy(module, shared, sizeof *module);
    finish_shared_copy();
    module->version = version;
    return version && version % 2 == 0 && SHARED_LOAD(shared->version) == version &&
           module->build_id_size <= JD_BUILD_ID_BYTES;
}
