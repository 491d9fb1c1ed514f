/* Completion for bash and zsh. What a word may be is told from its name in --help: FILE, PID, PROGRAM, or a|b|c. */
#include <ctype.h>
#include <string.h>

#include "ui/cli/manuals.h"

enum operand { OPERAND_NONE, OPERAND_FILE, OPERAND_PROCESS, OPERAND_PROGRAM };

static bool usage_has(const struct command *command, const char *word) {
    return memmem(command->arguments, strcspn(command->arguments, "\n"), word, strlen(word));
}

static enum operand operand_of(const struct command *command) {
    return usage_has(command, "PROGRAM")                             ? OPERAND_PROGRAM
           : usage_has(command, "FILE") || usage_has(command, "OLD") ? OPERAND_FILE
           : usage_has(command, "PID")                               ? OPERAND_PROCESS
                                                                     : OPERAND_NONE;
}

static bool takes_path(const struct flag *flag) {
    static const char *const NAMES[] = {"FILE", "FOLDER", "DIR", "PATH", "OUT"};
    for (size_t index = 0; index < sizeof NAMES / sizeof *NAMES; index++)
        if (strstr(flag->value_name, NAMES[index]))
            return true;
    return false;
}

/* Those in capitals stand for what the user makes up. */
static void put_choices(FILE *out, const struct flag *flag) {
    const char *gap = "";
    for (const char *choice = flag->value_name; *choice; choice += *choice == '|') {
        int length = (int)strcspn(choice, "|");
        if (islower((unsigned char)*choice)) {
            fprintf(out, "%s%.*s", gap, length, choice);
            gap = " ";
        }
        choice += length;
    }
}

/* ---- bash ---- */

static void put_bash_name(FILE *out, const struct flag *flag) {
    fprintf(out, " --%s", flag->name);
}

static void put_bash_value(FILE *out, const struct flag *flag) {
    if (flag->kind == VALUE_NONE)
        return;
    fprintf(out, " [--%s]='", flag->name);
    takes_path(flag) ? (void)fputs("/", out) : put_choices(out, flag);
    fputc('\'', out);
    if (flag->letter) {
        fprintf(out, " [-%c]='", flag->letter);
        takes_path(flag) ? (void)fputs("/", out) : put_choices(out, flag);
        fputc('\'', out);
    }
}

/* bash parts --name=value into three words. */
static const char BASH_END[] =
    "    *) return ;;\n"
    "    esac\n"
    "    for ((at = 2; at <= COMP_CWORD; at++)); do\n"
    "        word=${COMP_WORDS[at]}\n"
    "        if [[ $word == = && $pending ]]; then\n"
    "            ((at < COMP_CWORD)) || current=\n"
    "        elif ((at == COMP_CWORD)); then\n"
    "            break\n"
    "        elif [[ $pending ]]; then\n"
    "            pending=\n"
    "        elif [[ $word == -- ]]; then\n"
    "            flags=\n"
    "        elif [[ $flags && $word == -* ]]; then\n"
    "            pending=${values[$word]+$word}\n"
    "        elif [[ $operand == command ]]; then\n"
    "            flags= operand=file\n"
    "        fi\n"
    "    done\n"
    "    if [[ $pending && ${values[$pending]} != / ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"${values[$pending]}\" -- \"$current\")\n"
    "    elif [[ ! $pending && $flags && ($current == -* || ! $operand) ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"$flags\" -- \"$current\")\n"
    "    elif [[ ! $pending && $operand == process ]]; then\n"
    "        local processes=(/proc/[0-9]*)\n"
    "        mapfile -t COMPREPLY < <(compgen -W \"${processes[*]#/proc/}\" -- \"$current\")\n"
    "    elif [[ ! $pending && $operand == command && $current != */* ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -c -- \"$current\")\n"
    "    else\n"
    "        compopt -o default 2>/dev/null\n"
    "    fi\n"
    "}\n"
    "complete -F _judder judder\n";

void write_bash_completion(FILE *out, struct command_list commands) {
    static const char *const OPERANDS[] = {"", "file", "process", "command"};
    fputs("# bash completion for judder\n_judder() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]} flags operand pending= word at\n"
          "    local -A values # what each flag that takes one may be given; / for a path\n"
          "    COMPREPLY=()\n"
          "    if ((COMP_CWORD == 1)) || [[ $COMP_CWORD == 2 && ${COMP_WORDS[1]} == help ]]; then\n"
          "        mapfile -t COMPREPLY < <(compgen -W '",
          out);
    for (size_t index = 0; index < commands.count; index++)
        fprintf(out, "%s ", commands.items[index]->name);
    fputs("--help --version' -- \"$current\")\n        return\n    fi\n    case ${COMP_WORDS[1]} in\n", out);
    for (size_t index = 0; index < commands.count; index++) {
        const struct command *command = commands.items[index];
        fprintf(out, "    %s)\n        operand=%s flags='", command->name, OPERANDS[operand_of(command)]);
        visit_flags(command, put_bash_name, out);
        fputs("'\n        values=(", out);
        visit_flags(command, put_bash_value, out);
        fputs(" ) ;;\n", out);
    }
    fputs(BASH_END, out);
}

/* ---- zsh ---- */

/* Inside single quotes, and inside the brackets and colons of _arguments. */
static void put_zsh_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", out);
        else if (strchr("[]:\\", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void put_zsh_flag(FILE *out, const struct flag *flag) {
    bool has_value = flag->kind != VALUE_NONE;
    if (flag->letter)
        fprintf(out, " \\\n        '(-%c --%s)'{-%c%s,--%s%s}'[", flag->letter, flag->name, flag->letter,
                has_value ? "+" : "", flag->name, has_value ? "=" : "");
    else
        fprintf(out, " \\\n        '--%s%s[", flag->name, has_value ? "=" : "");
    put_zsh_text(out, flag->help);
    fputc(']', out);
    if (has_value) {
        fputc(':', out);
        put_zsh_text(out, flag->value_name);
        fputs(takes_path(flag) ? ":_files" : ":(", out);
        if (!takes_path(flag)) {
            put_choices(out, flag);
            fputc(')', out);
        }
    }
    fputc('\'', out);
}

void write_zsh_completion(FILE *out, struct command_list commands) {
    static const char *const OPERANDS[] = {"", " '*:file:_files'", " '1:process:_pids'",
                                           " '(-)1:program:_command_names -e' '*::argument:_normal'"};
    fputs("#compdef judder\n\nlocal -a subcommands=(\n", out);
    for (size_t index = 0; index < commands.count; index++) {
        fprintf(out, "    '%s:", commands.items[index]->name);
        put_zsh_text(out, commands.items[index]->summary);
        fputs("'\n", out);
    }
    fputs(")\nif ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then\n"
          "    _describe command subcommands\n    return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    for (size_t index = 0; index < commands.count; index++) {
        fprintf(out, "%s)\n    _arguments -s -S", commands.items[index]->name);
        visit_flags(commands.items[index], put_zsh_flag, out);
        fprintf(out, "%s ;;\n", OPERANDS[operand_of(commands.items[index])]);
    }
    fputs("esac\n", out);
}
