/* The recorder's side of the bell in wire/bell.h. */
#pragma once

#include "wire/bell.h"

/* Makes and maps the bell's file. If that fails, no program can ring, and the result is a private bell. */
struct jd_bell *bell_make(const char *folder);

struct jd_bell bell_read(const struct jd_bell *bell);

/* Sleeps until CLOCK_MONOTONIC has that time, or the word is no longer `seen`. May return early. */
void bell_wait(uint32_t *word, uint32_t seen, int64_t until_ns);

/* Rings both words. Allocates nothing, and raises no signal. */
void bell_ring(struct jd_bell *bell);
