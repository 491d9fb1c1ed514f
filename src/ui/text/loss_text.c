#include "ui/text/loss_text.h"

struct loss_words loss_words(enum loss loss, uint64_t count) {
    const struct loss_description *description = &LOSS_DESCRIPTIONS[loss];
    struct loss_words words;
    snprintf(words.text, sizeof words.text, "%s %s %s", count_words(count).text,
             count == 1 ? description->one : description->many, description->rest);
    return words;
}

void print_losses(const struct printer *printer, const uint64_t losses[LOSSES]) {
    for (enum loss loss = 0; loss < LOSSES; loss++) {
        if (losses[loss]) {
            print(printer, WARNING, "%s.", loss_words(loss, losses[loss]).text);
            end_line(printer);
        }
    }
}
