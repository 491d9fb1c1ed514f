/* The library's side of traces and tweaks: declaring them, and applying settings. */
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "inprocess/client/link.h"
#include "inprocess/client/trace_print.h"
#include "wire/trace/table.h"

_Static_assert(offsetof(struct jd_switch, mode) == offsetof(struct jd_switch_, mode) &&
                   offsetof(struct jd_switch, value) == offsetof(struct jd_switch_, value) &&
                   (int)JD_ONLY_RECORDED_ == JD_MODE_RECORD && (int)JD_DECLARED_RECORDED_ == JD_KIND_RECORDED &&
                   (int)JD_DECLARED_TWEAK_ == JD_KIND_TWEAK,
               "judder/traces.h must agree with the wire");

static void warn(const char *line) {
    fprintf(stderr, "judder: %s\n", line);
}

static void print_help_line(const char *line) {
    fprintf(stderr, "%s\n", line);
}

static void declare(struct jd_named_ *named) {
    struct jd_switches *table = jd_core()->switches();
    struct jd_switch *item = jd_table_find(table, named->name);
    if (!item) {
        struct jd_switch spare;
        item = jd_core()->claim_switch();
        jd_table_declare(table, item ? item : &spare, named->kind, named->own.value, named->name, named->description);
        /* With no room in the table, it keeps the settings made so far. */
        if (!item) {
            named->own = (struct jd_switch_){spare.mode, spare.value};
            if (jd_core()->header())
                FETCH_ADD(*jd_drop_counter((struct jd_segment *)jd_core()->header(), JD_DROP_SITES), 1);
            return;
        }
    }
    RELEASE(named->now, (struct jd_switch_ *)item);
}

static void echo(const struct jd_setting *setting) {
    char text[JD_SWITCH_NAME_BYTES + 16];
    if (setting->action == JD_ACTION_RECORD)
        snprintf(text, sizeof text, "%s=record", setting->pattern);
    else
        snprintf(text, sizeof text, "%s=%d", setting->pattern, setting->value);
    const struct jd_trace_site_ site = {.line = __LINE__,
                                        .named = &jd_built_ins[JD_SET],
                                        .format = "%s",
                                        .file = "judder",
                                        .function = "jd_traces_set"};
    jd_print_message(&site, text);
}

static int apply(const char *settings, const char *origin) {
    char error[JD_TABLE_LINE_BYTES];
    int failure = jd_settings_check(settings, error, sizeof error);
    if (failure) {
        fprintf(stderr, "judder: %s changed nothing: %s\n", origin, error);
        return failure;
    }
    for (struct jd_setting setting; jd_setting_next(&settings, &setting) > 0;) {
        jd_table_apply(jd_core()->switches(), &setting);
        if (jd_is_set(JD_SET) && setting.action != JD_ACTION_LIST)
            echo(&setting);
    }
    return 0;
}

/* The part of applying settings that must wait until the program has declared its traces. */
static void review(const char *settings) {
    const struct jd_switches *table = jd_core()->switches();
    char line[JD_TABLE_LINE_BYTES];
    if (!settings || jd_settings_check(settings, line, sizeof line))
        return;
    for (struct jd_setting setting; jd_setting_next(&settings, &setting) > 0;) {
        if (setting.action == JD_ACTION_LIST)
            jd_table_list(table, print_help_line);
        else if (jd_table_warn(table, &setting, line))
            warn(line);
    }
}

/* Only a constructor is ever the first to call this, so there is no race. */
static void start(void) {
    static bool started;
    if (started)
        return;
    started = true;
    for (int index = 0; index < JD_BUILT_INS; index++)
        declare(&jd_built_ins[index]);
    const char *settings = secure_getenv(JD_TRACES_VARIABLE);
    if (SWAP_IF(jd_core()->switches()->started, 0, 1) && settings)
        apply(settings, JD_TRACES_VARIABLE);
}

__attribute__((constructor(102))) static void start_at_load(void) {
    int saved = errno;
    start();
    errno = saved;
}

/* As a destructor, this serves a program whose traces are all in its libraries. */
__attribute__((destructor)) static void review_environment(void) {
    const char *settings = secure_getenv(JD_TRACES_VARIABLE);
    if (settings && SWAP_IF(jd_core()->switches()->reviewed, 0, 1))
        review(settings);
}

void jd_trace_declare_(struct jd_named_ *named) {
    int saved = errno;
    start();
    declare(named);
    errno = saved;
}

/* Looks at the first module alone, which is the executable. */
static int holds_address(struct dl_phdr_info *module, size_t size, void *address) {
    (void)size;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (uintptr_t)address - module->dlpi_addr - part->p_vaddr < part->p_memsz)
            return 1;
    return -1;
}

/* The executable's constructors run after those of the libraries that it links. */
void jd_trace_declared_(const void *address_in_module) {
    int saved = errno;
    if (!LOAD(jd_core()->switches()->reviewed) && dl_iterate_phdr(holds_address, (void *)address_in_module) > 0)
        review_environment();
    errno = saved;
}

int jd_traces_set(const char *settings) {
    if (!settings)
        return -EINVAL;
    int saved = errno;
    start();
    int failure = apply(settings, "the trace settings");
    review(settings);
    errno = saved;
    return failure;
}
