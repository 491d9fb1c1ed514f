/* Manual pages, in roff. */
#include <ctype.h>
#include <string.h>

#include "ui/cli/manuals.h"

/* Writes text so that roff takes none of it for markup, and what is copied from the page works in a shell. */
static void put_part(FILE *out, const char *text, size_t length) {
    for (size_t at = 0; at < length; at++) {
        const char *escape = text[at] == '\\'   ? "\\e"
                             : text[at] == '-'  ? "\\-"
                             : text[at] == '\'' ? "\\(aq"
                             : text[at] == '"'  ? "\\(dq"
                             : text[at] == '~'  ? "\\(ti"
                                                : NULL;
        if (text[at] == '.' && (!at || text[at - 1] == '\n'))
            fputs("\\&", out);
        if (escape)
            fputs(escape, out);
        else
            fputc(text[at], out);
    }
}

static void put(FILE *out, const char *text) {
    put_part(out, text, strlen(text));
}

static void put_line(FILE *out, const char *before, const char *text, const char *after) {
    fputs(before, out);
    put(out, text);
    fprintf(out, "%s\n", after);
}

static void put_title(FILE *out, const char *command) {
    fputs(*command ? ".TH JUDDER\\-" : ".TH JUDDER", out);
    while (*command)
        fputc(toupper((unsigned char)*command++), out);
    fputs(" 1 \"\" \"judder " JUDDER_VERSION "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n", out);
}

void write_overview_page(FILE *out, struct command_list commands) {
    put_title(out, "");
    fputs("judder \\- tell why a frame was late\n"
          ".SH SYNOPSIS\n\\fBjudder\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...]\n"
          ".SH DESCRIPTION\n"
          "judder records a program that has a deadline, such as a game or a display service, with no rebuild and no\n"
          "root. For each late frame it names the thread, what that was doing, and the function.\n"
          ".SH COMMANDS\n",
          out);
    for (size_t index = 0; index < commands.count; index++) {
        put_line(out, ".TP\n\\fBjudder\\-", commands.items[index]->name, "\\fR(1)");
        put_line(out, "", commands.items[index]->summary, ".");
    }
    fputs(".SH OPTIONS\n"
          ".TP\n\\fB\\-h\\fR, \\fB\\-\\-help\\fR\nList the commands. After a command, list its options.\n"
          ".TP\n\\fB\\-\\-version\\fR\nPrint the version.\n"
          ".SH EXIT STATUS\n"
          "\\fBjudder run\\fR ends as its program did. The other commands exit with 0 when done or passed, 1 when a\n"
          "gate failed, and 2 on bad usage, unreadable input or no verdict.\n"
          ".SH EXAMPLE\n.EX\njudder run \\-\\- ./game\njudder report\n.EE\n"
          ".SH SEE ALSO\n"
          "The whole manual, with the C API, the environment variables and the file formats, is in\n"
          "\\fIshare/doc/judder\\fR under the prefix that judder was installed in.\n",
          out);
}

static void put_flag(FILE *out, const struct flag *flag) {
    fputs(".TP\n", out);
    if (flag->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", flag->letter);
    fputs("\\fB\\-\\-", out);
    put(out, flag->name);
    put_line(out, flag->value_name ? "\\fR \\fI" : "", flag->value_name ? flag->value_name : "", "\\fR");
    put_line(out, "", flag->help, "");
}

void write_command_page(FILE *out, const struct command *command) {
    put_title(out, command->name);
    fprintf(out, "judder\\-%s \\- %c", command->name, tolower((unsigned char)command->summary[0]));
    put_line(out, "", command->summary + 1, "");

    size_t usage_length = strcspn(command->arguments, "\n");
    fprintf(out, ".SH SYNOPSIS\n\\fBjudder %s\\fR%s", command->name, usage_length ? " " : "");
    put_part(out, command->arguments, usage_length);
    put_line(out, "\n.SH DESCRIPTION\n", command->summary, ".");
    if (command->arguments[usage_length])
        put_line(out, "", command->arguments + usage_length + 1, "");

    fputs(".SH OPTIONS\n", out);
    visit_flags(command, put_flag, out);
    put_line(out, ".SH EXAMPLE\n.EX\n", command->example, "\n.EE");
    fputs(".SH SEE ALSO\n\\fBjudder\\fR(1)\n", out);
}
