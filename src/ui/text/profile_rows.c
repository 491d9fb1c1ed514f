#include "ui/text/profile.h"

#include "analysis/profile/calls.h"

#include "base/memory.h"
#include "base/units.h"

static int by_excess(const void *a, const void *b, void *profile) {
    const struct profile_function *first = a;
    const struct profile_function *second = b;
    int order = COMPARE(profile_excess_ns(profile, &second->self), profile_excess_ns(profile, &first->self));
    if (!order)
        order = COMPARE(profile_excess_ns(profile, &second->total), profile_excess_ns(profile, &first->total));
    if (!order)
        order = COMPARE(first->only_inlined, second->only_inlined);
    return order ? order : strcmp(first->name, second->name);
}

profile_function_array profile_rows(const struct report *report, const struct profile_view *view,
                                    const struct profile_thread *thread) {
    struct profile_filter filter = {.off_cpu = view->off_cpu, .thread = thread};
    profile_function_array rows = profile_functions(&report->profile, &filter);
    filter.hitches_only = view->late;
    profile_join_calls(&report->profile, &filter, &rows);
    if (!view->late)
        return rows;
    size_t kept = 0;
    ARRAY_EACH (row, rows)
        if (row->total.hitch_ns)
            rows.items[kept++] = *row;
    rows.count = kept;
    if (kept)
        qsort_r(rows.items, kept, sizeof *rows.items, by_excess, (void *)&report->profile);
    return rows;
}
