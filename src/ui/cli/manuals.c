#include "ui/cli/manuals.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static _Noreturn void give_up(const char *path) {
    say("cannot write %s: %s", path, strerror(errno));
    exit(EXIT_TROUBLE);
}

static FILE *create(const char *path) {
    FILE *out = fopen(path, "we");
    if (!out)
        give_up(path);
    return out;
}

static void finish(FILE *out, const char *path) {
    if (ferror(out) || fclose(out))
        give_up(path);
}

int write_manuals(struct command_list commands, const char *folder) {
    static const struct {
        const char *name;
        void (*write)(FILE *, struct command_list);
    } WHOLE_FILES[] = {
        {"judder.1", write_overview_page}, {"judder.bash", write_bash_completion}, {"_judder", write_zsh_completion}};
    char path[PATH_MAX];
    for (size_t index = 0; index < sizeof WHOLE_FILES / sizeof *WHOLE_FILES; index++) {
        snprintf(path, sizeof path, "%s/%s", folder, WHOLE_FILES[index].name);
        FILE *out = create(path);
        WHOLE_FILES[index].write(out, commands);
        finish(out, path);
    }
    for (size_t index = 0; index < commands.count; index++) {
        snprintf(path, sizeof path, "%s/judder-%s.1", folder, commands.items[index]->name);
        FILE *out = create(path);
        write_command_page(out, commands.items[index]);
        finish(out, path);
    }
    return EXIT_DONE;
}
