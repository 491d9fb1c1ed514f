/* The page's data refers to texts and stacks by their places in tables, and holds what is printed as styled text. */
#pragma once

#include "analysis/cause/cause.h"
#include "ui/text/json.h"
#include "ui/text/printer.h"

struct tables {
    json_t *texts, *locations, *stacks;
    struct map text_places, location_places, stack_places; /* by address */
};

struct tables tables_new(void);

/* Adds the tables to the object, and frees the rest. */
void tables_finish(struct tables *tables, json_t *object);

/* Each is 0 for null. What they are given must last as long as the tables. */
json_int_t text_place(struct tables *tables, const char *text);
json_int_t location_place(struct tables *tables, const struct location *location);
json_int_t stack_place(struct tables *tables, const struct stack *stack);

/* Takes what is printed, with a terminal's colours. Names in it have no escapes, so the page can tell the two apart. */
struct capture {
    struct printer printer;
    char *text;
    size_t size;
};

const struct printer *capture_begin(struct capture *capture);
json_t *capture_end(struct capture *capture);

#define CAPTURED(function, ...)                          \
    __extension__({                                      \
        struct capture capture_;                         \
        function(capture_begin(&capture_), __VA_ARGS__); \
        capture_end(&capture_);                          \
    })

json_t *base64_json(const uint8_t *bytes, size_t size);
