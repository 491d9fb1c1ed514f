/* What a recording lost, in words. */
#pragma once

#include "model/losses.h"
#include "ui/text/printer.h"

struct loss_words {
    char text[256];
};

/* "1 thread could not be sampled" */
struct loss_words loss_words(enum loss loss, uint64_t count);

/* A line for each kind that is not 0. */
void print_losses(const struct printer *printer, const uint64_t losses[LOSSES]);
