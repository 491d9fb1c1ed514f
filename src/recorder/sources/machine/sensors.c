#include "recorder/sources/machine/sensors.h"

#include <stdio.h>

#include "recorder/launch/proc.h"
#include "recorder/launch/settings.h"
#include "recorder/launch/tasks.h"

enum { TEXT_BYTES = 16 << 10, READINGS_PER_SLOW_ONE = 4 };
enum { LEAST_STALL_MICROSECONDS = 2000, LEAST_PAGES = 32, LEAST_BUSY_PERCENT = 30, LOW_FREQUENCY_PERCENT = 60 };
/* The bits of the Raspberry Pi's get_throttled that tell the present state. */
enum { PI_UNDER_VOLTAGE = 1, PI_FREQUENCY_CAPPED = 2, PI_THROTTLED = 4, PI_SOFT_TEMPERATURE_LIMIT = 8 };

struct reading {
    struct sensors *sensors;
    struct machine_entry entry;
    int64_t span_ns;
};

static void take_level(struct reading *reading, enum condition condition, bool holds) {
    reading->entry.watched |= 1u << condition;
    reading->entry.active |= (uint32_t)holds << condition;
}

/* A negative total could not be read. */
static void take_total(struct reading *reading, enum condition condition, int64_t total, int64_t least_rise) {
    struct sensors *sensors = reading->sensors;
    if (total < 0)
        return;
    take_level(reading, condition,
               sensors->watched >> condition & 1 && total - sensors->totals[condition] >= least_rise);
    sensors->totals[condition] = total;
}

/* Negative if none of the keys is there. */
static int64_t sum_after(const char *text, const char *const *keys) {
    int64_t sum = -1;
    for (; *keys; keys++) {
        int64_t number = min_ns(number_after(text, *keys), TIME_MAX);
        sum = number < 0 ? sum : max_ns(sum, 0) + number;
    }
    return sum;
}

#define SUM_AFTER(text, ...) sum_after(text, (const char *const[]){__VA_ARGS__, NULL})

static void read_memory(struct reading *reading) {
    char text[TEXT_BYTES];
    const char *root = reading->sensors->root;
    const char *total = proc_read(text, sizeof text, "%s/proc/pressure/memory", root) ? strstr(text, "total=") : NULL;
    take_total(reading, CONDITION_MEMORY_PRESSURE, total ? strtoll(total + strlen("total="), NULL, 10) : -1,
               LEAST_STALL_MICROSECONDS);
    proc_read(text, sizeof text, "%s/proc/vmstat", root);
    take_total(reading, CONDITION_RECLAIM, SUM_AFTER(text, "pgscan_direct", "pgscan_kswapd"), LEAST_PAGES);
    take_total(reading, CONDITION_COMPACTION, SUM_AFTER(text, "compact_migrate_scanned"), LEAST_PAGES);
    take_total(reading, CONDITION_SWAPPING, SUM_AFTER(text, "pswpin", "pswpout", "zswpin", "zswpout"), LEAST_PAGES);
}

/* Returns for how long the disk was busy since the last reading. */
static int64_t take_disk(struct sensors *sensors, size_t place, const struct disk *disk) {
    if (place == sensors->disks.count)
        ARRAY_PUSH(sensors->disks, *disk);
    struct disk *known = &sensors->disks.items[place];
    int64_t busy_ms = strcmp(known->name, disk->name) ? 0 : disk->busy_ms - known->busy_ms;
    *known = *disk;
    return busy_ms;
}

/* A line has two device numbers, the name, and then counters, of which the tenth is the time with I/O in flight. A
 * disk comes before its partitions, and so wins a tie. */
