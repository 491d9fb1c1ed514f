/* judder compare */
#include "ui/cli/input.h"
#include "ui/cli/page_file.h"
#include "ui/text/compare_json.h"
#include "ui/text/compare_text.h"

enum { USUAL_CAUSES = 8 };

struct request {
    struct analysis_options options;
    const char *stream_name;
    bool all, json, screen;
    struct page_file page;
};

static int compare_and_print(const struct compared_run runs[RUNS], struct request *request) {
    struct comparison comparison = compare_runs(runs, request->stream_name);
    struct printer printer = printer_for(stdout);
    if (!page_file_write(&request->page, &comparison)) {
        comparison_free(&comparison);
        return EXIT_TROUBLE;
    }
    if (request->json && !request->page.took_output)
        print_json(stdout, comparison_json(&comparison));
    else if (!request->page.took_output)
        print_comparison(&printer, &comparison, request->all ? SIZE_MAX : USUAL_CAUSES);
    int status = finish_output(comparison.outcome == OUTCOME_WORSE ? EXIT_GATE_FAILED : EXIT_DONE);
    if (comparison.outcome == OUTCOME_NO_VERDICT) {
        say_why_no_verdict(&comparison, request->stream_name);
        status = EXIT_TROUBLE;
    }
    comparison_free(&comparison);
    return status;
}

static int compare_files(char **files, struct request *request) {
    struct compared_run runs[RUNS] = {0};
    struct analysis *analyses[RUNS] = {0};
    for (enum run run = 0; run < RUNS; run++) {
        struct analysis_options options = request->options;
        options.on_gpu_time = gpu_series_add;
        options.gpu_context = &runs[run].gpu_series;
        options.on_frame = compared_run_add;
        options.on_picture = compared_run_add_picture;
        options.context = options.picture_context = &runs[run];
        runs[run].screen_counts = request->screen;
        analyses[run] = analyse_for_page(&request->page, run, files[run], options);
        if (!analyses[run])
            break;
        runs[run].name = strcmp(files[run], "-") != 0 ? files[run] : "standard input";
        runs[run].report = analysis_so_far(analyses[run]);
    }
    int status = analyses[RUN_NEW] ? compare_and_print(runs, request) : EXIT_TROUBLE;
    for (enum run run = 0; run < RUNS; run++) {
        compared_run_free(&runs[run]);
        if (analyses[run])
            analysis_free(analyses[run]);
    }
    return status;
}

static int run_command(int count, char **words) {
    struct request request = {0};
    const struct flag flags[] = {
        {"stream", 0, VALUE_TEXT, &request.stream_name, "NAME",
         .help = "compare only the streams of this name or kind"},
        {"all", 0, VALUE_NONE, &request.all, .help = "list every cause that changed, not just the worst"},
        {"screen", 0, VALUE_NONE, &request.screen, .help = "let times on screen and holdups count towards the verdict"},
        INPUT_FLAGS(request.options),
        {"json", 0, VALUE_NONE, &request.json, .help = "print JSON"},
        HTML_FLAG(request.page),
        {0},
    };
    char **files = read_flags(&COMPARE_COMMAND, flags, count, words, false);
    check_input_flags(&COMPARE_COMMAND, &request.options);
    if (!files[0] || !files[1] || files[2])
        refuse_usage(&COMPARE_COMMAND, "compare reads two files, the old run and the new");
    if (!strcmp(files[0], "-") && !strcmp(files[1], "-"))
        refuse_usage(&COMPARE_COMMAND, "only one of the two files can be standard input");
    bool is_open = page_file_open(&request.page, (const char *const *)files);
    int status = is_open ? compare_files(files, &request) : EXIT_TROUBLE;
    page_file_free(&request.page);
    return status;
}

const struct command COMPARE_COMMAND = {
    "compare", "Tell whether a new run is worse than an old one, or better",
    "[OPTION...] OLD NEW\nEach is a recording or a frame log. Exits with 1 if NEW is worse, 0 if not, and 2 with no "
    "verdict.",
    "judder compare --from 10s before.judder after.judder", run_command};
