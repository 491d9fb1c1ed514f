/* Causes, waits and stacks in plain words. */
#pragma once

#include "analysis/cause/cause.h"
#include "model/losses.h"
#include "output/printer.h"

void print_actor(const struct printer *printer, const struct actor *actor);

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

/* "a mutex", "a read" */
const char *wait_noun(enum jd_wait wait);

struct loss_words {
    char text[256];
};

/* "1 thread could not be sampled" */
struct loss_words loss_words(enum loss loss, uint64_t count);

/* A line for each kind that is not 0. */
void print_losses(const struct printer *printer, const uint64_t losses[LOSSES]);
