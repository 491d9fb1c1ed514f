#include "recorder/symbols/rules.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Each set holds two rules, the newer first. The table starts small, since most runs would use one rule of each page.
 */
enum { FIRST_SET_BITS = 8, MOST_SET_BITS = 13 };

/* A reply is a rule and then, if the rule is general, a general_rule. */
enum {
    GENERAL_OFFSET = (sizeof(struct rule) + 7) / 8 * 8,
    REPLY_BYTES = GENERAL_OFFSET + sizeof(struct general_rule) + RULE_OPERATIONS_MAX * sizeof(struct operation),
};

static size_t general_size(const struct general_rule *general) {
    return sizeof *general + general->operation_count * sizeof *general->operations;
}

/* ---- In the helper ---- */

static size_t read_code(struct loaded_binary *loaded, uint64_t address, uint8_t *code, size_t size) {
    const struct segment *segment = loaded->binary.kind->find_segment(loaded->state, address);
    return segment_read(&loaded->binary, segment, address, code, size);
}

/* Looks for a call that ends at `address`. */
static enum return_site judge_site(struct loaded_binary *loaded, uint64_t address, struct rule *rule) {
    static const uint8_t CALL_THROUGH_GS[] = {0x65, 0xFF, 0x15, 0x10, 0, 0, 0};
    if (rule->kind == RULE_SIGNAL || rule->kind == RULE_SIGNAL_RETURN)
        return SITE_CALL;
    const struct segment *segment = loaded->binary.kind->find_segment(loaded->state, address);
    if (!segment || !segment->executable)
        return SITE_NO_CALL;

    uint8_t code[CODE_BYTES] = {0};
    uint64_t before = address + 1 - segment->address;
    size_t size = before < sizeof code ? (size_t)before : sizeof code;
    if (read_code(loaded, address + 1 - size, code + sizeof code - size, size) != size)
        return SITE_UNREADABLE;
    rule->is_i386_system_call =
        !memcmp(code + sizeof code - sizeof CALL_THROUGH_GS, CALL_THROUGH_GS, sizeof CALL_THROUGH_GS);
    int64_t distance = 0;
    enum call_kind call = machine_call_before(code, &distance);
    if (call != CALL_DIRECT)
        return call == CALL_NONE ? SITE_NO_CALL : SITE_CALL;
    uint64_t target = address + 1 + (uint64_t)distance;
    if (!loaded->binary.kind->find_segment(loaded->state, target))
        return SITE_NO_CALL;
    if (read_code(loaded, target, code, sizeof code) == sizeof code && !machine_is_stub(code))
        rule->call_distance = (int32_t)distance;
    return SITE_CALL;
}

/* Adds what scan.c needs to find a frame pointer that the kernel did not give. */
static void describe_function(struct loaded_binary *loaded, uint64_t address, struct rule *rule) {
    uint64_t start = 0;
    rule->has_function = loaded->binary.kind->find_function(loaded->state, address, &start);
    rule->function_offset = (uint32_t)(address - start);
    if (!rule->has_function || rule->kind != RULE_SIMPLE || rule->cfa_register == REGISTER_SP)
        return;
    int64_t lowest_words = 0;
    for (size_t index = 0; index < SAVED_COUNT; index++)
        if (rule->saved_words[index] < lowest_words)
            lowest_words = rule->saved_words[index];
    uint8_t code[PROLOGUE_BYTES];
    size_t size =
        read_code(loaded, start, code, rule->function_offset < sizeof code ? rule->function_offset : sizeof code);
    rule->frame_bytes = (uint32_t)machine_guess_frame_size(code, size, (uint64_t)(-lowest_words * WORD_BYTES));
}

static size_t answer_rule(struct loaded_binary *loaded, const struct query *query, void *reply) {
    struct rule *rule = memset(reply, 0, GENERAL_OFFSET + sizeof(struct general_rule));
    struct general_rule *general = (void *)((char *)reply + GENERAL_OFFSET);
    loaded->binary.kind->find_rule(loaded->state, query->address, rule, general);
    rule->site = (uint8_t)judge_site(loaded, query->address, rule);
    describe_function(loaded, query->address, rule);
    return GENERAL_OFFSET + (rule_is_general(rule) ? general_size(general) : 0);
}

/* ---- In the recorder ---- */

static struct cached_rule ask_helper(const struct binary *binary, uint64_t address) {
    _Alignas(max_align_t) char reply[REPLY_BYTES] = {0};
    struct cached_rule cached = {binary, address, .general = NULL};
    struct query query = {answer_rule, QUERY_RULES, QUERY_TIMEOUT_MS, .address = address};
    if (binary->fd < 0 || !binary_query(binary, query, reply, sizeof reply))
        return cached;
    memcpy(&cached.rule, reply, sizeof cached.rule);
    if (rule_is_general(&cached.rule)) {
        const struct general_rule *general = (const void *)(reply + GENERAL_OFFSET);
        cached.general = memcpy(allocate(general_size(general)), general, general_size(general));
    }
    return cached;
}

static size_t capacity_of(const struct rules *rules) {
    return rules->table ? (size_t)2 << rules->set_bits : 0;
}

static struct cached_rule *set_of(const struct rules *rules, const struct binary *binary, uint64_t address) {
    uint64_t hash = (address ^ (uint64_t)(uintptr_t)binary << 20) * 0x9E3779B97F4A7C15u;
    return &rules->table[2 * (hash >> (64 - rules->set_bits))];
}

static const struct cached_rule *insert(struct rules *rules, struct cached_rule rule) {
    struct cached_rule *set = set_of(rules, rule.binary, rule.address);
    free(set[1].general);
    set[1] = set[0];
    set[0] = rule;
    rules->inserted++;
    return set;
}

/* Each set splits in two, so no rule is lost. */
static void grow(struct rules *rules) {
    struct rules old = *rules;
    unsigned bits = old.table ? old.set_bits + 1 : FIRST_SET_BITS;
    *rules = (struct rules){allocate(((size_t)2 << bits) * sizeof *old.table), .set_bits = bits};
    for (size_t index = capacity_of(&old); index--;)
        if (old.table[index].binary)
            insert(rules, old.table[index]);
    free(old.table);
}

const struct cached_rule *rules_find(struct rules *rules, const struct binary *binary, uint64_t address) {
    if (rules->inserted >= capacity_of(rules) / 3 && rules->set_bits < MOST_SET_BITS)
        grow(rules);
    const struct cached_rule *set = set_of(rules, binary, address);
    for (const struct cached_rule *rule = set; rule < set + 2; rule++)
        if (rule->address == address && rule->binary == binary)
            return rule;
    return insert(rules, ask_helper(binary, address));
}

void rules_free(struct rules *rules) {
    for (size_t index = 0; index < capacity_of(rules); index++)
        free(rules->table[index].general);
    free(rules->table);
    *rules = (struct rules){0};
}
