#include "ui/text/profile.h"

#include "analysis/profile/profile_tree.h"
#include "ui/text/json_value.h"

static json_t *text_or_null(const char *text) {
    return text && text[0] ? json_string(text) : json_null();
}

static json_t *place_json(const char *name, const struct location *location, const struct profile_amount *self,
                          const struct profile_amount *total) {
    uint32_t line = location ? function_line(location) : 0;
    return json_pack(
        "{ss so so so sI sI so so s{sI sI} s{sI sI}}", "name", name, "file",
        text_or_null(location ? function_file(location) : NULL), "line", line ? json_integer(line) : json_null(),
        "module", text_or_null(location ? location->module : NULL), "self_ns", (json_int_t)self->ns, "total_ns",
        (json_int_t)total->ns, "self_samples", json_count(self->samples), "total_samples", json_count(total->samples),
        "hitches", "self_ns", (json_int_t)self->hitch_ns, "total_ns", (json_int_t)total->hitch_ns, "on_time", "self_ns",
        (json_int_t)self->on_time_ns, "total_ns", (json_int_t)total->on_time_ns);
}

static json_t *function_json(const struct profile_function *row) {
    json_t *object = place_json(row->name, row->location, &row->self, &row->total);
    json_object_set_new(object, "calls", row->counted ? json_count(row->calls) : json_null());
    json_object_set_new(object, "uncounted", text_or_null(row->uncounted_reason));
    json_object_set_new(object, "inlined", json_boolean(row->only_inlined));
    json_object_set_new(object, "inlined_self_ns", json_integer(row->inlined_self.ns));
    json_object_set_new(object, "incomplete_ns", json_integer(row->incomplete_ns));
    return object;
}

static json_t *branches_json(const struct profile_node *parent) {
    json_t *branches = json_array();
    ARRAY_EACH (child, parent->children) {
        const struct profile_node *node = *child;
        json_t *object = place_json(node->name, node->location, &node->self, &node->total);
        json_object_set_new(object, "inlined",
                            json_boolean(node->location && node->location->flags & LOCATION_INLINED));
        json_object_set_new(object, "recursive", json_boolean(node->recursive));
        json_object_set_new(object, "children", branches_json(node));
        json_array_append_new(branches, object);
    }
    return branches;
}

static void add_totals(json_t *object, const struct profile *profile, const struct profile_filter *filter) {
    struct profile_sum sum = profile_sum(profile, filter);
    json_object_set_new(object, "samples", json_count(sum.all.samples));
    json_object_set_new(object, "total_ns", json_integer(sum.all.ns));
    json_object_set_new(object, "hitch_ns", json_integer(sum.all.hitch_ns));
    json_object_set_new(object, "on_time_ns", json_integer(sum.all.on_time_ns));
    json_object_set_new(object, "incomplete_ns", json_integer(sum.incomplete.ns));
    json_object_set_new(object, "stackless_ns", json_integer(sum.stackless.ns));
}

static void add_tables(json_t *object, const struct report *report, const struct profile_view *view,
                       const struct profile_filter *filter) {
    profile_function_array rows = profile_rows(report, view, filter->thread);
    json_t *functions = json_array();
    ARRAY_EACH (row, rows)
        json_array_append_new(functions, function_json(row));
    ARRAY_FREE(rows);
    json_object_set_new(object, "functions", functions);
    if (view->tree) {
        struct profile_node *root = profile_tree(&report->profile, filter);
        json_object_set_new(object, "tree", branches_json(root));
        profile_tree_free(root);
    }
}

static json_t *threads_json(const struct report *report, const struct profile_view *view) {
    json_t *threads = json_array();
    ARRAY_EACH (each, report->profile.threads) {
        const struct profile_thread *thread = *each;
        struct profile_filter filter = {.off_cpu = view->off_cpu, .thread = thread};
        if (!profile_sum(&report->profile, &filter).all.ns)
            continue;
        json_t *object = json_pack("{ss so so so}", "name", thread->thread_group.name, "routine",
                                   text_or_null(thread->thread_group.routine), "process", text_or_null(thread->process),
                                   "pid", thread->pid ? json_integer(thread->pid) : json_null());
        add_totals(object, &report->profile, &filter);
        if (view->by_thread)
            add_tables(object, report, view, &filter);
        json_array_append_new(threads, object);
    }
    return threads;
}

void print_profile_json(FILE *out, const struct report *report, const struct profile_view *view) {
    const struct profile *profile = &report->profile;
    struct profile_filter filter = {.off_cpu = view->off_cpu};
    json_t *root =
        json_pack("{si ss sI sI sI sb sf sI so so}", "schema", 1, "time", view->off_cpu ? "off_cpu" : "cpu", "start_ns",
                  (json_int_t)profile->start_ns, "end_ns", (json_int_t)profile->end_ns, "wall_ns",
                  (json_int_t)profile->wall_ns, "stretches", profile->in_regions, "sample_hz",
                  profile_sample_hz(profile), "requested_sample_hz", (json_int_t)report->run.sample_hz, "hitches",
                  json_count(profile->frames.hitches), "on_time_frames", json_count(profile->frames.on_time));
    json_object_set_new(root, "calls_lost", json_boolean(report_has_note(report, NOTE_CALLS_LOST)));
    add_totals(root, profile, &filter);
    add_tables(root, report, view, &filter);
    json_object_set_new(root, "threads", threads_json(report, view));
    print_json(out, root);
}
