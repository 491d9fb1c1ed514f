#include "ui/page/data.h"
#include "ui/text/compare_json.h"
#include "ui/text/compare_text.h"
#include "ui/text/sentence.h"

enum { CAUSES_IN_TEXT = 8 };

/* Among the streams that the page holds, or -1. */
static json_int_t stream_place(const struct report *report, const struct stream_report *stream) {
    json_int_t place = 0;
    ARRAY_EACH (each, report->streams) {
        if (*each == stream && stream->totals.frames && place < PAGE_MOST_STREAMS)
            return place;
        place += (*each)->totals.frames > 0;
    }
    return -1;
}

/* For each cause of the run, the place of the change that counts it, or -1. */
static json_t *changes_of_causes(const struct stream_pair *pair, enum run run) {
    json_t *places = json_array();
    for (size_t index = 0; pair->streams[run] && index < pair->streams[run]->groups.count; index++) {
        const struct cause *cause = &pair->streams[run]->groups.items[index].cause;
        const struct cause_change *change = find_cause_change(&pair->causes, cause, run);
        json_array_append_new(places, json_integer(change ? change - pair->causes.items : -1));
    }
    return places;
}

static void complete_pair(json_t *object, const struct comparison *comparison, const struct stream_pair *pair) {
    json_t *causes = json_object_get(object, "causes");
    ARRAY_EACH (change, pair->causes) {
        struct cause cause = cause_change_example(change);
        json_object_set_new(json_array_get(causes, (size_t)(change - pair->causes.items)), "cause",
                            CAPTURED(print_cause, &cause));
    }
    json_object_update_new(object,
                           json_pack("{s:[I, I], s:[o, o], s:o}", "places",
                                     stream_place(comparison->runs[RUN_OLD].report, pair->streams[RUN_OLD]),
                                     stream_place(comparison->runs[RUN_NEW].report, pair->streams[RUN_NEW]),
                                     "changes_of_causes", changes_of_causes(pair, RUN_OLD),
                                     changes_of_causes(pair, RUN_NEW), "caveats", CAPTURED(print_pair_caveats, pair)));
}

json_t *comparison_data(const struct comparison *comparison) {
    json_t *object = comparison_json(comparison);
    json_t *pairs = json_object_get(object, "streams");
    while (json_array_size(pairs) > PAGE_MOST_STREAMS)
        json_array_remove(pairs, json_array_size(pairs) - 1);
    for (size_t index = 0; index < json_array_size(pairs); index++)
        complete_pair(json_array_get(pairs, index), comparison, &comparison->pairs.items[index]);
    json_object_set_new(object, "streams_left_out", json_count(comparison->pairs.count - json_array_size(pairs)));
    json_object_set(object, "conclusion", json_object_get(object, "text"));
    json_object_set_new(object, "text", CAPTURED(print_comparison, comparison, CAUSES_IN_TEXT));
    return object;
}
