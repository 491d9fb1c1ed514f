#include "model/zone_table.h"

struct zone_times *zone_table_row(struct zone_table *table, const char *name) {
    uint64_t place = map_get(&table->places, (uintptr_t)name);
    if (place)
        return &table->rows.items[place - 1];
    if (table->rows.count < MAX_ZONE_NAMES) {
        ARRAY_PUSH(table->rows, (struct zone_times){.name = name});
        map_put(&table->places, (uintptr_t)name, table->rows.count);
    } else if (table->rows.count == MAX_ZONE_NAMES) {
        ARRAY_PUSH(table->rows, (struct zone_times){.name = "(other zones)"});
    }
    return &ARRAY_LAST(table->rows);
}

void zone_table_add(struct zone_table *table, const struct zone_times *times) {
    zone_times_add(zone_table_row(table, times->name), times);
}

void zone_table_free(struct zone_table *table) {
    ARRAY_FREE(table->rows);
    map_free(&table->places);
}
