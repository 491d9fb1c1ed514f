#include "recorder/symbolize/offline_symbolizer.h"

#include <limits.h>

#include "base/memory.h"
#include "formats/recording/format.h"
#include "recorder/launch/programs.h"
#include "recorder/symbols/pdb/llvm_symbolizer.h"
#include "recorder/symbols/pdb/pdb_code.h"

/* A report does not share the machine with a game, so it may take more memory than a recorder. */
enum { DEBUG_BYTES = 1 << 30, MAX_OPEN_FILES = 256 };

bool offline_symbolizer_start(struct offline_symbolizer *offline, const char *folder, struct error *error) {
    offline->stack_symbolizer.debug_bytes = DEBUG_BYTES;
    return symbol_folder_read(&offline->folder, folder, error);
}

static void say_if_unreadable(const struct binary *binary) {
    char path[PATH_MAX];
    if (binary && binary->kind == &PDB_CODE && find_program(LLVM_SYMBOLIZER, path, sizeof path))
        say("%s needs " LLVM_SYMBOLIZER ", which is not in PATH; install the package llvm", binary->path);
}

static const struct binary *binary_for(struct offline_symbolizer *offline, const struct location *location) {
    uint64_t key = hash_mix((uintptr_t)location->module, (uintptr_t)location->build_id);
    void *found = map_get_pointer(&offline->modules, key);
    if (!found) {
        found = offline->open_files < MAX_OPEN_FILES
                    ? symbol_folder_open(&offline->folder, location->module, location->build_id)
                    : NULL;
        say_if_unreadable(found);
        offline->open_files += found != NULL;
        found = found ? found : offline;
        map_put_pointer(&offline->modules, key, found);
    }
    return found == offline ? NULL : found;
}

/* The functions at a location's address, as a stack of their own; null if the folder knows no more than the recording.
 */
static const struct stack *look_up(struct offline_symbolizer *offline, const struct location *location) {
    if (location->file[0] || location->flags & (LOCATION_INLINED | LOCATION_SCRIPT))
        return NULL;
    offline->lacked_names |= (location->flags & LOCATION_UNNAMED) != 0;
    const struct binary *binary = binary_for(offline, location);
    if (!binary)
        return NULL;
    struct raw_stack *raw = allocate(raw_stack_size(1));
    raw->depth = 1;
    raw->frames[0] = (struct code_address){binary, location->address};
    const struct stack *named = stack_symbolizer_name(&offline->stack_symbolizer, offline->catalog, raw);
    free(raw);
    return named && !(named->location->flags & LOCATION_UNNAMED) ? named : NULL;
}

/* Puts the frames of `named` on top of `caller`, in place of the innermost frame of `old`. */
static const struct stack *replace_frame(struct offline_symbolizer *offline, const struct stack *caller,
                                         const struct stack *named, const struct stack *old) {
    if (named->caller)
        caller = replace_frame(offline, caller, named->caller, old);
    struct location location = *named->location;
    location.module = old->location->module;
    /* A debug file has no code, and names must not change what a thread is taken to have done. */
    location.flags = (location.flags & ~(uint32_t)LOCATION_SPIN) | (old->location->flags & LOCATION_SPIN);
    location.flags |= old->location->flags & (LOCATION_PRELOADED | LOCATION_WINE);
    return catalog_stack(offline->catalog, caller, catalog_location(offline->catalog, &location), old->incomplete);
}

static const struct stack *rename_stack(struct offline_symbolizer *offline, const struct stack *old) {
    const struct stack *stack = old ? map_get_pointer(&offline->renames->named, (uintptr_t)old) : NULL;
    if (stack || !old)
        return stack;
    const struct stack *caller = rename_stack(offline, old->caller);
    const struct stack *named = look_up(offline, old->location);
    stack = named ? replace_frame(offline, caller, named, old)
                  : catalog_stack(offline->catalog, caller, old->location, old->incomplete);
    map_put_pointer(&offline->renames->named, (uintptr_t)old, stack);
    return stack;
}

void offline_symbolizer_add(void *context, const struct entry *entry) {
    struct offline_symbolizer *offline = context;
    struct entry renamed = *entry;
    for (const struct field *field = ENTRY_FIELDS[entry->type]; field && field->kind != FIELD_END; field++) {
        void *member = (char *)&renamed + field->offset;
        if (field->kind != FIELD_STACK)
            continue;
        const struct stack *recorded = *(const struct stack **)member;
        const struct stack *named = rename_stack(offline, recorded);
        bool is_event = entry->type == ENTRY_EVENT || entry->type == ENTRY_PAUSE || entry->type == ENTRY_STALL_THREAD;
        if (!is_event && (entry->type != ENTRY_SPENT || member != &renamed.spent.stack))
            *(const struct stack **)member = named;
        else if (recorded && is_event && (entry->event.type != EVENT_SAMPLE || entry->event.wait))
            map_put(&offline->renames->exact, (uintptr_t)recorded, true);
    }
    offline->on_entry(offline->context, &renamed);
}

void offline_symbolizer_free(struct offline_symbolizer *offline) {
    stack_symbolizer_free(&offline->stack_symbolizer);
    MAP_EACH (entry, offline->modules)
        if (map_entry_pointer(entry) != offline)
            binary_close(map_entry_pointer(entry));
    map_free(&offline->modules);
    symbol_folder_free(&offline->folder);
}
