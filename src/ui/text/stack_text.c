#include "ui/text/stack_text.h"

#include <string.h>

#include "analysis/cause/activities.h"
#include "ui/text/missing_names.h"

enum { BRIEF_FRAMES = 3, LEAST_FOLDED_FRAMES = 3 };

static void print_place(const struct printer *printer, const struct location *location) {
    if (location->file[0] && location->line)
        print(printer, FAINT, " (%s:%u)", base_name(location->file), location->line);
}

void print_frames(const struct printer *printer, const struct stack *const *frames, size_t count, size_t placed) {
    for (size_t index = 0; index < count; index++) {
        if (index)
            print(printer, FAINT, frames[index] == frames[index - 1]->caller ? " < " : " < ... < ");
        print_function(printer, CODE, frames[index]->location);
        if (index == placed)
            print_place(printer, frames[index]->location);
    }
}

static bool is_in_library(const struct stack *stack) {
    return strstr(base_name(stack->location->module), ".so");
}

/* How many frames lie inside the exported function through which a stripped library was entered; 0 if there is none. */
static uint32_t count_nameless(const struct stack *stack) {
    const struct stack *outer = stack;
    while (outer && outer->location->module == stack->location->module && outer->location->flags & LOCATION_UNNAMED)
        outer = outer->caller;
    bool is_found = outer && outer->location->module == stack->location->module && is_in_library(stack);
    return is_found ? stack->depth - outer->depth : 0;
}

/* Marks the innermost frame, and then those that on-time frames do not have; failing that, the next ones out. Of the
 * C library's frames, only the one that the program called says anything to its author. */
static size_t choose_frames(const struct stack *stack, uint64_t unusual, const struct stack **chosen) {
    for (; stack->caller && location_is_system(stack->location) &&
           (location_is_system(stack->caller->location) || !strcmp(stack->location->module, KERNEL_MODULE));
         unusual >>= 1)
        stack = stack->caller;
    for (uint32_t nameless = count_nameless(stack); nameless-- && stack->caller; unusual >>= 1)
        stack = stack->caller;
    size_t count = 0;
    chosen[count++] = stack;
    uint64_t outer_unusual = unusual & 1 ? 0 : unusual >> 1;
    for (stack = stack->caller; stack && count < BRIEF_FRAMES; stack = stack->caller, outer_unusual >>= 1)
        if ((!outer_unusual || outer_unusual & 1) && !location_is_system(stack->location) &&
            stack->location->function != chosen[count - 1]->location->function)
            chosen[count++] = stack;
    /* A third frame inside one library, such as a driver, says less than the call that led into it. */
    const struct location *last = chosen[count - 1]->location;
    if (count == BRIEF_FRAMES && is_in_library(chosen[count - 1]) &&
        (last->module == chosen[0]->location->module || last->flags & LOCATION_UNNAMED)) {
        for (stack = chosen[count - 1]; stack && is_in_library(stack);)
            stack = stack->caller;
        chosen[count - 1] = stack ? stack : chosen[count - 1];
    }
    return count;
}

static const struct stack *innermost_of_script(const struct stack *stack) {
    while (stack && !location_is_in_script(stack->location))
        stack = stack->caller;
    return stack;
}

/* What a script's author can change comes first, and then the native code that it had called. */
static void print_script_stack(const struct printer *printer, const struct stack *stack, const struct stack *script) {
    print(printer, CODE, "%s", script->location->function);
    print_place(printer, script->location);
    const struct stack *last = script;
    size_t count = 1;
    for (const struct stack *next = script; count < BRIEF_FRAMES && (next = innermost_of_script(next->caller));) {
        if (function_key(next->location) == function_key(last->location))
            continue;
        print(printer, FAINT, next == last->caller ? " < " : " < ... < ");
        print(printer, CODE, "%s", next->location->function);
        last = next;
        count++;
    }
    while (stack != script && stack->caller != script &&
           (stack->location->flags & LOCATION_UNNAMED || location_is_system(stack->location)))
        stack = stack->caller;
    if (stack == script)
        return;
    print(printer, PLAIN, ", inside ");
    print_function(printer, CODE, stack->location);
    if (!location_is_system(stack->location))
        print_place(printer, stack->location);
}

void print_brief_stack(const struct printer *printer, const struct stack *stack, uint64_t unusual) {
    const struct stack *script = innermost_of_script(stack);
    if (script) {
        print_script_stack(printer, stack, script);
        return;
    }
    const struct stack *chosen[BRIEF_FRAMES];
    size_t count = choose_frames(stack, unusual, chosen);
    /* The line that is given is the innermost of the program's own that a late frame alone has reached. */
    size_t placed = count;
    for (size_t index = count; index--;) {
        uint32_t inner = stack->depth - chosen[index]->depth;
        bool is_unusual = !unusual || (inner < 64 && unusual >> inner & 1);
        if (chosen[index]->location->line && !location_is_system(chosen[index]->location) &&
            (is_unusual || placed == count))
            placed = index;
    }
    print_frames(printer, chosen, count, placed);
}

/* Whether two frames would be printed as the same line. */
static bool look_alike(const struct location *one, const struct location *other) {
    return one->function == other->function && one->module == other->module && one->file == other->file &&
           one->line == other->line && one->flags == other->flags;
}

/* Neither a library's insides nor a stripped program's addresses say much to the reader. */
static bool says_little(const struct location *location) {
    return location_is_third_party(location) || location->flags & LOCATION_UNNAMED;
}

/* How many frames lie between this one and the outermost of a run of such frames in one module. */
static size_t count_inner_frames(const struct stack *stack) {
    if (!says_little(stack->location))
        return 0;
    size_t callers = 0;
    for (; stack->caller && stack->caller->location->module == stack->location->module &&
           says_little(stack->caller->location);
         stack = stack->caller)
        callers++;
    return callers ? callers - 1 : 0;
}

static void print_stack(const struct printer *printer, const struct stack *stack, int indent, bool folds) {
    for (; stack; stack = stack->caller) {
        const struct location *location = stack->location;
        print(printer, PLAIN, "%*s", indent, "");
        print_function(printer, location_is_system(location) ? PLAIN : CODE, location);
        print_place(printer, location);
        if (!location->line && !(location->flags & (LOCATION_UNNAMED | LOCATION_SCRIPT)) && !location_is_jit(location))
            print(printer, FAINT, " (%s)", base_name(location->module));
        if (location->flags & LOCATION_INLINED)
            print(printer, FAINT, " inlined");
        size_t calls = 1;
        for (; stack->caller && look_alike(stack->caller->location, location); stack = stack->caller)
            calls++;
        if (calls > 1)
            print(printer, FAINT, ", %zu calls deep", calls);
        end_line(printer);
        size_t inner = folds ? count_inner_frames(stack) : 0;
        if (inner >= LEAST_FOLDED_FRAMES) {
            print(printer, FAINT, "%*s(%zu more frames in %s)", indent, "", inner, base_name(location->module));
            end_line(printer);
            for (; inner && stack->caller; inner--)
                stack = stack->caller;
        }
        if (!stack->caller && stack->incomplete) {
            print(printer, FAINT, "%*s(its callers could not be unwound)", indent, "");
            end_line(printer);
        }
    }
}

void print_whole_stack(const struct printer *printer, const struct stack *stack, int indent) {
    print_stack(printer, stack, indent, false);
}

void print_folded_stack(const struct printer *printer, const struct stack *stack, int indent) {
    print_stack(printer, stack, indent, true);
}
