#include "ui/cli/page_file.h"

#include "ui/cli/input.h"

bool page_file_open(struct page_file *page, const char *const *inputs) {
    for (struct error error; page->path && *inputs; inputs++) {
        output_file_discard(&page->file);
        if (!output_file_open(&page->file, page->path, *inputs, &error)) {
            say("%s", error.text);
            return false;
        }
    }
    page->took_output = page->file.out == stdout;
    return true;
}

struct analysis *analyse_for_page(struct page_file *page, size_t run, const char *path,
                                  struct analysis_options options) {
    if (page->path)
        page_run_begin(&page->runs[run], &options);
    struct analysis *analysis = analyse_file(path, options);
    const struct report *report = analysis ? analysis_finish(analysis) : NULL;
    if (report && page->path)
        page_run_finish(&page->runs[run], report, strcmp(path, "-") != 0 ? path : "standard input");
    return analysis;
}

bool page_file_write(struct page_file *page, const struct comparison *comparison) {
    struct error error;
    if (!page->path)
        return true;
    print_page(page->file.out, page->runs, comparison);
    if (output_file_close(&page->file, &error))
        return true;
    say("%s", error.text);
    return false;
}

void page_file_free(struct page_file *page) {
    output_file_discard(&page->file);
    for (size_t run = 0; run < RUNS; run++)
        page_run_free(&page->runs[run]);
}
