/* --html: collects what the page needs while the files are read, and writes it. */
#pragma once

#include "ui/cli/command.h"
#include "ui/cli/output_file.h"
#include "ui/page/page.h"

struct page_file {
    const char *path; /* if null, no page was asked for, and all that follows does nothing */
    struct output_file file;
    struct page_run runs[RUNS];
    bool took_output; /* the page goes to standard output, so nothing else may be printed there */
};

// clang-format off
#define HTML_FLAG(page) \
    {"html", 0, VALUE_TEXT, &(page).path, "OUT", .help = "also write an HTML report; with -, print only the HTML"}
// clang-format on

/* `inputs` ends with a null. Says what is wrong, and returns false, if the page cannot be written. */
bool page_file_open(struct page_file *page, const char *const *inputs);

/* As analyse_file, but the analysis is finished. `run` is 0 unless there are two. */
struct analysis *analyse_for_page(struct page_file *page, size_t run, const char *path,
                                  struct analysis_options options);

/* `comparison` is null for one run. Says what is wrong, and returns false, if the page could not be written. */
bool page_file_write(struct page_file *page, const struct comparison *comparison);

/* A page that was not written leaves no file. */
void page_file_free(struct page_file *page);
