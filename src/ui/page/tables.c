#include "ui/page/tables.h"

#include "base/memory.h"

struct tables tables_new(void) {
    return (struct tables){.texts = json_pack("[s]", ""), .locations = json_pack("[n]"), .stacks = json_pack("[n]")};
}

void tables_finish(struct tables *tables, json_t *object) {
    json_object_set_new(object, "texts", tables->texts);
    json_object_set_new(object, "locations", tables->locations);
    json_object_set_new(object, "stacks", tables->stacks);
    map_free(&tables->text_places);
    map_free(&tables->location_places);
    map_free(&tables->stack_places);
}

static json_int_t place_of(const struct map *places, const void *thing) {
    return (json_int_t)map_get(places, (uintptr_t)thing);
}

static void add(json_t *table, struct map *places, const void *thing, json_t *row) {
    map_put(places, (uintptr_t)thing, json_array_size(table));
    json_array_append_new(table, row);
}

json_int_t text_place(struct tables *tables, const char *text) {
    if (text && !place_of(&tables->text_places, text))
        add(tables->texts, &tables->text_places, text, json_string(text));
    return place_of(&tables->text_places, text);
}

static json_int_t location_place(struct tables *tables, const struct location *location) {
    if (location && !place_of(&tables->location_places, location))
        add(tables->locations, &tables->location_places, location,
            json_pack("{s:s, s:s, s:I, s:s, s:b, s:b, s:b}", "name", location->function, "file",
                      base_name(location->file), "line", (json_int_t)location->line, "module",
                      base_name(location->module), "system", location_is_system(location), "inlined",
                      location->flags & LOCATION_INLINED, "unnamed", location->flags & LOCATION_UNNAMED));
    return place_of(&tables->location_places, location);
}

json_int_t stack_place(struct tables *tables, const struct stack *stack) {
    if (stack && !place_of(&tables->stack_places, stack)) {
        json_int_t caller = stack->caller ? stack_place(tables, stack->caller) : stack->incomplete ? -1 : 0;
        add(tables->stacks, &tables->stack_places, stack,
            json_pack("[I, I]", location_place(tables, stack->location), caller));
    }
    return place_of(&tables->stack_places, stack);
}

static void add_span(void *spans, enum style style, const char *text) {
    static const char *const CLASSES[] = {
        [PLAIN] = "",    [STRONG] = "strong", [FAINT] = "faint", [THREAD] = "thread",
        [CODE] = "code", [GOOD] = "good",     [BAD] = "bad",     [WARNING] = "warning"};
    json_t *last = json_array_get(spans, json_array_size(spans) - 1);
    if (last && !strcmp(json_string_value(json_array_get(last, 0)), CLASSES[style]))
        json_array_set_new(last, 1, json_pack("s+", json_string_value(json_array_get(last, 1)), text));
    else if (*text)
        json_array_append_new(spans, json_pack("[s, s]", CLASSES[style], text));
}

struct printer capture_begin(void) {
    return (struct printer){json_array(), add_span};
}

json_t *capture_end(const struct printer *printer) {
    json_t *spans = printer->out;
    const char *class = "", *text = "";
    json_unpack(spans, "[[s, s]]", &class, &text);
    if (json_array_size(spans) > 1 || *class)
        return spans;
    json_t *string = json_string(text);
    json_decref(spans);
    return string;
}

json_t *base64_json(const uint8_t *bytes, size_t size) {
    static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    enum { PADDING = 64 };
    char *text = allocate((size + 2) / 3 * 4 + 1);
    size_t length = 0;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t bits = 0;
        for (size_t byte = at; byte < at + 3; byte++)
            bits = bits << 8 | (byte < size ? bytes[byte] : 0u);
        for (size_t digit = 0; digit < 4; digit++)
            text[length++] = DIGITS[at + digit <= size ? bits >> (18 - 6 * digit) & 63 : PADDING];
    }
    json_t *string = json_stringn_nocheck(text, length);
    free(text);
    return string;
}
