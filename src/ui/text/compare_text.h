/* A comparison as text. */
#pragma once

#include "analysis/compare/answer.h"
#include "ui/text/printer.h"

void print_comparison(const struct printer *printer, const struct comparison *comparison, size_t most_causes);

/* The closing sentences, with no end of line, and the style that suits them: GOOD, BAD, WARNING or PLAIN. */
void print_comparison_answer(const struct printer *printer, const struct comparison *comparison);
enum style comparison_style(const struct comparison *comparison);

/* Why a pair was not compared, or what to beware of in its figures. */
void print_pair_caveats(const struct printer *printer, const struct stream_pair *pair);

/* Why there is no verdict, on standard error. `stream_name` is what the user asked for, or null. */
void say_why_no_verdict(const struct comparison *comparison, const char *stream_name);
