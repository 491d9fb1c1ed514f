/* A plug-in that holds up a frame, in a function that -DFUNCTION names. */
#include <unistd.h>

#include "loop.h"

#ifndef FUNCTION
#define FUNCTION plugin_work
#endif

static NAMED void FUNCTION(void) {
    usleep(150000);
}

NAMED void plugin_run(void) {
    FUNCTION();
}
