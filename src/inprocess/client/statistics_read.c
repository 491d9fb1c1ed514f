/* Reading statistics by name, and printing them. */
#include <errno.h>
#include <pthread.h>

#include "inprocess/client/link.h"
#include "wire/stat_fields.h"

static size_t fields_of(uint32_t number, struct jd_field fields[JD_MOST_FIELDS]) {
    const struct jd_statistics_core *core = jd_core()->statistics;
    struct jd_reading reading = core->read(number);
    return jd_reading_fields(core->entry(number)->kind, &reading, fields);
}

/* What follows `prefix` in `text`, or null. */
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static size_t place_of(const char *suffix, const struct jd_field *fields, size_t count) {
    size_t place = 0;
    while (place < count && strcmp(fields[place].suffix, suffix) != 0)
        place++;
    return place < count ? place : JD_MOST_FIELDS;
}

/* Keys are matched against blank fields first, so that only the one that was asked for is read. */
static bool find_field(const char *key, struct jd_field *found) {
    const struct jd_statistics_core *core = jd_core()->statistics;
    struct jd_field fields[JD_MOST_FIELDS];
    struct jd_footprint footprint = {0};
    size_t place = place_of(key, fields, jd_footprint_fields(&footprint, fields));
    if (place < JD_MOST_FIELDS) {
        footprint = core->footprint();
        jd_footprint_fields(&footprint, fields);
    }
    const struct jd_stat_entry *entry;
    for (uint32_t number = 1; place == JD_MOST_FIELDS && (entry = core->entry(number)); number++) {
        const char *suffix = after(key, entry->key);
        if (suffix)
            place = place_of(suffix, fields, jd_reading_fields(entry->kind, &(struct jd_reading){0}, fields));
        if (place < JD_MOST_FIELDS) {
            core->refresh(number);
            fields_of(number, fields);
        }
    }
    if (place < JD_MOST_FIELDS)
        *found = fields[place];
    return place < JD_MOST_FIELDS;
}

static int get(const char *key, struct jd_field *field) {
    int saved = errno;
    int result = !key ? -EINVAL : find_field(key, field) ? 0 : -ENOENT;
    errno = saved;
    return result;
}

int jd_stats_get(const char *key, double *value) {
    struct jd_field field = {0};
    if (!value)
        return -EINVAL;
    int result = get(key, &field);
    *value = ((double)field.whole + (double)field.billionths / JD_BILLION) * (field.negative ? -1 : 1);
    return result;
}

int jd_stats_get_integer(const char *key, int64_t *value) {
    struct jd_field field = {0};
    if (!value)
        return -EINVAL;
    int result = get(key, &field);
    *value = (int64_t)(field.negative ? -field.whole : field.whole);
    return result;
}

/* Fills in the numbers of all statistics in the order of printing, and returns how many there are. */
static size_t list_in_order(uint16_t numbers[JD_STAT_CELLS]) {
    const struct jd_statistics_core *core = jd_core()->statistics;
    size_t count = 0;
    for (const struct jd_stat_entry *entry; (entry = core->entry((uint32_t)count + 1)); count++) {
        size_t place = count;
        for (; place && core->entry(numbers[place - 1])->order > entry->order; place--)
            numbers[place] = numbers[place - 1];
        numbers[place] = (uint16_t)(count + 1);
    }
    return count;
}

/* Null if it is not in the set. */
static const char *key_in_set(const char *key, const char *set) {
    const char *rest = set ? after(key, set) : key;
    return set && rest ? after(rest, ".") : rest;
}

static void write_line(struct jd_line *line, const char *set) {
    const struct jd_statistics_core *core = jd_core()->statistics;
    uint16_t numbers[JD_STAT_CELLS];
    size_t count = list_in_order(numbers);
    /* Callbacks come first, since one may take a lock that another thread holds while it prints. */
    for (size_t index = 0; index < count; index++)
        if (key_in_set(core->entry(numbers[index])->key, set))
            core->refresh(numbers[index]);

    struct jd_field fields[JD_MOST_FIELDS];
    flockfile(line->out);
    if (!set) {
        struct jd_footprint footprint = core->footprint();
        jd_print_fields(line, "", fields, jd_footprint_fields(&footprint, fields));
    }
    for (size_t index = 0; index < count; index++) {
        const char *key = key_in_set(core->entry(numbers[index])->key, set);
        if (key)
            jd_print_fields(line, key, fields, fields_of(numbers[index], fields));
    }
    jd_end_line(line);
    funlockfile(line->out);
}

int jd_stats_write(FILE *out, const char *set, enum jd_stats_format format) {
    if (!out || format > JD_STATS_JSON)
        return -EINVAL;
    int saved = errno;
    struct jd_line line = {out, .json = format == JD_STATS_JSON};
    int cancel_state; /* a thread that was cancelled in the middle would leave the stream locked */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    errno = 0;
    write_line(&line, set);
    int result = line.failed ? -(errno ? errno : EIO) : 0;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return result;
}

int jd_stats_print(FILE *out) {
    return jd_stats_write(out, NULL, JD_STATS_LINE);
}
