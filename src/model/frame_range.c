#include "model/frame_range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool read_frame_range(const char *text, struct frame_range *range) {
    *range = (struct frame_range){1, UINT64_MAX};
    if (!strcmp(text, "all"))
        return true;
    char *rest;
    range->first = range->last = strtoull(text, &rest, 10);
    if (rest[0] == '-' && isdigit((unsigned char)rest[1]))
        range->last = strtoull(rest + 1, &rest, 10);
    return isdigit((unsigned char)text[0]) && !*rest && range->first <= range->last && range->last;
}
