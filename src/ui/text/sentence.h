/* Causes, waits and stacks in plain words. */
#pragma once

#include "analysis/cause/cause.h"
#include "model/losses.h"
#include "ui/text/printer.h"

void print_thread_group(const struct printer *printer, const struct thread_group *thread_group);
int thread_group_width(const struct thread_group *thread_group);

/* "game waited on a mutex for loader, which ran inflate < decode_texture (texture.c:88)" */
void print_cause(const struct printer *printer, const struct cause *cause);

/* The same as plain text, which the caller frees. */
char *cause_sentence(const struct cause *cause);

/* What evidence an unknown cause lacked and how to get it; null for any other. */
const char *missing_advice(enum missing missing);

/* The frames that say most, innermost first. `unusual` is as in struct culprit. */
void print_brief_stack(const struct printer *printer, const struct stack *stack, uint64_t unusual);

/* One frame a line. */
void print_whole_stack(const struct printer *printer, const struct stack *stack, int indent);

struct loss_words {
    char text[256];
};

/* "1 thread could not be sampled" */
struct loss_words loss_words(enum loss loss, uint64_t count);

/* A line for each kind that is not 0. */
void print_losses(const struct printer *printer, const uint64_t losses[LOSSES]);
