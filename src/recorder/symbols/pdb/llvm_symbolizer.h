/* A running llvm-symbolizer, which reads one PDB. */
#pragma once

#include <stdio.h>

#include "recorder/symbols/pdb/pdb_file.h"

#define LLVM_SYMBOLIZER "llvm-symbolizer"

struct llvm_symbolizer {
    pid_t pid;
    FILE *answers; /* the questions go to its descriptor */
};

bool llvm_symbolizer_start(struct llvm_symbolizer *tool, const struct binary *pdb, const struct pdb_header *header);
void llvm_symbolizer_stop(struct llvm_symbolizer *tool);

/* The answer has two lines for each function, innermost first: its symbol, and "FILE:LINE:COLUMN". What is not known is
 * "??". An empty line ends it. */
bool llvm_symbolizer_ask(struct llvm_symbolizer *tool, uint64_t address);
