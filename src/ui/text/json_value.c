#include "ui/text/json_value.h"

#include "base/memory.h"

static void *allocate_uninitialised(size_t size) {
    return reallocate(NULL, 1, size);
}

void json_prepare(void) {
    json_set_alloc_funcs(allocate_uninitialised, free);
}

void print_json(FILE *out, json_t *value) {
    json_dumpf(value, out, JSON_REAL_PRECISION(15));
    fputc('\n', out);
    json_decref(value);
}

json_t *json_count(uint64_t count) {
    return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *json_rate(double hz) {
    return hz > 0 ? json_real(hz) : json_null();
}
