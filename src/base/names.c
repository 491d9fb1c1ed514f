#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

/* Returns the known copy, or null with `*key` where it would go. `clean` gets the text as it would be kept. */
static const char *look_up(const struct names *names, const char *text, size_t length, char *clean, uint64_t *key) {
    length = strnlen(text, length < NAME_MAX_BYTES ? length : NAME_MAX_BYTES);
    memcpy(clean, text, length);
    clean[length] = '\0';
    utf8_repair(clean);
    for (*key = hash_bytes(clean, length);; ++*key) {
        const char *known = map_get_pointer(&names->by_hash, *key);
        if (!known || !strcmp(known, clean))
            return known;
    }
}

const char *names_find(const struct names *names, const char *text, size_t length) {
    char clean[NAME_MAX_BYTES + 1];
    uint64_t key;
    return look_up(names, text, length, clean, &key);
}

const char *names_add(struct names *names, const char *text, size_t length) {
    char clean[NAME_MAX_BYTES + 1];
    uint64_t key;
    const char *known = look_up(names, text, length, clean, &key);
    if (!known) {
        known = copy_string(clean);
        map_put_pointer(&names->by_hash, key, known);
        names->bytes += strlen(clean) + 1;
    }
    return known;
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
