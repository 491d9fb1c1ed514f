#include "model/waits.h"

#define WAIT_WORDS(id, class, trait, ...) {__VA_ARGS__},

const struct wait_words *wait_words(enum jd_wait wait) {
    static const struct wait_words WORDS[JD_WAITS] = {JD_WAIT_TABLE(WAIT_WORDS)};
    return &WORDS[wait < JD_WAITS ? wait : JD_WAIT_NONE];
}
