/* judder stats */
#include "base/error.h"
#include "ui/cli/input.h"
#include "ui/cli/output_names.h"
#include "ui/text/statistics.h"

static int print_chosen(const char *path, const struct report *report, bool json, bool zones) {
    const struct statistics *statistics = &report->statistics;
    if (!statistics->processes.count) {
        say("%s holds no statistics%s", path,
            report->is_log  ? ": it is a frame log"
            : report->to_ns ? " in that range"
                            : "");
        return EXIT_TROUBLE;
    }
    if (json) {
        print_statistics_json(stdout, report);
        return EXIT_DONE;
    }
    print_statistics(stdout, statistics);
    struct printer printer = printer_for(stdout);
    if (zones)
        print_zone_table(&printer, report, SIZE_MAX);
    if (statistics->processes_left_out)
        say("the statistics of %s are left out", counted_words(statistics->processes_left_out, "more process").text);
    if (!report->whole)
        say("%s does not hold the end of the run", path);
    return EXIT_DONE;
}

static int run(int count, char **words) {
    struct analysis_options options = {0};
    bool json = false;
    bool zones = false;
    const struct flag flags[] = {
        {"zones", 0, VALUE_NONE, &zones, .help = "add a table of the time in each zone"},
        INPUT_FLAGS(options),
        {"json", 0, VALUE_NONE, &json, .help = "print JSON, with the zones"},
        {0},
    };
    char **files = read_flags(&STATS_COMMAND, flags, count, words, false);
    check_input_flags(&STATS_COMMAND, &options);
    if (files[0] && files[1])
        refuse_usage(&STATS_COMMAND, "stats reads one file, and was given %s and %s", files[0], files[1]);
    const char *path = given_or_newest(files[0]);
    if (!path)
        return EXIT_TROUBLE;
    struct analysis *analysis = analyse_file(path, options);
    if (!analysis)
        return EXIT_TROUBLE;
    int status = print_chosen(path, analysis_finish(analysis), json, zones);
    analysis_free(analysis);
    return finish_output(status);
}

const struct command STATS_COMMAND = {"stats", "Print a run's times, memory and statistics on one line",
                                      "[OPTION...] [FILE]\nWith no FILE, reads the newest recording.",
                                      "judder stats --zones", run};
