#include "inprocess/agent/graphics/x11_pixmaps.h"

#include "inprocess/writer/system.h"

enum { PIXMAPS = 16384, PIXMAP_PROBES = 16 };

/* A hash table with linear probing. A client's ids count up, so their low bits are the hash. */
static uint32_t pixmaps[PIXMAPS];

static uint32_t *find_pixmap(uint32_t id) {
    for (uint32_t probe = 0; id && probe < PIXMAP_PROBES; probe++)
        if (LOAD(pixmaps[(id + probe) % PIXMAPS]) == id)
            return &pixmaps[(id + probe) % PIXMAPS];
    return NULL;
}

bool jd_x11_is_pixmap(uint32_t id) {
    return find_pixmap(id) != NULL;
}

void jd_x11_forget_pixmap(uint32_t id) {
    uint32_t *entry = find_pixmap(id);
    if (entry)
        STORE(*entry, 0);
}

void jd_x11_add_pixmap(uint32_t id) {
    jd_x11_forget_pixmap(id);
    for (uint32_t probe = 0; probe < PIXMAP_PROBES; probe++)
        if (SWAP_IF(pixmaps[(id + probe) % PIXMAPS], 0, id))
            return;
    STORE(pixmaps[id % PIXMAPS], id);
}
