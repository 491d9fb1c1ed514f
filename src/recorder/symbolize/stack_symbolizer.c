#include "recorder/symbolize/stack_symbolizer.h"

#include "base/memory.h"
#include "recorder/batch/interleave.h"
#include "recorder/symbolize/wine_layers.h"
#include "recorder/symbols/symbols.h"

/* The functions at one address, innermost first. */
struct place {
    struct code_address address;
    bool is_start_up; /* the C library's way into main or into a thread */
    size_t count;
    const struct location *locations[SYMBOLS_MAX_INLINED];
};

static size_t look_up(struct stack_symbolizer *symbolizer, const struct code_address *address,
                      struct source_frame frames[SYMBOLS_MAX_INLINED]) {
    if (!symbolizer->addresses) {
        symbolizer->addresses = symbolizer_new();
        if (symbolizer->debug_bytes)
            symbolizer_set_debug_budget(symbolizer->addresses, symbolizer->debug_bytes);
    }
    return symbolize(symbolizer->addresses, address->binary, address->address, frames);
}

static bool ends_with(const char *text, const char *end) {
    size_t length = strlen(text);
    return length >= strlen(end) && !strcmp(text + length - strlen(end), end);
}

/* A program holds judder's code too: the inline functions of the header, and all of a static libjudder. */
static bool is_judders(const char *module, const struct source_frame *frame) {
    return !strncmp(base_name(module), "libjudder", strlen("libjudder")) || ends_with(frame->file, "/judder.h") ||
           strstr(frame->file, "judder/src/inprocess/client/") || strstr(frame->file, "judder/src/inprocess/writer/");
}

static bool counts_calls(const struct source_frame *frame) {
    static const char *const PREFIXES[] = {"__fentry__", "__cyg_profile_func_", "jd_profile_count_call",
                                           "jd_count_call", "jd_runtime_count_call"};
    for (size_t index = 0; index < COUNT_OF(PREFIXES); index++)
        if (!strncmp(frame->function, PREFIXES[index], strlen(PREFIXES[index])))
            return true;
    return false;
}

static const struct place *remember(struct stack_symbolizer *symbolizer, uint64_t key, const struct place *place) {
    const struct place *kept = arena_copy(&symbolizer->arena, place,
                                          offsetof(struct place, locations) + place->count * sizeof *place->locations);
    map_put_pointer(&symbolizer->places, key, kept);
    return kept;
}

/* A script's function comes with its name, but in the collector's catalog. */
static const struct location *adopt_script_location(struct catalog *catalog, const struct location *named) {
    struct location location = *named;
    location.function = catalog_string(catalog, named->function);
    location.file = catalog_string(catalog, named->file);
    location.module = catalog_string(catalog, named->module);
    location.build_id = catalog_string(catalog, named->build_id);
    return catalog_location(catalog, &location);
}

static const struct place *place_of(struct stack_symbolizer *symbolizer, struct catalog *catalog,
                                    const struct code_address *address) {
    uint64_t key = hash_mix((uintptr_t)address->binary, address->address);
    const struct place *known = map_get_pointer(&symbolizer->places, key);
    if (known && known->address.binary == address->binary && known->address.address == address->address)
        return known;
    const struct location *script = script_location_at(address);
    if (script)
        return remember(symbolizer, key, &(struct place){*address, false, 1, {adopt_script_location(catalog, script)}});

    struct source_frame frames[SYMBOLS_MAX_INLINED];
    size_t count = look_up(symbolizer, address, frames);
    const struct binary *binary = address->binary;
    bool in_kernel = !binary && is_kernel_address(address->address);
    const char *module = binary ? binary->path : in_kernel ? KERNEL_MODULE : "";
    const char *kernel_function =
        in_kernel ? kernel_function_at(&symbolizer->kernel, address->address, &frames->entry) : NULL;
    if (kernel_function)
        frames[0] = (struct source_frame){kernel_function, "", frames->entry, .named = true};
    struct build_id_text build_id = binary_build_id(binary);
    struct place place = {*address, .count = 0};
    for (const struct source_frame *frame = frames; frame < frames + count; frame++) {
        if (counts_calls(frame)) {
            const char *none = catalog_string(catalog, "");
            struct location marker = {catalog_string(catalog, JD_COUNTING_FUNCTION), none, none, none, .address = 0};
            return remember(symbolizer, key, &(struct place){*address, false, 1, {catalog_location(catalog, &marker)}});
        }
        if (is_judders(module, frame))
            continue;
        struct location location = {catalog_string(catalog, frame->function),
                                    catalog_string(catalog, frame->file),
                                    catalog_string(catalog, module),
                                    catalog_string(catalog, build_id.text),
                                    address->address,
                                    frame->entry,
                                    frame->line,
                                    (frame->inlined ? LOCATION_INLINED : 0u) | (frame->named ? 0u : LOCATION_UNNAMED),
                                    frame->function_line,
                                    frame->function_file ? catalog_string(catalog, frame->function_file) : NULL};
        location.flags |= frame->spins ? LOCATION_SPIN : 0u;
        location.flags |= binary && binary->is_preloaded ? LOCATION_PRELOADED : 0u;
        location.flags |= frame->exceeds_budget ? LOCATION_LINES_UNREAD : 0u;
        location.flags |= is_wine_layer(binary) ? LOCATION_WINE : 0u;
        place.locations[place.count++] = catalog_location(catalog, &location);
        place.is_start_up = !in_kernel && (location_is_system(&location) || is_windows_start_up(&location));
    }
    return remember(symbolizer, key, &place);
}

const struct stack *stack_symbolizer_name(struct stack_symbolizer *symbolizer, struct catalog *catalog,
                                          const struct raw_stack *raw) {
    const struct stack *stack = NULL;
    for (uint32_t depth = raw ? raw->depth : 0; depth--;) {
        const struct place *place = place_of(symbolizer, catalog, &raw->frames[depth]);
        /* The root, which is _start or clone, and the C library's frames after it are the same in every stack. */
        if (raw->whole && !stack && depth && (depth == raw->depth - 1 || place->is_start_up))
            continue;
        /* The C library's work for the call counter is part of the counter's frame. */
        if (is_counting_calls(stack) &&
            (place->is_start_up || (place->count && place->locations[0] == stack->location)))
            continue;
        for (size_t index = place->count; index--;)
            stack = add_or_fold_frame(catalog, stack, place->locations[index], !raw->whole);
    }
    return stack;
}

const struct stack *stack_symbolizer_name_function(struct stack_symbolizer *symbolizer, struct catalog *catalog,
                                                   const struct code_address *address) {
    const struct place *place = place_of(symbolizer, catalog, address);
    return place->count ? catalog_stack(catalog, NULL, place->locations[place->count - 1], false) : NULL;
}

void stack_symbolizer_forget(struct stack_symbolizer *symbolizer) {
    map_free(&symbolizer->places);
    arena_free(&symbolizer->arena);
}

void stack_symbolizer_free(struct stack_symbolizer *symbolizer) {
    stack_symbolizer_forget(symbolizer);
    kernel_symbols_free(&symbolizer->kernel);
    symbolizer_free(symbolizer->addresses);
}
