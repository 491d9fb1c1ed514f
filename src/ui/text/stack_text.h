/* Stacks as text. */
#pragma once

#include "model/catalog.h"
#include "ui/text/printer.h"

/* "inflate < ... < load_level (level.c:88)". The frame at the index `placed`, if any, gets its file and line. */
void print_frames(const struct printer *printer, const struct stack *const *frames, size_t count, size_t placed);

/* The frames that say most, innermost first. `unusual` is as in struct culprit. */
void print_brief_stack(const struct printer *printer, const struct stack *stack, uint64_t unusual);

/* One frame a line. */
void print_whole_stack(const struct printer *printer, const struct stack *stack, int indent);

/* Likewise, but a long run of frames inside one library, or with no names, is told by its first and last. */
void print_folded_stack(const struct printer *printer, const struct stack *stack, int indent);
