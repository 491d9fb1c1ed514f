/* Bytecode is never unloaded, so what is known about an address stays true. Both tables only grow, with no lock. */
#include "runtimes/guile/images.h"
#include "runtimes/guile/inprocess/state.h"

enum { CACHE_BITS = 16, PROBES = 8 };

struct jd_guile_layout jd_guile;

static struct tables {
    struct cached {
        uintptr_t ip;
        uint32_t function, line;
        uint32_t code; /* stored last */
    } cache[(1 << CACHE_BITS) + PROBES];
    struct jd_guile_image images[JD_GUILE_MAX_IMAGES];
} * tables;

bool jd_guile_map_tables(void) {
    tables = jd_map_anonymous(sizeof *tables);
    if (tables)
        jd_guile.images = (uintptr_t)tables->images;
    return tables;
}

/* An entry is counted before it is filled, but it has no addresses until `text_end` is stored. */
void jd_guile_add_image(uintptr_t data) {
    struct jd_tested_pages pages = {0};
    struct jd_memory memory = {jd_read_own_memory, &pages, false};
    struct jd_guile_image image;
    if (!jd_guile_read_image(&memory, data, &image))
        return;
    uint32_t index;
    do {
        index = LOAD(jd_guile.image_count);
        if (index == JD_GUILE_MAX_IMAGES) {
            jd_count_drop(JD_DROP_MODULES);
            return;
        }
    } while (!SWAP_IF(jd_guile.image_count, index, index + 1));
    uint64_t text_end = image.text_end;
    image.text_end = 0;
    tables->images[index] = image;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    tables->images[index].text_end = text_end;
}

/* Not inlined, so that only a miss takes the stack for a name and a path. */
static __attribute__((noinline)) struct jd_guile_location describe(struct jd_memory *memory, uint64_t ip) {
    struct jd_guile_procedure procedure;
    enum jd_guile_code code = jd_guile_describe(memory, &jd_guile, ip, &procedure);
    if (code != JD_GUILE_PROCEDURE)
        return (struct jd_guile_location){.code = code};
    const struct jd_guile_source *source = &procedure.source;
    return (struct jd_guile_location){code, jd_own_runtime.site(procedure.name, source->file, source->first_line),
                                      source->line};
}

struct jd_guile_location jd_guile_locate(struct jd_memory *memory, uint64_t ip) {
    struct cached *entry = &tables->cache[ip * UINT64_C(0x9E3779B97F4A7C15) >> (64 - CACHE_BITS)];
    for (int probe = 1; probe < PROBES && LOAD(entry->ip) && LOAD(entry->ip) != ip; probe++)
        entry++;
    if (ACQUIRE(entry->code) && entry->ip == ip)
        return (struct jd_guile_location){entry->code, entry->function, entry->line};
    struct jd_guile_location location = describe(memory, ip);
    if (location.code != JD_GUILE_NO_CODE && SWAP_IF(entry->ip, 0, (uintptr_t)ip)) {
        entry->function = location.function;
        entry->line = location.line;
        RELEASE(entry->code, location.code);
    }
    return location;
}

const struct jd_module *jd_guile_module_at(uint64_t address) {
    uint32_t count = ACQUIRE(jd_process.segment->header.module_count);
    for (uint32_t index = 0; index < count && index < JD_MAX_MODULES; index++) {
        const struct jd_module *module = &jd_process.segment->modules[index];
        if (address >= module->start && address < module->end && !module->unload_ticks)
            return module;
    }
    return NULL;
}
