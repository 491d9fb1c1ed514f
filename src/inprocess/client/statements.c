#include "inprocess/client/statements.h"

#include <errno.h>
#include <string.h>

#include "inprocess/client/link.h"

enum { MAX_STATEMENTS = 128, MAX_FACT_BYTES = 255 };

static const double LEAST_HZ = 0.01, MOST_HZ = 100000;

/* The last record of each type and word. An entry is claimed for good. */
static struct statement {
    uint32_t subject; /* the word, with the type in the top byte; 0 when free */
    uint32_t value;
} statements[MAX_STATEMENTS];

static uint32_t told_pid, told_attachments;

uint32_t jd_stream_key(const char *stream) {
    return stream && *stream ? jd_core()->site(stream, "", 0) : 0;
}

static int state(enum jd_record_type type, uint32_t word, uint32_t value) {
    uint32_t subject = (uint32_t)type << 24 | word;
    for (struct statement *entry = statements; entry < statements + MAX_STATEMENTS; entry++) {
        if (!LOAD(entry->subject))
            SWAP_IF(entry->subject, 0, subject);
        if (LOAD(entry->subject) == subject) {
            STORE(entry->value, value);
            jd_core()->tell(type, word, value);
            return 0;
        }
    }
    return -ENOSPC;
}

void jd_restate_if_asked(void) {
    const struct jd_header *header = jd_core()->header();
    if (!header || LIKELY(LOAD(header->control.attachments) == LOAD(told_attachments) && header->pid == LOAD(told_pid)))
        return;
    STORE(told_attachments, LOAD(header->control.attachments));
    STORE(told_pid, header->pid);
    for (const struct statement *entry = statements; entry < statements + MAX_STATEMENTS && LOAD(entry->subject);
         entry++)
        jd_core()->tell((enum jd_record_type)(LOAD(entry->subject) >> 24), LOAD(entry->subject) & 0xFFFFFF,
                        LOAD(entry->value));
}

static int state_of_stream(enum jd_record_type type, const char *stream, uint32_t value) {
    uint32_t key = jd_stream_key(stream);
    if (!jd_core()->header())
        return 0;
    return !key && stream && *stream ? -ENOSPC : state(type, key, value);
}

int jd_set_refresh(const char *stream, double hz) {
    if (!(hz == 0 || (hz >= LEAST_HZ && hz <= MOST_HZ)))
        return -EINVAL;
    return state_of_stream(JD_RECORD_REFRESH, stream, (uint32_t)(hz * JD_REFRESH_STEPS_PER_HZ + 0.5));
}

int jd_set_moving(const char *stream, int moving) {
    return state_of_stream(JD_RECORD_MOTION, stream, moving != 0);
}

int jd_set_fact(const char *key, const char *value) {
    if (!key || !*key || !value || strnlen(key, MAX_FACT_BYTES + 1) > MAX_FACT_BYTES ||
        strnlen(value, MAX_FACT_BYTES + 1) > MAX_FACT_BYTES)
        return -EINVAL;
    if (!jd_core()->header())
        return 0;
    uint32_t key_site = jd_core()->site(key, "", 0);
    uint32_t value_site = jd_core()->site(value, "", 0);
    return key_site && value_site ? state(JD_RECORD_FACT, key_site, value_site) : -ENOSPC;
}
