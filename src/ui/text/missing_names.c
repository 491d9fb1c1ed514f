#include "ui/text/missing_names.h"

#include <string.h>

static void pass_on(void *out, enum style style, const char *text) {
    const struct printer *printer = ((const struct missing_names *)out)->printer;
    if (printer->sink)
        printer->sink(printer->out, style, text);
    else
        fputs(text, printer->out);
}

struct printer watch_names(struct missing_names *missing, const struct printer *printer) {
    *missing = (struct missing_names){.printer = printer};
    return (struct printer){missing, pass_on};
}

void note_missing_name(struct missing_names *missing, const struct location *location) {
    if (!missing->offset && location->flags & LOCATION_UNNAMED && strstr(location->function, "+0x"))
        missing->offset = location;
    if (!missing->lineless && location->flags & LOCATION_LINES_UNREAD && !location_is_system(location))
        missing->lineless = location;
}

void print_function(const struct printer *printer, enum style style, const struct location *location) {
    print(printer, style, "%s", location->function);
    if (printer->sink == pass_on)
        note_missing_name(printer->out, location);
}

static const char *way_to_names(const struct location *location) {
    const char *suffix = strrchr(location->module, '.');
    if (!location->build_id[0])
        return "record a build that has its symbols";
    if (suffix && (!strcasecmp(suffix, ".exe") || !strcasecmp(suffix, ".dll")))
        return "add --symbols DIR with its PDB or an unstripped copy";
    return "add --symbols DIR with its debug file, or --debuginfod if it came with the system";
}

void print_names_advice(const struct missing_names *missing) {
    const struct printer *printer = missing->printer;
    if (missing->offset) {
        print(printer, FAINT, "%s is stripped; for names, %s.", base_name(missing->offset->module),
              way_to_names(missing->offset));
        end_line(printer);
    }
    if (missing->lineless) {
        print(printer, FAINT, "%s has too much debug information; for lines, %srecord with more --debug-memory.",
              base_name(missing->lineless->module),
              missing->lineless->build_id[0] ? "add --symbols DIR with its folder, or " : "");
        end_line(printer);
    }
}
