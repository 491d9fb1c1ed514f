/* The traces and tweaks of a process, with their state. The program and `judder set` both write here, with no lock.
 *
 * A switch is never freed, so a plug-in that is loaded again finds its old state. A setting that may yet match
 * another switch is also kept as a rule, in a ring.
 *
 *     declare  fill in a switch, publish it as JD_SWITCH_NEW, apply every rule, then mark it JD_SWITCH_READY
 *     set      publish the rule, then apply it to every published switch
 *
 * Each side publishes before it reads, so when the two race, at least one side sees the other's write.
 */
#pragma once

#include <stdint.h>

enum { JD_MAX_SWITCHES = 512, JD_MAX_RULES = 128, JD_SWITCH_NAME_BYTES = 64, JD_DESCRIPTION_BYTES = 112 };

enum jd_switch_mode { JD_MODE_RECORD = 1, JD_MODE_PRINT = 2 };
enum jd_switch_kind { JD_KIND_TRACE, JD_KIND_RECORDED, JD_KIND_TWEAK };
enum jd_switch_stage { JD_SWITCH_EMPTY, JD_SWITCH_NEW, JD_SWITCH_READY };

struct jd_switch {
    uint32_t mode; /* the program's inline code reads this and the next */
    int32_t value;
    uint32_t kind;
    uint32_t stage;
    char name[JD_SWITCH_NAME_BYTES];
    char description[JD_DESCRIPTION_BYTES];
};

enum jd_action { JD_ACTION_SET, JD_ACTION_RECORD, JD_ACTION_LIST };

/* One item of a string of settings. */
struct jd_setting {
    uint32_t action;
    int32_t value;
    char pattern[JD_SWITCH_NAME_BYTES];
};

struct jd_rule {
    uint32_t number; /* from 1; 0 while it changes */
    uint32_t unused;
    struct jd_setting setting;
};

struct jd_switches {
    uint32_t count;
    uint32_t rule_count; /* how many there ever were */
    uint32_t started;    /* a libjudder has applied the environment's settings */
    uint32_t reviewed;   /* and has said which of them name nothing */
    struct jd_rule rules[JD_MAX_RULES];
    struct jd_switch items[JD_MAX_SWITCHES];
};

static inline uint32_t jd_switch_count(const struct jd_switches *switches) {
    uint32_t count = __atomic_load_n(&switches->count, __ATOMIC_SEQ_CST);
    return count < JD_MAX_SWITCHES ? count : JD_MAX_SWITCHES;
}
