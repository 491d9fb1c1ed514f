/* The words for those outside a thread that held it up. */
#pragma once

#include <jansson.h>

#include "analysis/cause/cause.h"
#include "ui/text/printer.h"

/* "the process indexer (pid 4121)" */
void print_outsider(const struct printer *printer, const struct outsider *outsider);

/* What follows "had no CPU": ": the process indexer (pid 4121) used it". */
void print_contender(const struct printer *printer, const struct outsider *contender);

/* The end of a cause's sentence: what its peer did, or why the scheduler let its contender win. It may be nothing. */
void print_outsider_clause(const struct printer *printer, const struct cause *cause);

/* What follows "was", such as "stopped". Null if it is no peer, or its state is not known. */
const char *peer_state_words(const struct outsider *peer);

json_t *outsider_json(const struct outsider *outsider);
