#include "wire/trace/table.h"

#include <stdio.h>
#include <string.h>

#define GET(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#define PUT(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)

static void tame(char *text, size_t size) {
    text[size - 1] = '\0';
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == 0x7F)
            *text = ' ';
}

bool jd_table_read(const struct jd_switches *table, uint32_t index, struct jd_switch *copy) {
    if (GET(table->items[index].stage) == JD_SWITCH_EMPTY)
        return false;
    memcpy(copy, &table->items[index], sizeof *copy);
    tame(copy->name, sizeof copy->name);
    tame(copy->description, sizeof copy->description);
    return true;
}

struct jd_switch *jd_table_find(struct jd_switches *table, const char *name) {
    for (uint32_t index = 0; index < jd_switch_count(table); index++) {
        struct jd_switch *item = &table->items[index];
        if (GET(item->stage) != JD_SWITCH_EMPTY && !strncmp(item->name, name, sizeof item->name))
            return item;
    }
    return NULL;
}

static void change(struct jd_switch *item, const struct jd_setting *setting) {
    if (setting->action == JD_ACTION_RECORD) {
        PUT(item->mode, item->kind != JD_KIND_TWEAK || GET(item->value) ? JD_MODE_RECORD : 0);
    } else {
        PUT(item->value, setting->value);
        PUT(item->mode, setting->value ? JD_MODE_RECORD | JD_MODE_PRINT : 0);
    }
}

static bool read_rule(const struct jd_switches *table, uint32_t number, struct jd_setting *setting) {
    const struct jd_rule *rule = &table->rules[(number - 1) % JD_MAX_RULES];
    if (GET(rule->number) != number)
        return false;
    memcpy(setting, &rule->setting, sizeof *setting);
    setting->pattern[sizeof setting->pattern - 1] = '\0';
    return GET(rule->number) == number;
}

void jd_table_declare(const struct jd_switches *table, struct jd_switch *item, enum jd_switch_kind kind, int32_t value,
                      const char *name, const char *description) {
    item->kind = kind;
    item->value = value;
    item->mode = value ? JD_MODE_RECORD | JD_MODE_PRINT : kind == JD_KIND_RECORDED ? JD_MODE_RECORD : 0;
    *(char *)mempcpy(item->name, name, strnlen(name, sizeof item->name - 1)) = '\0';
    *(char *)mempcpy(item->description, description, strnlen(description, sizeof item->description - 1)) = '\0';
    PUT(item->stage, JD_SWITCH_NEW);

    /* The count is read anew each time, so that a rule which comes meanwhile is still applied last. */
    uint32_t count = GET(table->rule_count);
    uint32_t done = count > JD_MAX_RULES ? count - JD_MAX_RULES : 0;
    for (int steps = 0; steps < 2 * JD_MAX_RULES && done < GET(table->rule_count); steps++) {
        struct jd_setting setting;
        if (read_rule(table, ++done, &setting) && jd_setting_matches(&setting, name, kind == JD_KIND_TWEAK))
            change(item, &setting);
    }
    PUT(item->stage, JD_SWITCH_READY);
}

static void add_rule(struct jd_switches *table, const struct jd_setting *setting) {
    uint32_t before = __atomic_fetch_add(&table->rule_count, 1, __ATOMIC_SEQ_CST);
    struct jd_rule *rule = &table->rules[before % JD_MAX_RULES];
    PUT(rule->number, 0);
    rule->setting = *setting;
    PUT(rule->number, before + 1);
}

void jd_table_apply(struct jd_switches *table, const struct jd_setting *setting) {
    if (setting->action == JD_ACTION_LIST)
        return;
    const struct jd_switch *named = jd_setting_is_pattern(setting) ? NULL : jd_table_find(table, setting->pattern);
    if (!named || GET(named->stage) != JD_SWITCH_READY)
        add_rule(table, setting);
    struct jd_switch copy;
    for (uint32_t index = 0; index < jd_switch_count(table); index++)
        if (jd_table_read(table, index, &copy) && jd_setting_matches(setting, copy.name, copy.kind == JD_KIND_TWEAK))
            change(&table->items[index], setting);
}

bool jd_table_warn(const struct jd_switches *table, const struct jd_setting *setting, char line[JD_TABLE_LINE_BYTES]) {
    if (setting->action == JD_ACTION_LIST || !strcmp(setting->pattern, "all"))
        return false;
    char nearest[JD_SWITCH_NAME_BYTES] = "";
    size_t least = SIZE_MAX;
    struct jd_switch copy;
    for (uint32_t index = 0; index < jd_switch_count(table); index++) {
        if (!jd_table_read(table, index, &copy))
            continue;
        if (jd_setting_matches(setting, copy.name, copy.kind == JD_KIND_TWEAK))
            return false;
        size_t distance = jd_name_distance(setting->pattern, copy.name);
        if (distance < least) {
            least = distance;
            memcpy(nearest, copy.name, sizeof nearest);
        }
    }
    snprintf(line, JD_TABLE_LINE_BYTES, "no trace matches \"%s\" yet%s%s%s", setting->pattern,
             nearest[0] ? "; the nearest name is \"" : "", nearest, nearest[0] ? "\"" : "");
    return true;
}

static const char *state_of(const struct jd_switch *item) {
    if (item->kind == JD_KIND_TWEAK && item->mode != JD_MODE_RECORD)
        return "tweak";
    return item->mode & JD_MODE_PRINT ? "printed" : item->mode ? "recorded" : "off";
}

void jd_table_list(const struct jd_switches *table, void (*on_line)(const char *line)) {
    struct jd_switch copy;
    size_t width = strlen("name");
    for (uint32_t index = 0; index < jd_switch_count(table); index++)
        if (jd_table_read(table, index, &copy) && strlen(copy.name) > width)
            width = strlen(copy.name);
    char line[JD_TABLE_LINE_BYTES];
    snprintf(line, sizeof line, "%-*s  %-8s  %6s  %s", (int)width, "name", "state", "value", "description");
    on_line(line);
    for (uint32_t index = 0; index < jd_switch_count(table); index++) {
        if (!jd_table_read(table, index, &copy))
            continue;
        snprintf(line, sizeof line, "%-*s  %-8s  %6d  %s", (int)width, copy.name, state_of(&copy), copy.value,
                 copy.description);
        on_line(line);
    }
}
