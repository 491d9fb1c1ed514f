#include "recorder/sources/drm/fdinfo.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/units.h"
#include "model/gpu.h"

/* Drivers give one or more of these for each region of memory. The first that a driver has is the best. */
enum memory_kind { MEMORY_RESIDENT, MEMORY_OLD_NAME, MEMORY_TOTAL, MEMORY_KINDS };

struct parser {
    struct drm_fdinfo *info;
    const char *key, *value; /* of the current line */
    size_t key_length, value_length;
    const char *name; /* what follows the prefix that last matched */
    bool has_driver, has_client, has_memory[MEMORY_KINDS], has_evicted;
    uint64_t memory_bytes[MEMORY_KINDS];
    bool has_resident_video;
    uint64_t total_video_bytes, resident_video_bytes;
};

static bool key_starts(struct parser *parser, const char *prefix) {
    parser->name = parser->key + strlen(prefix);
    return parser->key_length >= strlen(prefix) && !strncmp(parser->key, prefix, strlen(prefix));
}

static bool key_is(struct parser *parser, const char *key) {
    return parser->key_length == strlen(key) && key_starts(parser, key);
}

/* Scales a size to bytes. Any other unit, but for ns, makes the line unknown. */
static bool read_number(const struct parser *parser, uint64_t *number) {
    static const struct {
        const char *unit;
        int shift;
    } UNITS[] = {{"", 0}, {" ns", 0}, {" KiB", 10}, {" kB", 10}, {" MiB", 20}, {" GiB", 30}};
    char *end;
    if (*parser->value < '0' || *parser->value > '9')
        return false;
    uint64_t digits = strtoull(parser->value, &end, 10);
    size_t length = (size_t)(parser->value + parser->value_length - end);
    for (size_t index = 0; index < sizeof UNITS / sizeof *UNITS; index++) {
        if (length == strlen(UNITS[index].unit) && !strncmp(end, UNITS[index].unit, length)) {
            *number = digits << UNITS[index].shift;
            return digits < (uint64_t)TIME_MAX >> UNITS[index].shift;
        }
    }
    return false;
}

/* The engine that the key names. Past the limit, it is `spare`. */
static struct drm_engine *engine_of(const struct parser *parser, struct drm_engine *spare) {
    struct drm_fdinfo *info = parser->info;
    uint64_t key = hash_bytes(parser->name, (size_t)(parser->key + parser->key_length - parser->name));
    for (size_t index = 0; index < info->engine_count; index++)
        if (info->engines[index].key == key)
            return &info->engines[index];
    struct drm_engine *engine = info->engine_count < DRM_MAX_ENGINES ? &info->engines[info->engine_count++] : spare;
    engine->key = key;
    return engine;
}

static void add_size(uint64_t *sum, uint64_t bytes) {
    *sum = *sum + bytes < (uint64_t)TIME_MAX ? *sum + bytes : (uint64_t)TIME_MAX;
}

static void add_memory(struct parser *parser, enum memory_kind kind, uint64_t bytes) {
    parser->has_memory[kind] = true;
    add_size(&parser->memory_bytes[kind], bytes);
    if (kind == MEMORY_OLD_NAME || (strncmp(parser->name, "vram", 4) != 0 && strncmp(parser->name, "local", 5) != 0))
        return;
    parser->has_resident_video |= kind == MEMORY_RESIDENT;
    add_size(kind == MEMORY_TOTAL ? &parser->total_video_bytes : &parser->resident_video_bytes, bytes);
}

static void take_number(struct parser *parser, uint64_t number) {
    struct drm_engine spare = {0};
    if (key_is(parser, "drm-client-id")) {
        parser->info->client = number;
        parser->has_client = true;
    } else if (key_starts(parser, "drm-engine-capacity-")) {
        engine_of(parser, &spare)->capacity = number;
    } else if (key_starts(parser, "drm-engine-")) {
        struct drm_engine *engine = engine_of(parser, &spare);
        engine->busy_ns = number;
        engine->has_ns = true;
        parser->info->known |= GPU_USAGE_BUSY;
    } else if (key_starts(parser, "drm-cycles-")) {
        engine_of(parser, &spare)->cycles = number;
    } else if (key_starts(parser, "drm-total-cycles-")) {
        engine_of(parser, &spare)->total_cycles = number;
        parser->info->known |= GPU_USAGE_BUSY;
    } else if (key_starts(parser, "drm-resident-")) {
        add_memory(parser, MEMORY_RESIDENT, number);
    } else if (key_starts(parser, "drm-memory-")) {
        add_memory(parser, MEMORY_OLD_NAME, number);
    } else if (key_starts(parser, "drm-total-")) {
        add_memory(parser, MEMORY_TOTAL, number);
    } else if (key_is(parser, "amd-evicted-vram")) {
        parser->info->evicted_bytes = number;
        parser->has_evicted = true;
    }
}

static void take_line(struct parser *parser, const char *line, size_t length) {
    const char *colon = memchr(line, ':', length);
    if (!colon)
        return;
    parser->key = line;
    parser->key_length = (size_t)(colon - line);
    parser->value = colon + 1 + strspn(colon + 1, " \t");
    parser->value_length = (size_t)(line + length - parser->value);
    uint64_t number;
    if (key_is(parser, "drm-driver") || key_is(parser, "drm-pdev")) {
        parser->has_driver |= key_is(parser, "drm-driver");
        parser->info->device += hash_bytes(parser->value, parser->value_length);
    } else if (read_number(parser, &number)) {
        take_number(parser, number);
    }
}

bool parse_drm_fdinfo(const char *text, struct drm_fdinfo *info) {
    *info = (struct drm_fdinfo){0};
    struct parser parser = {.info = info};
    /* A last line with no end was cut off. */
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        take_line(&parser, text, (size_t)(end - text));
    for (size_t kind = MEMORY_KINDS; kind--;) {
        info->known |= parser.has_memory[kind] ? GPU_USAGE_MEMORY : 0;
        info->memory_bytes = parser.has_memory[kind] ? parser.memory_bytes[kind] : info->memory_bytes;
    }
    if (!parser.has_evicted && parser.has_resident_video && parser.total_video_bytes > parser.resident_video_bytes)
        info->evicted_bytes = parser.total_video_bytes - parser.resident_video_bytes;
    info->known |=
        parser.has_evicted || (parser.has_resident_video && parser.total_video_bytes) ? GPU_USAGE_EVICTION : 0;
    info->is_eviction_inferred = !parser.has_evicted;
    info->resident_video_bytes = parser.resident_video_bytes;
    return parser.has_driver && parser.has_client;
}
