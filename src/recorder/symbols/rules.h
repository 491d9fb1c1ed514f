/* A cache of unwinding rules, of fixed size. Only a miss goes to the helper process. */
#pragma once

#include "recorder/symbols/binary.h"

struct cached_rule {
    const struct binary *binary;
    uint64_t address;
    struct general_rule *general; /* null unless rule_is_general */
    struct rule rule;
};

/* A zeroed cache is empty. */
struct rules {
    struct cached_rule *table;
    size_t inserted; /* with those that were evicted since the table last grew */
    unsigned set_bits;
};

void rules_free(struct rules *rules);

/* The result lasts until the next call of any function here. */
const struct cached_rule *rules_find(struct rules *rules, const struct binary *binary, uint64_t address);

/* Whether a call could return to `address`. */
static inline enum return_site rules_return_site(struct rules *rules, const struct binary *binary, uint64_t address) {
    return rules_find(rules, binary, address - 1)->rule.site;
}
