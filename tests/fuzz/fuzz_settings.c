/* Any text as trace settings, applied to a table before and after a switch is declared. The two must agree. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "wire/trace/table.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const char *const NAMES[] = {"net", "wire_read", "drop_stats", "a"};
enum { NAME_COUNT = sizeof NAMES / sizeof *NAMES };

static void require(bool holds) {
    if (!holds)
        abort();
}

static void check_line(const char *line) {
    require(strlen(line) < JD_TABLE_LINE_BYTES && !strchr(line, '\n') && !strchr(line, '\x1b'));
}

static void declare_all(struct jd_switches *table) {
    for (uint32_t index = 0; index < NAME_COUNT; index++) {
        enum jd_switch_kind kind = (enum jd_switch_kind)(index % 3);
        jd_table_declare(table, &table->items[table->count++], kind, kind == JD_KIND_TWEAK ? 7 : 0, NAMES[index], "");
    }
}

static void apply_both_ways(const char *text) {
    static struct jd_switches early, late;
    early.count = early.rule_count = late.count = late.rule_count = 0;
    declare_all(&early);
    struct jd_setting setting;
    char line[JD_TABLE_LINE_BYTES];
    while (jd_setting_next(&text, &setting) > 0) {
        jd_table_apply(&early, &setting);
        jd_table_apply(&late, &setting);
        if (jd_table_warn(&early, &setting, line))
            check_line(line);
        if (strcmp(setting.pattern, "all") != 0)
            require(jd_setting_matches(&setting, "wire_read", false) == !fnmatch(setting.pattern, "wire_read", 0));
    }
    require(!*text);
    declare_all(&late);
    for (uint32_t index = 0; index < NAME_COUNT && late.rule_count <= JD_MAX_RULES; index++)
        require(early.items[index].mode == late.items[index].mode &&
                early.items[index].value == late.items[index].value);
    jd_table_list(&late, check_line);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = strndup((const char *)bytes, size);
    char complaint[JD_TABLE_LINE_BYTES];
    if (!text)
        abort();
    if (jd_settings_check(text, complaint, sizeof complaint))
        check_line(complaint);
    else
        apply_both_ways(text);
    free(text);
    return 0;
}
