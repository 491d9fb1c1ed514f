/* Reading statistics by name, and printing them. */
#include <errno.h>
#include <pthread.h>

#include "inprocess/client/link.h"
#include "wire/stat_fields.h"

static size_t fields_of(uint32_t handle, uint32_t kind, struct jd_field fields[JD_MOST_FIELDS]) {
    struct jd_reading reading = jd_core()->statistics->read(handle);
    return jd_reading_fields(kind, &reading, fields);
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
    struct jd_stat_entry entry;
    for (uint32_t handle = 0; place == JD_MOST_FIELDS && (handle = core->next(handle, &entry));) {
        const char *suffix = after(key, entry.key);
        if (suffix)
            place = place_of(suffix, fields, jd_reading_fields(entry.kind, &(struct jd_reading){0}, fields));
        if (place < JD_MOST_FIELDS) {
            core->refresh(handle);
            fields_of(handle, entry.kind, fields);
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

/* Fills in the handles of a set's statistics in the order of printing, and returns how many there are. */
static size_t list_in_order(const char *set, uint32_t handles[JD_STAT_CELLS]) {
    uint64_t orders[JD_STAT_CELLS];
    struct jd_stat_entry entry;
    size_t count = 0;
    for (uint32_t handle = 0; (handle = jd_core()->statistics->next(handle, &entry));) {
        if (!jd_key_in_set(entry.key, set))
            continue;
        size_t place = count++;
        for (; place && orders[place - 1] > entry.order; place--) {
            orders[place] = orders[place - 1];
            handles[place] = handles[place - 1];
        }
        orders[place] = entry.order;
        handles[place] = handle;
    }
    return count;
}

static void write_line(struct jd_line *line, const char *set) {
    const struct jd_statistics_core *core = jd_core()->statistics;
    uint32_t handles[JD_STAT_CELLS];
    size_t count = list_in_order(set, handles);
    /* Callbacks come first, since one may take a lock that another thread holds while it prints. */
    for (size_t index = 0; index < count; index++)
        core->refresh(handles[index]);

    struct jd_field fields[JD_MOST_FIELDS];
    flockfile(line->out);
    if (!set) {
        struct jd_footprint footprint = core->footprint();
        jd_print_fields(line, "", fields, jd_footprint_fields(&footprint, fields));
    }
    for (size_t index = 0; index < count; index++) {
        struct jd_stat_entry entry;
        if (core->next(handles[index] - 1, &entry) == handles[index]) /* or else it has been removed meanwhile */
            jd_print_fields(line, jd_key_in_set(entry.key, set), fields, fields_of(handles[index], entry.kind, fields));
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
