/* The page's data holds each text, location and stack once, in a table, and refers to them by index. */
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

/* Each returns the index of its argument, adding it if new, or 0 for null. Arguments must outlive the tables. */
json_int_t text_place(struct tables *tables, const char *text);
json_int_t stack_place(struct tables *tables, const struct stack *stack);

/* A printer whose output becomes a `Styled` of web/types.d.ts: a list of spans, or a string if no part has a style. */
struct printer capture_begin(void);
json_t *capture_end(const struct printer *printer);

/* What `function` prints, given a printer and the other arguments. */
#define CAPTURED(function, ...)                    \
    __extension__({                                \
        struct printer capture_ = capture_begin(); \
        function(&capture_, __VA_ARGS__);          \
        capture_end(&capture_);                    \
    })

json_t *base64_json(const uint8_t *bytes, size_t size);
