/* The summary after a run: the answers to marks, the verdict, the worst causes and the best fixes, on one screen. */
#pragma once

#include "analysis/report.h"
#include "ui/text/printer.h"

/* With the caller's empty line before and after it, and its line on the saved file, this makes 24. */
enum { SUMMARY_LINES = 21 };

struct terminal_size {
    unsigned columns, rows; /* 0 if the output is no terminal */
};

struct terminal_size terminal_size_of(int fd);

/* Prints at most SUMMARY_LINES lines. It prints fewer if long lines would wrap and push the first off the terminal. */
void print_summary(const struct printer *printer, const struct report *report, struct terminal_size terminal);
