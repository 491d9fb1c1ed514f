/* A folder of debug files, unstripped binaries and perf map files, at any depth and under any names. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "recorder/symbols/debuginfod.h"

/* A zeroed folder is empty. */
struct symbol_folder {
    struct map files;              /* by build id, or by a perf map's name */
    struct debuginfod *debuginfod; /* is asked for the debug information that the folder lacks; may be null */
};

/* With a null `path`, the folder stays empty. */
bool symbol_folder_read(struct symbol_folder *folder, const char *path, struct error *error);

/* What the folder has for a module, to be closed by the caller; or null. `build_id` is in hex. */
struct binary *symbol_folder_open(const struct symbol_folder *folder, const char *module, const char *build_id);

void symbol_folder_free(struct symbol_folder *folder);
