/* judder set and judder list */
#include <limits.h>

#include "recorder/launch/runtime_control.h"
#include "ui/cli/command.h"
#include "ui/text/printer.h"
#include "wire/trace/table.h"

static void print_line(const char *line) {
    struct printer printer = printer_for(stdout);
    print(&printer, PLAIN, "%s", line);
    end_line(&printer);
}

/* Says what is wrong and returns null if it cannot be reached. */
static struct jd_switches *open_table(const struct command *command, const char *word) {
    uint64_t pid;
    read_value(command, &(struct flag){.kind = VALUE_COUNT, .target = &pid, .least = 1, .most = INT_MAX}, "PID", word);
    struct error error;
    struct jd_switches *table = runtime_control_open((pid_t)pid, &error);
    if (!table)
        say("%s", error.text);
    return table;
}

/* The program has no thread of judder's to echo with, so that is done here. */
static void echo(struct jd_switches *table, const struct jd_setting *setting) {
    const struct jd_switch *wanted = jd_table_find(table, "trace_set");
    if (!wanted || !wanted->value)
        return;
    if (setting->action == JD_ACTION_RECORD)
        printf("[trace_set]%s=record\n", setting->pattern);
    else
        printf("[trace_set]%s=%d\n", setting->pattern, setting->value);
}

static int run_set(int count, char **words) {
    char **rest = read_flags(&SET_COMMAND, (const struct flag[]){{0}}, count, words, false);
    if (!rest[0] || !rest[1] || rest[2])
        refuse_usage(&SET_COMMAND, "set takes a process id and one string of settings");
    const char *settings = rest[1];
    char line[JD_TABLE_LINE_BYTES];
    if (jd_settings_check(settings, line, sizeof line))
        refuse_usage(&SET_COMMAND, "%s", line);
    struct jd_switches *table = open_table(&SET_COMMAND, rest[0]);
    if (!table)
        return EXIT_TROUBLE;
    for (struct jd_setting setting; jd_setting_next(&settings, &setting) > 0;) {
        if (setting.action == JD_ACTION_LIST) {
            jd_table_list(table, print_line);
            continue;
        }
        jd_table_apply(table, &setting);
        echo(table, &setting);
        if (jd_table_warn(table, &setting, line))
            say("%s", line);
    }
    return finish_output(EXIT_DONE);
}

static int run_list(int count, char **words) {
    char **rest = read_flags(&LIST_COMMAND, (const struct flag[]){{0}}, count, words, false);
    if (!rest[0] || rest[1])
        refuse_usage(&LIST_COMMAND, "list takes one process id");
    const struct jd_switches *table = open_table(&LIST_COMMAND, rest[0]);
    if (!table)
        return EXIT_TROUBLE;
    jd_table_list(table, print_line);
    return finish_output(EXIT_DONE);
}

const struct command SET_COMMAND = {
    "set", "Change the traces and tweaks of a running program",
    "PID SETTINGS\nSETTINGS are NAME or NAME=VALUE, separated by colons. A NAME may be a pattern.",
    "judder set $(pidof client) 'wire_*:drop_stats=100'", run_set};

const struct command LIST_COMMAND = {"list", "Show the traces and tweaks of a running program", "PID",
                                     "judder list $(pidof client)", run_list};
