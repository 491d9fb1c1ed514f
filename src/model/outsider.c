#include "model/outsider.h"

/* An event's `flags` hold the kind, then the handicap, then the outsider's own flags. */
enum { KIND_BITS = 5, HANDICAP_BITS = 3 };

struct event outsider_to_event(const struct outsider *outsider) {
    return (struct event){
        .type = outsider_is_peer(outsider) ? EVENT_PEER : EVENT_CONTENDER,
        .flags = (uint16_t)(outsider->kind | (outsider->handicap | outsider->flags << HANDICAP_BITS) << KIND_BITS),
        .outsider_id = outsider->id,
        .text = outsider->name};
}

struct outsider outsider_of(const struct event *event) {
    uint8_t kind = event ? event->flags % (1 << KIND_BITS) : OUTSIDER_NONE;
    if (kind == OUTSIDER_NONE || kind >= OUTSIDER_KINDS)
        return (struct outsider){0};
    uint8_t handicap = (event->flags >> KIND_BITS) % (1 << HANDICAP_BITS);
    return (struct outsider){kind, handicap < HANDICAPS ? handicap : HANDICAP_NONE,
                             (uint8_t)(event->flags >> (KIND_BITS + HANDICAP_BITS)), (uint32_t)event->outsider_id,
                             event->text};
}

#define OUTSIDER_KEY(id, key) key,

const char *outsider_key(enum outsider_kind kind) {
    static const char *const KEYS[OUTSIDER_KINDS] = {OUTSIDER_TABLE(OUTSIDER_KEY)};
    return KEYS[kind];
}

const char *handicap_key(enum handicap handicap) {
    static const char *const KEYS[HANDICAPS] = {NULL, "idle policy", "nice", "real time", "affinity"};
    return KEYS[handicap];
}

const char *outsider_label(const struct outsider *outsider) {
    static const char *const NOUNS[OUTSIDER_KINDS] = {[OUTSIDER_INTERRUPTS] = "interrupts",
                                                      [OUTSIDER_QUOTA] = "a CPU quota",
                                                      [OUTSIDER_HYPERVISOR] = "the hypervisor"};
    return NOUNS[outsider->kind] ? NOUNS[outsider->kind] : outsider->name ? outsider->name : "(unknown)";
}
