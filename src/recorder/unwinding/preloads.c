#include "recorder/unwinding/preloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "model/catalog.h"
#include "recorder/launch/memory_file.h"

/* A process that is starting often holds its address space lock, but not for this long. */
static const int64_t TIMEOUT_NS = SECOND;

char *read_preloads(uint32_t pid) {
    static const char PREFIX[] = "LD_PRELOAD=";
    FILE *file = open_memory_file(pid, "environ", TIMEOUT_NS);
    char *assignment = NULL;
    size_t capacity = 0;
    bool is_found = false;
    while (file && !is_found && getdelim(&assignment, &capacity, '\0', file) > 0)
        is_found = !strncmp(assignment, PREFIX, strlen(PREFIX));
    char *preloads = format_string("%s", is_found ? assignment + strlen(PREFIX) : "");
    free(assignment);
    if (file)
        fclose(file);
    return preloads;
}

bool is_among_preloads(const char *preloads, const char *path) {
    const char *name = base_name(path);
    size_t length = strlen(name);
    for (const char *found = preloads; length && (found = strstr(found, name)); found++)
        if ((found == preloads || strchr("/: ", found[-1])) && (!found[length] || strchr(": ", found[length])))
            return true;
    return false;
}
