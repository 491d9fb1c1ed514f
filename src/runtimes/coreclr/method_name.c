#include "runtimes/coreclr/method_name.h"

#include <stdbool.h>
#include <string.h>

/* Leaves out generic arguments, which are in square brackets, and their count, which follows a backquote. */
static char *append_plain(char *to, const char *limit, const char *from, const char *end) {
    bool is_in_count = false;
    for (int depth = 0; from < end && to < limit; from++) {
        is_in_count = *from == '`' || (is_in_count && *from >= '0' && *from <= '9');
        depth += *from == '[';
        if (!depth && !is_in_count)
            *to++ = *from;
        depth -= depth && *from == ']';
    }
    return to;
}

enum jd_clr_code jd_clr_method_name(const char *full_name, char *name, size_t capacity) {
    name[0] = '\0';
    const char *colons = strstr(full_name, "::");
    const char *parameters = colons ? strchr(colons, '(') : NULL;
    if (!parameters)
        return JD_CLR_STUB;
    const char *method = colons + strlen("::");
    if (!strncmp(method, "IL_STUB_", strlen("IL_STUB_")))
        return JD_CLR_METHOD;
    /* The assembly, in square brackets, and a space come just before the type. */
    const char *type = full_name;
    for (const char *found = full_name; (found = strstr(found, "] ")) && found < colons; found++)
        type = found + strlen("] ");
    const char *limit = name + capacity - 1;
    char *end = append_plain(name, limit, type, colons);
    if (end < limit && *method != '.') /* as in .ctor */
        *end++ = '.';
    *append_plain(end, limit, method, parameters) = '\0';
    return JD_CLR_METHOD;
}
