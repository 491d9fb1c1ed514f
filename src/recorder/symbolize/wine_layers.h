/* Folds Wine's own layers into the Windows call that the program made. */
#pragma once

#include "model/catalog.h"
#include "recorder/symbols/binary.h"

/* Whether the code only passes the program's calls on. Wine's Direct3D does work of its own, as a driver does. */
bool is_wine_layer(const struct binary *binary);

/* Whether the function is the C runtime's way into main, which a Windows program holds itself. */
bool is_windows_start_up(const struct location *location);

/* As catalog_stack, but of Wine's frames that follow each other, or that only the C library parts, only the outermost
 * is kept. */
const struct stack *add_or_fold_frame(struct catalog *catalog, const struct stack *caller,
                                      const struct location *location, bool incomplete);
