/* Names code that had no debug information when it was recorded, as the entries are read. */
#pragma once

#include "model/renames.h"
#include "recorder/symbolize/stack_symbolizer.h"
#include "recorder/symbols/symbol_folder.h"

/* Set the first four members, and zero the rest. */
struct offline_symbolizer {
    struct catalog *catalog;
    struct renames *renames; /* gets the names for the stacks of events and of the profile */
    entry_callback *on_entry;
    void *context;

    struct symbol_folder folder;
    struct stack_symbolizer stack_symbolizer;
    struct map modules; /* by path and build id: a binary, or this struct itself if the folder has none */
    size_t open_files;
    bool lacked_names; /* the recording had code with no name */
};

bool offline_symbolizer_start(struct offline_symbolizer *offline, const char *folder, struct error *error);

/* An entry_callback, which passes the entry on. Only its single functions, such as a start routine, have names yet. */
void offline_symbolizer_add(void *offline, const struct entry *entry);

void offline_symbolizer_free(struct offline_symbolizer *offline);
