#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "ui/cli/command.h"
#include "ui/cli/manuals.h"
#include "ui/text/json.h"

static const struct command *const COMMANDS[] = {&RUN_COMMAND,    &ATTACH_COMMAND, &TOP_COMMAND,     &MARK_COMMAND,
                                                 &REPORT_COMMAND, &PATH_COMMAND,   &PROFILE_COMMAND, &STATS_COMMAND,
                                                 &LOG_COMMAND,    &SET_COMMAND,    &LIST_COMMAND,    &COMPARE_COMMAND,
                                                 &EXPORT_COMMAND, &SOAK_COMMAND,   &DOCTOR_COMMAND};

static void print_usage(FILE *out) {
    fputs("judder tells why a frame was late.\n\nUsage: judder COMMAND [OPTION...]\n\n", out);
    for (size_t index = 0; index < COUNT_OF(COMMANDS); index++)
        fprintf(out, "  %-9s %s\n", COMMANDS[index]->name, COMMANDS[index]->summary);
    fputs("\nExample: judder run -- ./game\njudder COMMAND --help lists a command's options.\n", out);
}

int main(int count, char **words) {
    static char error_buffer[BUFSIZ];
    setvbuf(stderr, error_buffer, _IOLBF, sizeof error_buffer);
    json_prepare();
    if (count < 2) {
        print_usage(stderr);
        return EXIT_TROUBLE;
    }
    bool wants_help = !strcmp(words[1], "--help") || !strcmp(words[1], "-h") || !strcmp(words[1], "help");
    if (wants_help && count == 2) {
        print_usage(stdout);
        return finish_output(EXIT_DONE);
    }
    if (!strcmp(words[1], "--version")) {
        puts("judder " JUDDER_VERSION);
        return finish_output(EXIT_DONE);
    }
    if (count == 3 && !strcmp(words[1], "--write-manuals")) /* for the build alone */
        return write_manuals((struct command_list){COMMANDS, COUNT_OF(COMMANDS)}, words[2]);
    char *name = words[wants_help ? 2 : 1];
    for (size_t index = 0; index < COUNT_OF(COMMANDS); index++)
        if (!strcmp(name, COMMANDS[index]->name))
            return wants_help ? COMMANDS[index]->run(2, (char *[]){name, "--help", NULL})
                              : COMMANDS[index]->run(count - 1, words + 1);
    say("there is no command \"%s\"; see judder --help", name);
    return EXIT_TROUBLE;
}
