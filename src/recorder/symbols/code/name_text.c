#include "recorder/symbols/code/name_text.h"

#include <string.h>

void name_clear(struct name_text *name) {
    name->length = 0;
    name->text[0] = '\0';
}

void name_append_bytes(const char *text, size_t length, void *context) {
    struct name_text *name = context;
    size_t room = sizeof name->text - 1 - name->length;
    if (length > room)
        length = room;
    memcpy(name->text + name->length, text, length);
    name->length += length;
    name->text[name->length] = '\0';
}

void name_append(struct name_text *name, const char *text) {
    name_append_bytes(text, strlen(text), name);
}
