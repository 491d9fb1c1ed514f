/* The dynamic loader knows nothing of PE images. Wine maps an image's headers first, or reads them if the file system
 * forbids that, and the headers give the size of the rest. The sections may be anonymous memory.
 *
 * Only ntdll.so's own imports are redirected, so no other program has its mmap wrapped. Wine maps and unmaps images
 * under a lock of its own; other calls get here at any time, but touch no image. */
#include "inprocess/agent/wine/images.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "inprocess/agent/waits/descriptors.h"
#include "inprocess/agent/wine/wine.h"
#include "inprocess/writer/memory.h"
#include "inprocess/writer/module_table.h"
#include "inprocess/writer/sampler.h"
#include "inprocess/writer/sites.h"
#include "inprocess/writer/windows.h"

enum { MOST_IMAGES = 640, IMAGE_ALIGNMENT = 64 << 10, PAGE_BYTES = 4096 };

/* The offset of the PE signature in the DOS header, and the offsets of two fields from that signature. */
enum { SIGNATURE_OFFSET = 0x3C, SIZE_OF_IMAGE = 0x50, SIZE_OF_HEADERS = 0x54 };

static struct image {
    uintptr_t start; /* 0 once it is unmapped */
    uint32_t module;
} images[MOST_IMAGES];
static uint32_t image_count, next_to_reuse, is_adding;

static void retire_images(const void *start, size_t size) {
    for (uint32_t index = 0, count = ACQUIRE(image_count); index < count; index++) {
        uintptr_t found = LOAD(images[index].start);
        if (found && found - (uintptr_t)start < size && SWAP_IF(images[index].start, found, 0) && jd_self())
            jd_module_mark_unloaded(images[index].module);
    }
}

/* An image that is gone stays listed as long as it can, for stacks that refer to it. */
static struct image *free_image(void) {
    uint32_t module = image_count < MOST_IMAGES ? jd_module_claim() : JD_NO_MODULE;
    if (module != JD_NO_MODULE) {
        images[image_count].module = module;
        RELEASE(image_count, image_count + 1);
        return &images[image_count - 1];
    }
    for (uint32_t tries = 0; tries < image_count; tries++) {
        struct image *candidate = &images[next_to_reuse++ % image_count];
        if (!LOAD(candidate->start))
            return candidate;
    }
    return NULL;
}

static uint32_t word_at(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* The size of the image whose headers are just these bytes, or 0. */
static size_t image_size(const char *headers, size_t size) {
    size_t visible = size < PAGE_BYTES ? size : PAGE_BYTES;
    if ((uintptr_t)headers % IMAGE_ALIGNMENT || size > IMAGE_ALIGNMENT || size < SIZE_OF_HEADERS + 4 ||
        !jd_is_readable((uintptr_t)headers) || headers[0] != 'M' || headers[1] != 'Z')
        return 0;
    uint32_t signature = word_at(headers + SIGNATURE_OFFSET);
    if (signature > visible - (SIZE_OF_HEADERS + 4) || word_at(headers + signature) != word_at("PE\0"))
        return 0;
    size_t stated = word_at(headers + signature + SIZE_OF_HEADERS);
    return size == stated || size == (stated + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES
               ? word_at(headers + signature + SIZE_OF_IMAGE)
               : 0;
}

static uint32_t path_of(int fd) {
    static char path[JD_SITE_TEXT_MAX + 1];
    return jd_site_id(jd_descriptor_path(fd, path, sizeof path) ? path : "", "", 0);
}

static void add_if_image(const void *headers, size_t size, int fd) {
    size_t extent = image_size(headers, size);
    if (!extent || !jd_self() || !SWAP_IF(is_adding, 0, 1))
        return;
    retire_images(headers, extent);
    struct image *image = free_image();
    if (image) {
        struct jd_module *entry = jd_module_begin_change(image->module);
        entry->path = path_of(fd);
        entry->start = entry->bias = (uintptr_t)headers;
        entry->end = entry->start + extent;
        entry->load_ticks = jd_ticks();
        entry->unload_ticks = 0;
        jd_module_end_change(entry);
        RELEASE(image->start, (uintptr_t)headers);
    } else {
        jd_count_drop(JD_DROP_MODULES);
    }
    RELEASE(is_adding, 0);
}

/* Wine unmaps most memory by mapping its reservation again. */
static void *map(void *start, size_t size, int protection, int flags, int fd, off64_t offset) {
    void *mapped = jd_wine_map(start, size, protection, flags, fd, offset);
    if (mapped == MAP_FAILED || !(flags & MAP_FIXED))
        return mapped;
    if (flags & MAP_ANONYMOUS)
        retire_images(mapped, size);
    else if (flags & MAP_PRIVATE && !offset)
        add_if_image(mapped, size, fd);
    return mapped;
}

static int unmap(void *start, size_t size) {
    retire_images(start, size);
    return munmap(start, size);
}

static ssize_t read_at(int fd, void *to, size_t size, off64_t offset) {
    ssize_t count = pread64(fd, to, size, offset);
    if (count > 0 && !offset)
        add_if_image(to, (size_t)count, fd);
    return count;
}

/* The last thing that Wine does before a new thread enters Windows code is to unblock its signals. */
static int set_signal_mask(int how, const sigset_t *mask, sigset_t *old) {
    struct jd_thread *self = how == SIG_UNBLOCK ? jd_self() : NULL;
    if (self && !jd_windows_adopt_thread(self)) {
        jd_sampler_stop_thread(self);
        jd_count_drop(JD_DROP_TIMERS);
    }
    return pthread_sigmask(how, mask, old);
}

const struct jd_hook JD_NTDLL_IMPORTS[] = {
    {"mmap64", .replacement = (void *)map},
    {"pread64", .replacement = (void *)read_at},
#ifdef __LP64__ /* a 32-bit Wine uses the large forms alone */
    {"mmap", .replacement = (void *)map},
    {"pread", .replacement = (void *)read_at},
#endif
    {"munmap", .replacement = (void *)unmap},
    {"pthread_sigmask", .replacement = (void *)set_signal_mask},
    {0},
};