static void read_disks(struct reading *reading) {
    enum { WORDS_BEFORE_NAME = 2, BUSY_WORD = 12 };
    struct sensors *sensors = reading->sensors;
    char text[TEXT_BYTES];
    proc_read(text, sizeof text, "%s/proc/diskstats", sensors->root);
    int64_t most_ms = reading->span_ns / MILLISECOND * LEAST_BUSY_PERCENT / 100;
    size_t count = 0, busiest = SIZE_MAX;
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
        char *words[BUSY_WORD + 1], *position;
        size_t found = 0;
        while (found <= BUSY_WORD && (words[found] = strtok_r(found ? NULL : line, " ", &position)))
            found++;
        if (found <= BUSY_WORD)
            continue;
        struct disk disk = {.busy_ms = clamp_ns(strtoll(words[BUSY_WORD], NULL, 10), 0, TIME_MAX)};
        snprintf(disk.name, sizeof disk.name, "%s", words[WORDS_BEFORE_NAME]);
        int64_t busy_ms = take_disk(sensors, count++, &disk);
        busiest = busy_ms > most_ms ? count - 1 : busiest;
        most_ms = max_ns(most_ms, busy_ms);
    }
    if (count)
        take_level(reading, CONDITION_BUSY_DISK, busiest != SIZE_MAX);
    reading->entry.disk = busiest != SIZE_MAX ? sensors->disks.items[busiest].name : NULL;
}

static int64_t cpu_number(const struct reading *reading, uint32_t cpu, const char *file) {
    char text[32];
    bool exists = proc_read(text, sizeof text, "%s/sys/devices/system/cpu/cpu%u/%s", reading->sensors->root, cpu, file);
    return exists && text[0] >= '0' && text[0] <= '9' ? min_ns(strtoll(text, NULL, 10), TIME_MAX / 100) : -1;
}

/* The throttling counters are each CPU's own, so they are always read from the first. */
static void read_cpu(struct reading *reading, uint32_t cpu) {
    int64_t khz = cpu_number(reading, cpu, "cpufreq/scaling_cur_freq");
    int64_t top_khz = khz > 0 ? cpu_number(reading, cpu, "cpufreq/cpuinfo_max_freq") : -1;
    if (top_khz > 0)
        take_level(reading, CONDITION_LOW_FREQUENCY, khz * 100 < top_khz * LOW_FREQUENCY_PERCENT);
    int64_t package = cpu_number(reading, 0, "thermal_throttle/package_throttle_total_time_ms");
    if (package < 0)
        return;
    take_total(reading, CONDITION_THERMAL,
               package + max_ns(cpu_number(reading, 0, "thermal_throttle/package_throttle_count"), 0), 1);
    take_total(reading, CONDITION_POWER, cpu_number(reading, 0, "thermal_throttle/package_power_limit_count"), 1);
}

/* Each reading of get_throttled is a call to the firmware. */
static void read_slow_levels(struct reading *reading) {
    const char *root = reading->sensors->root;
    char text[SETTING_BYTES];
    if (proc_read(text, sizeof text, "%s/sys/devices/platform/soc/soc:firmware/get_throttled", root)) {
        unsigned long bits = strtoul(text, NULL, 16);
        take_level(reading, CONDITION_POWER, bits & PI_UNDER_VOLTAGE);
        take_level(reading, CONDITION_THERMAL,
                   !(bits & PI_UNDER_VOLTAGE) &&
                       bits & (PI_FREQUENCY_CAPPED | PI_THROTTLED | PI_SOFT_TEMPERATURE_LIMIT));
    }
    if (read_clocksource(root, text))
        take_level(reading, CONDITION_SLOW_CLOCK, clocksource_is_slow(text));
}

struct machine_entry sensors_read(struct sensors *sensors, uint32_t cpu, int64_t now_ns) {
    int64_t since_ns = sensors->read_ns ? sensors->read_ns : now_ns;
    struct reading reading = {sensors, {since_ns, .watched = sensors->watched}, now_ns - since_ns};
    if (sensors->readings++ % READINGS_PER_SLOW_ONE == 0) {
        read_slow_levels(&reading);
        sensors->slow_levels = reading.entry.active;
    }
    reading.entry.active = sensors->slow_levels;
    read_memory(&reading);
    read_disks(&reading);
    read_cpu(&reading, cpu);
    sensors->watched = reading.entry.watched;
    sensors->read_ns = now_ns;
    return reading.entry;
}

void sensors_free(struct sensors *sensors) {
    ARRAY_FREE(sensors->disks);
}
