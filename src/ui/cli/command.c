#include "ui/cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "base/array.h"
#include "base/error.h"

enum { MAX_FLAGS = 64, FIRST_LONG = 256 };

struct unit {
    const char *suffix; /* null ends a list */
    double factor;
};

static const struct unit NO_UNITS[] = {{"", 1}, {NULL, 0}};
static const struct unit SIZE_UNITS[] = {{"", 1},         {"K", 0x1p10},   {"KiB", 0x1p10}, {"KB", 1e3},
                                         {"M", 0x1p20},   {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},
                                         {"GiB", 0x1p30}, {"GB", 1e9},     {NULL, 0}};
static const struct unit TIME_UNITS[] = {{"", 1e9},     {"s", 1e9},    {"ms", 1e6}, {"m", 60e9},
                                         {"min", 60e9}, {"h", 3600e9}, {NULL, 0}};

void refuse_usage(const struct command *command, const char *format, ...) {
    char text[1024];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    say("%s; see judder %s --help", text, command->name);
    exit(EXIT_TROUBLE);
}

int finish_output(int status) {
    if (!fflush(stdout) && !ferror(stdout))
        return status;
    say("cannot write standard output: %s", strerror(errno));
    return EXIT_TROUBLE;
}

static _Noreturn void print_help(const struct command *command, const struct flag *flags) {
    printf("%s.\n\nUsage: judder %s %s\n%s", command->summary, command->name, command->arguments,
           flags->name ? "\n" : "");
    for (const struct flag *flag = flags; flag->name; flag++) {
        char spelling[64];
        snprintf(spelling, sizeof spelling, "%c%c%c --%s %s", flag->letter ? '-' : ' ',
                 flag->letter ? flag->letter : ' ', flag->letter ? ',' : ' ', flag->name,
                 flag->value_name ? flag->value_name : "");
        printf("  %-32s %s\n", spelling, flag->help);
    }
    printf("\nExample: %s\n", command->example);
    exit(finish_output(EXIT_DONE));
}

/* NAN if the text is no number in one of the units. */
static double parse_number(const char *text, const struct unit *units) {
    char *suffix;
    double value = strtod(text, &suffix);
    for (; suffix != text && units->suffix; units++)
        if (!strcasecmp(suffix, units->suffix))
            return value * units->factor;
    return NAN;
}

void read_value(const struct command *command, const struct flag *flag, const char *origin, const char *text) {
    if (flag->kind == VALUE_NONE) {
        *(bool *)flag->target = true;
        return;
    }
    if (flag->kind == VALUE_TEXT) {
        if (!*text)
            refuse_usage(command, "%s must not be empty", origin);
        *(const char **)flag->target = text;
        return;
    }
    bool is_size = flag->kind == VALUE_SIZE;
    bool is_time = flag->kind == VALUE_DURATION;
    double value = parse_number(text + (flag->kind == VALUE_COUNT && *text == '#'), is_size   ? SIZE_UNITS
                                                                                    : is_time ? TIME_UNITS
                                                                                              : NO_UNITS);
    if (isnan(value) || (flag->kind == VALUE_COUNT && value != floor(value)))
        refuse_usage(command, "%s takes %s, not \"%s\"", origin,
                     is_size                     ? "a size such as 500M"
                     : is_time                   ? "a time such as 90, 250ms or 10m"
                     : flag->kind == VALUE_COUNT ? "a whole number"
                                                 : "a number",
                     text);
    double unit = is_time ? 1e9 : is_size ? 0x1p10 : 1;
    if (value < flag->least || value > flag->most)
        refuse_usage(command, "%s must be at %s %.10g%s, not %s", origin, value < flag->least ? "least" : "most",
                     (value < flag->least ? flag->least : flag->most) / unit,
                     is_time   ? "s"
                     : is_size ? "K"
                               : "",
                     text);
    if (flag->kind == VALUE_NUMBER)
        *(double *)flag->target = value;
    else if (is_time)
        *(int64_t *)flag->target = llround(value);
    else
        *(uint64_t *)flag->target = (uint64_t)value;
}

/* A command's flags are local variables of its `run`. To list them, `run` is called, and read_flags jumps back out. */
static struct {
    void (*visit)(FILE *, const struct flag *);
    FILE *out;
    jmp_buf back;
} visitor;

void visit_flags(const struct command *command, void (*visit)(FILE *, const struct flag *), FILE *out) {
    visitor.visit = visit;
    visitor.out = out;
    if (!setjmp(visitor.back))
        command->run(1, (char *[]){(char *)command->name, NULL});
    visitor.visit = NULL;
    visit(out, &(struct flag){"help", 'h', VALUE_NONE, .help = "list these options"});
}

static _Noreturn void show_visitor(const struct flag *flags) {
    for (const struct flag *flag = flags; flag->name; flag++)
        visitor.visit(visitor.out, flag);
    longjmp(visitor.back, 1);
}

char **read_flags(const struct command *command, const struct flag *flags, int count, char **words,
                  bool stop_at_first) {
    if (visitor.visit)
        show_visitor(flags);
    struct option options[MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MAX_FLAGS + 4];
    char *letter = stpcpy(letters, stop_at_first ? "+:h" : ":h");
    for (int index = 0; flags[index].name; index++) {
        if (index == MAX_FLAGS)
            abort();
        bool has_value = flags[index].kind != VALUE_NONE;
        options[index + 1] = (struct option){flags[index].name, has_value, NULL, FIRST_LONG + index};
        if (flags[index].letter)
            letter += sprintf(letter, has_value ? "%c:" : "%c", flags[index].letter);
    }
    for (int found; (found = getopt_long(count, words, letters, options, NULL)) != -1;) {
        if (found == 'h')
            print_help(command, flags);
        if (found == '?' && optopt && optopt < FIRST_LONG)
            refuse_usage(command, "unknown option -%c", optopt);
        if (found == '?' || found == ':')
            refuse_usage(command, found == ':' ? "%s needs a value" : "unknown option %s", words[optind - 1]);
        const struct flag *flag = flags;
        while (flag->letter != found && flag - flags != found - FIRST_LONG)
            flag++;
        char origin[64];
        snprintf(origin, sizeof origin, "--%s", flag->name);
        /* An abbreviation could mean something else once there are more options. */
        const char *word = words[optind - 1 - (optarg == words[optind - 1])];
        if (found >= FIRST_LONG && strcspn(word, "=") != strlen(origin))
            refuse_usage(command, "unknown option %s; did you mean %s?", word, origin);
        read_value(command, flag, origin, optarg ? optarg : "");
    }
    return words + optind;
}
