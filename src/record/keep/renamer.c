#include "record/keep/renamer.h"

#include "base/memory.h"
#include "capture/format.h"

/* A reader does not share the machine with a game. */
enum { DEBUG_BYTES = 1 << 30, MAX_OPEN_FILES = 256 };

bool renamer_start(struct renamer *renamer, const char *folder, struct error *error) {
    renamer->namer.debug_bytes = DEBUG_BYTES;
    return symbol_folder_read(&renamer->folder, folder, error);
}

static const struct binary *binary_for(struct renamer *renamer, const struct location *location) {
    uint64_t key = hash_mix((uintptr_t)location->module, (uintptr_t)location->build_id);
    void *found = map_get_pointer(&renamer->modules, key);
    if (!found) {
        found = renamer->open_files < MAX_OPEN_FILES
                    ? symbol_folder_open(&renamer->folder, location->module, location->build_id)
                    : NULL;
        renamer->open_files += found != NULL;
        found = found ? found : renamer;
        map_put_pointer(&renamer->modules, key, found);
    }
    return found == renamer ? NULL : found;
}

/* The functions at its address, as a stack of their own; null if the folder knows no more than the recording. */
static const struct stack *look_up(struct renamer *renamer, const struct location *location) {
    if (location->file[0] || location->flags & (LOCATION_INLINED | LOCATION_SCRIPT))
        return NULL;
    renamer->lacked_names |= (location->flags & LOCATION_UNNAMED) != 0;
    const struct binary *binary = binary_for(renamer, location);
    if (!binary)
        return NULL;
    struct raw_stack *raw = allocate(raw_stack_size(1));
    raw->depth = 1;
    raw->frames[0] = (struct code_address){binary, location->address};
    const struct stack *named = namer_name(&renamer->namer, renamer->catalog, raw);
    free(raw);
    return named && !(named->location->flags & LOCATION_UNNAMED) ? named : NULL;
}

static const struct stack *graft(struct renamer *renamer, const struct stack *caller, const struct stack *named,
                                 const struct stack *old) {
    if (named->caller)
        caller = graft(renamer, caller, named->caller, old);
    struct location location = *named->location;
    location.module = old->location->module;
    return catalog_stack(renamer->catalog, caller, catalog_location(renamer->catalog, &location), old->incomplete);
}

static const struct stack *rename_stack(struct renamer *renamer, const struct stack *old) {
    const struct stack *stack = old ? map_get_pointer(&renamer->stacks, (uintptr_t)old) : NULL;
    if (stack || !old)
        return stack;
    const struct stack *caller = rename_stack(renamer, old->caller);
    const struct stack *named = look_up(renamer, old->location);
    stack = named ? graft(renamer, caller, named, old)
                  : catalog_stack(renamer->catalog, caller, old->location, old->incomplete);
    map_put_pointer(&renamer->stacks, (uintptr_t)old, stack);
    return stack;
}

void renamer_add(void *context, const struct entry *entry) {
    struct renamer *renamer = context;
    struct entry renamed = *entry;
    for (const struct field *field = ENTRY_FIELDS[entry->type]; field && field->kind != FIELD_END; field++) {
        void *member = (char *)&renamed + field->offset;
        if (field->kind == FIELD_STACK)
            *(const struct stack **)member = rename_stack(renamer, *(const struct stack **)member);
    }
    renamer->on_entry(renamer->context, &renamed);
}

void renamer_free(struct renamer *renamer) {
    namer_free(&renamer->namer);
    MAP_EACH (entry, renamer->modules)
        if (map_entry_pointer(entry) != renamer)
            binary_close(map_entry_pointer(entry));
    map_free(&renamer->modules);
    map_free(&renamer->stacks);
    symbol_folder_free(&renamer->folder);
}
