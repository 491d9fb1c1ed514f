/* The headers of a program database (PDB), in which Microsoft's and LLVM's linkers keep debug information. */
#pragma once

#include "recorder/symbols/pe/identity.h"

struct pdb_header {
    uint8_t id[CODEVIEW_ID_BYTES]; /* as in the CodeView record of its PE file */
    bool is_32bit;
};

bool pdb_read_header(const struct binary *binary, struct pdb_header *header);
