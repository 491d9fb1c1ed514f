/* What each command of judder is made of, and the reading of its options. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum exit_status { EXIT_DONE = 0, EXIT_GATE_FAILED = 1, EXIT_TROUBLE = 2 };

enum value_kind {
    VALUE_NONE,     /* sets a bool */
    VALUE_TEXT,     /* a const char * */
    VALUE_NUMBER,   /* a double */
    VALUE_COUNT,    /* a uint64_t */
    VALUE_SIZE,     /* a uint64_t of bytes, from "500M" or the like */
    VALUE_DURATION, /* an int64_t of ns, from "90", "1.5s", "250ms", "10m" or "2h" */
};

struct flag {
    const char *name; /* null ends a list */
    char letter;      /* or 0 */
    enum value_kind kind;
    void *target;
    const char *value_name;
    const char *help;
    double least, most; /* for all but text, in the target's unit */
};

struct command {
    const char *name;
    const char *summary;
    const char *arguments;
    const char *example;
    int (*run)(int count, char **words); /* words[0] is the command's name */
};

extern const struct command RUN_COMMAND, ATTACH_COMMAND, REPORT_COMMAND, COMPARE_COMMAND;
extern const struct command SOAK_COMMAND, DOCTOR_COMMAND;
extern const struct command PATH_COMMAND, PROFILE_COMMAND, STATS_COMMAND;
extern const struct command EXPORT_COMMAND, TOP_COMMAND, MARK_COMMAND;
extern const struct command LOG_COMMAND, SET_COMMAND, LIST_COMMAND;

/* Sets the flags' targets, and returns the other words, which end with a null. With `stop_at_first`, all from the first
 * of them on are left as they are. Exits after --help, and on a mistake. */
char **read_flags(const struct command *command, const struct flag *flags, int count, char **words, bool stop_at_first);

/* Calls `visit` for each of a command's flags, and then for --help, without running the command. */
void visit_flags(const struct command *command, void (*visit)(FILE *, const struct flag *), FILE *out);

/* Sets one flag's target from text that came from `origin`. Exits on a mistake. */
void read_value(const struct command *command, const struct flag *flag, const char *origin, const char *text);

_Noreturn void refuse_usage(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Flushes standard output. Returns `status`, or EXIT_TROUBLE if the output could not be written. */
int finish_output(int status);
