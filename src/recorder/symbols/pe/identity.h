/* The build id of a PE file, which a stripped copy shares with the original. */
#pragma once

#include "recorder/symbols/pe/pe_file.h"

/* A CodeView record, which ties a file to its PDB: "RSDS", this identity, and the PDB's path. */
enum { CODEVIEW_ID_BYTES = 20 }; /* a GUID and an age */

struct debug_entry {
    uint32_t unused[3], type, size, address, offset;
};

enum { DEBUG_TYPE_CODEVIEW = 2 };

/* Gives the identity in the CodeView record, or else a hash of the code. Returns its size. */
size_t pe_build_id(const struct pe_file *file, uint8_t id[BUILD_ID_MAX]);
