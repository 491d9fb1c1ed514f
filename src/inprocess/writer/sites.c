#include "inprocess/writer/sites.h"

#include <string.h>

#include "inprocess/writer/process.h"

enum { BUCKETS = 16384, FIRST_ID = 8 };

static uint32_t buckets[BUCKETS];

struct wanted {
    const char *name, *file;
    size_t name_length, file_length;
    uint32_t line;
    uint32_t limit_bytes; /* how full the table may get with this site */
};

static uint32_t hash_text(uint32_t hash, const char *text, size_t length) {
    for (size_t at = 0; at < length; at++)
        hash = (hash ^ (unsigned char)text[at]) * 16777619u;
    return hash;
}

static struct jd_site_entry *entry_at(uint32_t id) {
    return (struct jd_site_entry *)(jd_process.segment->sites + id);
}

static uint32_t size_of(const struct wanted *site) {
    return (uint32_t)(sizeof(struct jd_site_entry) + site->name_length + site->file_length + 2 + 7) & ~7u;
}

static bool matches(const struct jd_site_entry *entry, const struct wanted *site) {
    const char *file = entry->text + site->name_length + 1;
    return entry->size == size_of(site) && entry->line == site->line &&
           !memcmp(entry->text, site->name, site->name_length) && !file[-1] &&
           !memcmp(file, site->file, site->file_length) && !file[site->file_length];
}

static uint32_t store(const struct wanted *site) {
    uint32_t size = size_of(site);
    uint32_t used;
    uint32_t id;
    do {
        used = LOAD(jd_process.sites_used);
        id = used ? used : FIRST_ID;
        if (id + size > site->limit_bytes || !jd_commit_pages(entry_at(id), size))
            return 0;
    } while (!SWAP_IF(jd_process.sites_used, used, id + size));
    struct jd_site_entry *entry = entry_at(id);
    entry->line = site->line;
    memcpy(entry->text, site->name, site->name_length);
    memcpy(entry->text + site->name_length + 1, site->file, site->file_length);
    RELEASE(entry->size, size);
    return id;
}

static struct wanted describe(const char *name, const char *file, uint32_t line, uint32_t limit_bytes) {
    return (struct wanted){name, file,       strnlen(name, JD_SITE_TEXT_MAX), strnlen(file, JD_SITE_TEXT_MAX),
                           line, limit_bytes};
}

uint32_t jd_site_append(const char *name) {
    struct wanted site = describe(name, "", 0, JD_SITE_BYTES);
    return store(&site);
}

static uint32_t find_or_store(const char *name, const char *file, uint32_t line, uint32_t limit_bytes) {
    struct wanted site = describe(name, file, line, limit_bytes);
    uint32_t hash = hash_text(hash_text(2166136261u + line, name, site.name_length), file, site.file_length);
    uint32_t stored = 0;
    for (uint32_t probe = 0; probe < 64; probe++) {
        uint32_t *bucket = &buckets[(hash + probe * probe) % BUCKETS];
        if (!ACQUIRE(*bucket)) {
            stored = stored ? stored : store(&site);
            if (!stored)
                break;
            if (SWAP_IF(*bucket, 0, stored))
                return stored;
        }
        if (matches(entry_at(ACQUIRE(*bucket)), &site))
            return LOAD(*bucket);
    }
    jd_count_drop(JD_DROP_SITES);
    return 0;
}

uint32_t jd_site_id(const char *name, const char *file, uint32_t line) {
    return find_or_store(name, file, line, JD_SITE_BYTES);
}

uint32_t jd_script_site_id(const char *name, const char *file, uint32_t line) {
    return find_or_store(name, file, line, JD_SITE_BYTES / 8 * 7);
}
