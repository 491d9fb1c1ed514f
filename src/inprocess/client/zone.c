/* Zones, where the inline path cannot take them: a site's first use, a thread's first zone, a full block. */
#include "inprocess/client/link.h"

static void append(enum jd_record_type type, struct jd_site *site) {
    struct jd_record record = {.word = LOAD(site->id)};
    if (!record.word) {
        record.word = jd_core()->site(site->name ? site->name : "", site->file ? site->file : "", site->line);
        if (!record.word)
            return;
        STORE(site->id, record.word);
    }
    jd_core()->append(&jd_thread_cursor_, type, &record, sizeof record);
}

void jd_zone_begin(struct jd_site *site) {
    if (!jd_append_(JD_RECORD_ZONE_BEGIN, site))
        append(JD_RECORD_ZONE_BEGIN, site);
}

void jd_zone_end(struct jd_site *site) {
    if (!jd_append_(JD_RECORD_ZONE_END, site))
        append(JD_RECORD_ZONE_END, site);
}
