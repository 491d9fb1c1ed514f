#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

const char *names_add(struct names *names, const char *text, size_t length) {
    char clean[NAME_MAX_BYTES + 1];
    length = strnlen(text, length < NAME_MAX_BYTES ? length : NAME_MAX_BYTES);
    memcpy(clean, text, length);
    clean[length] = '\0';
    utf8_repair(clean);

    for (uint64_t key = hash_bytes(clean, length);; key++) {
        const char *known = map_get_pointer(&names->by_hash, key);
        if (!known) {
            known = copy_string(clean);
            map_put_pointer(&names->by_hash, key, known);
            names->bytes += length + 1;
            return known;
        }
        if (!strcmp(known, clean))
            return known;
    }
}

const char *names_add_string(struct names *names, const char *text) {
    return names_add(names, text, NAME_MAX_BYTES);
}

void names_free(struct names *names) {
    MAP_EACH (entry, names->by_hash)
        free(map_entry_pointer(entry));
    map_free(&names->by_hash);
    names->bytes = 0;
}
