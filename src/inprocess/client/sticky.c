#include "inprocess/client/sticky.h"

#include <errno.h>
#include <string.h>

#include "inprocess/client/link.h"

enum { MAX_STICKY_RECORDS = 128, MAX_FACT_BYTES = 255 };

static const double LEAST_HZ = 0.01, MOST_HZ = 100000;

/* The last record of each type and word. An entry is never freed. */
static struct sticky_record {
    uint32_t key; /* the word, with the type in the top byte; 0 when free */
    uint32_t value;
} records[MAX_STICKY_RECORDS];

static uint32_t sent_pid, sent_attachments;

uint32_t jd_stream_key(const char *stream) {
    return stream && *stream ? jd_core()->site(stream, "", 0) : 0;
}

static int write_sticky(enum jd_record_type type, uint32_t word, uint32_t value) {
    uint32_t key = (uint32_t)type << 24 | word;
    for (struct sticky_record *entry = records; entry < records + MAX_STICKY_RECORDS; entry++) {
        if (!LOAD(entry->key))
            SWAP_IF(entry->key, 0, key);
        if (LOAD(entry->key) == key) {
            STORE(entry->value, value);
            jd_core()->write_object(type, word, value);
            return 0;
        }
    }
    return -ENOSPC;
}

void jd_resend_sticky_records(void) {
    const struct jd_header *header = jd_core()->header();
    if (!header || LIKELY(LOAD(header->control.attachments) == LOAD(sent_attachments) && header->pid == LOAD(sent_pid)))
        return;
    STORE(sent_attachments, LOAD(header->control.attachments));
    STORE(sent_pid, header->pid);
    for (const struct sticky_record *entry = records; entry < records + MAX_STICKY_RECORDS && LOAD(entry->key); entry++)
        jd_core()->write_object((enum jd_record_type)(LOAD(entry->key) >> 24), LOAD(entry->key) & 0xFFFFFF,
                                LOAD(entry->value));
}

static int write_for_stream(enum jd_record_type type, const char *stream, uint32_t value) {
    uint32_t key = jd_stream_key(stream);
    if (!jd_core()->header())
        return 0;
    return !key && stream && *stream ? -ENOSPC : write_sticky(type, key, value);
}

int jd_set_refresh(const char *stream, double hz) {
    if (!(hz == 0 || (hz >= LEAST_HZ && hz <= MOST_HZ)))
        return -EINVAL;
    return write_for_stream(JD_RECORD_REFRESH, stream, (uint32_t)(hz * JD_REFRESH_STEPS_PER_HZ + 0.5));
}

int jd_set_moving(const char *stream, int moving) {
    return write_for_stream(JD_RECORD_MOTION, stream, moving != 0);
}

int jd_set_fact(const char *key, const char *value) {
    if (!key || !*key || !value || strnlen(key, MAX_FACT_BYTES + 1) > MAX_FACT_BYTES ||
        strnlen(value, MAX_FACT_BYTES + 1) > MAX_FACT_BYTES)
        return -EINVAL;
    if (!jd_core()->header())
        return 0;
    uint32_t key_site = jd_core()->site(key, "", 0);
    uint32_t value_site = jd_core()->site(value, "", 0);
    return key_site && value_site ? write_sticky(JD_RECORD_FACT, key_site, value_site) : -ENOSPC;
}
