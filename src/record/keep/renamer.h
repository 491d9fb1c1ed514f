/* Names code that had no debug information when it was recorded, as the entries are read. */
#pragma once

#include "record/keep/namer.h"
#include "symbols/symbol_folder.h"

/* Set the first three members, and zero the rest. */
struct renamer {
    struct catalog *catalog;
    entry_callback *on_entry;
    void *context;

    struct symbol_folder folder;
    struct namer namer;
    struct map modules; /* by path and build id: a binary, or the renamer itself if the folder has none */
    struct map stacks;  /* the new for the old */
    size_t open_files;
    bool lacked_names; /* the recording had code with no name */
};

bool renamer_start(struct renamer *renamer, const char *folder, struct error *error);

/* An entry_callback, which passes the entry on. */
void renamer_add(void *renamer, const struct entry *entry);

void renamer_free(struct renamer *renamer);
