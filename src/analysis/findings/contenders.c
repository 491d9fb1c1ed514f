#include "analysis/findings/contenders.h"

#include "analysis/cause/outside.h"
#include "base/units.h"

enum { MAX_SUMS = 64, LEAST_LOOKS = 3 };

struct contender_sum {
    uint64_t thread; /* a thread_key */
    struct outsider outsider;
    int64_t first_ns, last_ns;
    uint64_t looks;
};

/* When the table is full, the contender that was seen least makes room. */
void contenders_add(struct contenders *contenders, const struct event *event) {
    struct contender_sum added = {event_thread(event), outsider_of(event), event->start_ns, event->end_ns, 1};
    struct contender_sum *least = contenders->sums.items;
    ARRAY_EACH (sum, contenders->sums) {
        if (sum->thread == added.thread && sum->outsider.kind == added.outsider.kind &&
            sum->outsider.name == added.outsider.name) {
            *sum = (struct contender_sum){sum->thread, common_outsider(&sum->outsider, &added.outsider),
                                          min_ns(sum->first_ns, added.first_ns), max_ns(sum->last_ns, added.last_ns),
                                          sum->looks + 1};
            return;
        }
        least = sum->looks < least->looks ? sum : least;
    }
    if (least && contenders->sums.count == MAX_SUMS)
        *least = added;
    else
        ARRAY_PUSH(contenders->sums, added);
}

void contenders_free(struct contenders *contenders) {
    ARRAY_FREE(contenders->sums);
}

struct outsider main_contender(const struct contenders *contenders, uint64_t thread, int64_t from_ns,
                               int64_t until_ns) {
    struct contender_sum main = {0};
    uint64_t looks = 0;
    ARRAY_EACH (sum, contenders->sums) {
        if (sum->thread != thread || sum->last_ns < from_ns || sum->first_ns > until_ns)
            continue;
        looks += sum->looks;
        main = sum->looks > main.looks ? *sum : main;
    }
    if (main.looks < LEAST_LOOKS)
        return (struct outsider){0};
    if (main.looks < looks - looks / 3)
        main.outsider.flags |= OUTSIDER_AMONG_OTHERS;
    return main.outsider;
}
