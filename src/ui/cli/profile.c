/* judder profile */
#include "ui/text/profile.h"

#include "ui/cli/command.h"
#include "ui/cli/input.h"
#include "ui/cli/output_names.h"

enum { USUAL_ROWS = 30 };

static int show_profile(const char *path, struct analysis_options options, const struct profile_view *view, bool json) {
    struct analysis *analysis = analyse_file(path, options);
    if (!analysis)
        return EXIT_TROUBLE;
    const struct report *report = analysis_finish(analysis);
    bool has_profile = check_profile(path, report);
    if (has_profile && json) {
        print_profile_json(stdout, report, view);
    } else if (has_profile) {
        struct printer printer = printer_for(stdout);
        print_profile(&printer, report, view);
    }
    analysis_free(analysis);
    return finish_output(has_profile ? EXIT_DONE : EXIT_TROUBLE);
}

static int run(int count, char **words) {
    struct analysis_options options = {0};
    struct profile_view view = {0};
    uint64_t top = USUAL_ROWS;
    bool json = false;
    const struct flag flags[] = {
        {"tree", 0, VALUE_NONE, &view.tree, .help = "show who called whom, instead of a flat table"},
        {"by-thread", 0, VALUE_NONE, &view.by_thread, .help = "show each thread by itself"},
        {"late", 0, VALUE_NONE, &view.late, .help = "compare the work in hitches with the work in on-time frames"},
        {"off-cpu", 0, VALUE_NONE, &view.off_cpu, .help = "show where threads waited, instead of where they ran"},
        {"top", 0, VALUE_COUNT, &top, "N", "show this many rows of each table (30)", 1, 1e9},
        {"all", 0, VALUE_NONE, &view.all, .help = "show every row, and every branch of a tree"},
        SYMBOLS_FLAG(options),
        RANGE_FLAGS(options),
        ENCODING_FLAG,
        {"json", 0, VALUE_NONE, &json, .help = "print JSON, with every row"},
        {0},
    };
    char **files = read_flags(&PROFILE_COMMAND, flags, count, words, false);
    check_input_flags(&PROFILE_COMMAND, &options);
    if (files[0] && files[1])
        refuse_usage(&PROFILE_COMMAND, "profile reads one file, and was given %s and %s", files[0], files[1]);
    view.top = view.all ? SIZE_MAX : (size_t)top;
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    return show_profile(path, options, &view, json);
}

const struct command PROFILE_COMMAND = {"profile", "Show the time and the calls of each function",
                                        "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                        "judder profile --late --tree", run};
