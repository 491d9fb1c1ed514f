#include "recorder/symbolize/wine_layers.h"

#include <fnmatch.h>

#include "base/array.h"

bool is_wine_layer(const struct binary *binary) {
    static const char *const DIRECT3D[] = {"*d3d*", "dxgi.dll", "ddraw.dll"};
    if (!binary)
        return false;
    const char *name = base_name(binary->path);
    for (size_t index = 0; index < COUNT_OF(DIRECT3D); index++)
        if (!fnmatch(DIRECT3D[index], name, 0))
            return false;
    return binary->is_part_of_wine || !fnmatch("*/x86_64-unix/*.so", binary->path, 0) ||
           !fnmatch("*/i386-unix/*.so", binary->path, 0) || !fnmatch("*/dlls/*/*.so", binary->path, 0);
}

bool is_windows_start_up(const struct location *location) {
    return !fnmatch("*[Mm]ainCRTStartup", location->function, 0);
}

const struct stack *add_or_fold_frame(struct catalog *catalog, const struct stack *caller,
                                      const struct location *location, bool incomplete) {
    const struct stack *call = caller;
    while (call && !(call->location->flags & LOCATION_WINE) && location_is_system(call->location))
        call = call->caller;
    if (!call || !location || !(call->location->flags & location->flags & LOCATION_WINE))
        return catalog_stack(catalog, caller, location, incomplete);
    if (!(location->flags & LOCATION_SPIN))
        return call;
    struct location spinning = *call->location;
    spinning.flags |= LOCATION_SPIN;
    return catalog_stack(catalog, call->caller, catalog_location(catalog, &spinning), incomplete);
}
