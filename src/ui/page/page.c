#include "ui/page/page.h"

#include "ui/page/assets.h"
#include "ui/page/data.h"

/* In JSON a '<' can stand only inside a string. With none left, no name can end the element that holds the data. */
static int write_without_tags(const char *text, size_t size, void *out) {
    for (const char *tag; (tag = memchr(text, '<', size)); size -= (size_t)(tag + 1 - text), text = tag + 1) {
        fwrite(text, 1, (size_t)(tag - text), out);
        fputs("\\u003c", out);
    }
    fwrite(text, 1, size, out);
    return 0;
}

/* Only this script and this style may run, nothing may be fetched, and no string may become markup. */
static void print_policy(FILE *out) {
    json_t *script = base64_json(PAGE_SCRIPT.sha256, sizeof PAGE_SCRIPT.sha256);
    json_t *style = base64_json(PAGE_STYLE.sha256, sizeof PAGE_STYLE.sha256);
    fprintf(out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'sha256-%s'; "
            "style-src 'sha256-%s'; img-src data:; base-uri 'none'; form-action 'none'; "
            "require-trusted-types-for 'script'; trusted-types 'none'\">\n",
            json_string_value(script), json_string_value(style));
    json_decref(script);
    json_decref(style);
}

static json_t *page_data(const struct page_run *runs, const struct comparison *comparison) {
    struct tables tables = tables_new();
    json_t *all = json_array();
    for (size_t run = 0; run < (comparison ? RUNS : 1); run++)
        json_array_append_new(all, run_data(&tables, &runs[run]));
    json_t *data = json_pack("{s:s, s:o, s:o}", "version", JUDDER_VERSION, "runs", all, "comparison",
                             comparison ? comparison_data(comparison) : json_null());
    tables_finish(&tables, data);
    return data;
}

void print_page(FILE *out, const struct page_run *runs, const struct comparison *comparison) {
    fputs("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n", out);
    print_policy(out);
    fprintf(out,
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>judder</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>%s</style>\n"
            "<noscript>This report is drawn by a script, which the browser has turned off.</noscript>\n"
            "<script id=\"data\" type=\"application/json\">",
            (const char *)PAGE_STYLE.text);
    json_t *data = page_data(runs, comparison);
    json_dump_callback(data, write_without_tags, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(data);
    fprintf(out, "</script>\n<script type=\"module\">%s</script>\n</html>\n", (const char *)PAGE_SCRIPT.text);
}
