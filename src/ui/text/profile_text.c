#include "ui/text/profile.h"

#include <inttypes.h>

#include "analysis/profile/profile_tree.h"
#include "base/units.h"
#include "ui/text/sentence.h"

/* A branch with less than this part of the whole is left out. */
enum { SMALLEST_BRANCH = 200 };

struct table {
    const struct printer *printer;
    const struct report *report;
    const struct profile_view *view;
    struct profile_amount whole;
    bool has_calls;
    struct map calls; /* in a tree: by function_key */
};

static struct words time_words(int64_t ns) {
    return ns ? duration_words(ns) : (struct words){"-"};
}

static struct words mean_words(int64_t ns, uint64_t frames) {
    return time_words(frames ? (int64_t)((uint64_t)ns / frames) : 0);
}

static struct words excess_words(int64_t ns) {
    struct words words = {"-"};
    if (ns)
        snprintf(words.text, sizeof words.text, "%c%.40s", ns > 0 ? '+' : '-', duration_words(llabs(ns)).text);
    return words;
}

static void print_time(const struct table *table, enum style style, int64_t ns) {
    print(table->printer, style, "%10s", time_words(ns).text);
    if (ns)
        print(table->printer, PLAIN, "%7.1f%%", 100 * (double)ns / (double)max_ns(table->whole.ns, 1));
    else
        print(table->printer, PLAIN, "%8s", "");
}

static void print_heading(const struct table *table) {
    const struct profile_view *view = table->view;
    if (view->late)
        print(table->printer, FAINT, "%10s %10s %10s %11s", "in a hitch", "on time", "excess", "self excess");
    else
        print(table->printer, FAINT, "%10s%8s%10s%8s%10s", view->tree ? "total" : "self", "",
              view->tree ? "self" : "total", "", "samples");
    if (table->has_calls)
        print(table->printer, FAINT, "%14s", "calls");
    print(table->printer, FAINT, "  function");
    end_line(table->printer);
}

static void print_figures(const struct table *table, const struct profile_amount *self,
                          const struct profile_amount *total) {
    const struct profile *profile = &table->report->profile;
    bool tree = table->view->tree;
    if (table->view->late) {
        print(table->printer, PLAIN, "%10s %10s", mean_words(total->hitch_ns, profile->frames.hitches).text,
              mean_words(total->on_time_ns, profile->frames.on_time).text);
        print(table->printer, tree ? STRONG : PLAIN, " %10s", excess_words(profile_excess_ns(profile, total)).text);
        print(table->printer, tree ? PLAIN : STRONG, " %11s", excess_words(profile_excess_ns(profile, self)).text);
        return;
    }
    print_time(table, STRONG, (tree ? total : self)->ns);
    print_time(table, PLAIN, (tree ? self : total)->ns);
    uint64_t samples = (tree ? total : self)->samples;
    print(table->printer, PLAIN, "%10s", samples ? count_words(samples).text : "-");
}

/* A namesake gets all that is known of its place, since the short form may be the other's too. */
static void print_function(const struct printer *printer, const char *name, const struct location *location,
                           bool has_namesake) {
    print(printer, location ? CODE : PLAIN, "%s", name);
    if (!location)
        return;
    const char *file = function_file(location);
    if (file[0])
        print(printer, FAINT, "  %s", has_namesake ? file : base_name(file));
    if (file[0] && function_line(location))
        print(printer, FAINT, ":%" PRIu32, function_line(location));
    bool is_place = location->flags & (LOCATION_UNNAMED | LOCATION_SCRIPT) || location_is_jit(location);
    if (location->module[0] && !is_place && (!file[0] || has_namesake))
        print(printer, FAINT, "%s%s", file[0] ? " in " : "  ", base_name(location->module));
    if (!file[0] && !is_place && has_namesake)
        print(printer, FAINT, "+0x%" PRIx64, location->entry);
}

static const struct profile_amount *own_amount(const struct profile_function *row) {
    return row->only_inlined ? &row->inlined_self : &row->self;
}

/* Inlined functions take their place among the others. Of equals, the earlier stays first. */
static int by_own_time(const void *a, const void *b, void *context) {
    const struct table *table = context;
    const struct profile *profile = &table->report->profile;
    const struct profile_function *first = *(const struct profile_function *const *)a;
    const struct profile_function *second = *(const struct profile_function *const *)b;
    int order = table->view->late ? COMPARE(profile_excess_ns(profile, own_amount(second)),
                                            profile_excess_ns(profile, own_amount(first)))
                                  : COMPARE(own_amount(second)->ns, own_amount(first)->ns);
    return order ? order : COMPARE(first, second);
}

static void print_row(const struct table *table, const struct profile_function *row) {
    const struct printer *printer = table->printer;
    print_figures(table, own_amount(row), &row->total);
    if (table->has_calls)
        print(printer, PLAIN, "%14s", row->counted ? count_words(row->calls).text : "-");
    print(printer, PLAIN, "  ");
    print_function(printer, row->name, row->location, row->has_namesake);
    if (row->wait)
        print(printer, PLAIN, "  %s", row->wait);
    if (row->only_inlined)
        print(printer, FAINT, "  (inlined%s)", row->inlined_self.ns ? ", so in its callers' self too" : "");
    else if (row->inlined_self.ns && !table->view->late)
        print(printer, FAINT, "  (and %s inlined)", duration_words(row->inlined_self.ns).text);
    if (row->incomplete_ns > row->total.ns / 2)
        print(printer, WARNING, "  (incomplete stacks)");
    if (table->has_calls && row->uncounted_reason)
        print(printer, FAINT, "  (%s)", row->uncounted_reason);
    end_line(printer);
}

static void print_flat(struct table *table, const struct profile_thread *thread) {
    profile_function_array rows = profile_rows(table->report, table->view, thread);
    size_t shown = rows.count < table->view->top ? rows.count : table->view->top;
    ARRAY(const struct profile_function *) order = {0};
    ARRAY_EACH (row, rows) {
        table->has_calls |= row->counted && !table->view->late;
        ARRAY_PUSH(order, row);
    }
    if (order.count)
        qsort_r(order.items, order.count, sizeof(const struct profile_function *), by_own_time, table);
    print_heading(table);
    for (size_t index = 0; index < shown && index < order.count; index++)
        print_row(table, order.items[index]);
    ARRAY_FREE(order);
    if (shown < rows.count) {
        print(table->printer, FAINT, "  and %s more; --all lists them", count_words(rows.count - shown).text);
        end_line(table->printer);
    }
    ARRAY_FREE(rows);
}

static int64_t size_ns(const struct table *table, const struct profile_amount *amount) {
    return table->view->late ? amount->hitch_ns : amount->ns;
}

static int by_excess(const void *a, const void *b, void *profile) {
    return COMPARE(profile_excess_ns(profile, &(*(struct profile_node *const *)b)->total),
                   profile_excess_ns(profile, &(*(struct profile_node *const *)a)->total));
}

/* Returns how many branches were too small. */
static size_t print_branches(const struct table *table, struct profile_node *parent, int depth) {
    size_t left_out = 0;
    if (table->view->late && parent->children.count)
        qsort_r(parent->children.items, parent->children.count, sizeof(struct profile_node *), by_excess,
                (void *)&table->report->profile);
    ARRAY_EACH (child, parent->children) {
        struct profile_node *node = *child;
        int64_t ns = size_ns(table, &node->total);
        if (!ns || (!table->view->all && ns < size_ns(table, &table->whole) / SMALLEST_BRANCH)) {
            left_out += ns > 0;
            continue;
        }
        print_figures(table, &node->self, &node->total);
        uint64_t calls = node->location ? map_get(&table->calls, function_key(node->location)) : 0;
        if (table->has_calls)
            print(table->printer, PLAIN, "%14s", calls ? count_words(calls).text : "-");
        print(table->printer, PLAIN, "  %*s", 2 * depth, "");
        print_function(table->printer, node->name, node->location, false);
        if (node->location && node->location->flags & LOCATION_INLINED)
            print(table->printer, FAINT, "  (inlined)");
        if (node->recursive)
            print(table->printer, FAINT, "  (recursive)");
        end_line(table->printer);
        left_out += print_branches(table, node, depth + 1);
    }
    return left_out;
}

static void print_tree(struct table *table, const struct profile_filter *filter) {
    profile_function_array rows = profile_rows(table->report, table->view, filter->thread);
    ARRAY_EACH (row, rows)
        if (row->counted)
            map_put(&table->calls, row->key, row->calls);
    ARRAY_FREE(rows);
    table->has_calls = table->calls.count;
    struct profile_node *root = profile_tree(&table->report->profile, filter);
    print_heading(table);
    size_t left_out = print_branches(table, root, 0);
    if (left_out) {
        print(table->printer, FAINT, "  and %s more under 0.5%%; --all lists them", count_words(left_out).text);
        end_line(table->printer);
    }
    if (table->has_calls) {
        print(table->printer, FAINT, "  Calls are a function's from all of its callers.");
        end_line(table->printer);
    }
    map_free(&table->calls);
    profile_tree_free(root);
}

static void print_thread_title(const struct table *table, const struct profile_thread *thread) {
    const struct profile *profile = &table->report->profile;
    bool has_other_process = false;
    ARRAY_EACH (stack, profile->stacks)
        has_other_process |= stack->thread->process != thread->process;
    print_thread_group(table->printer, &thread->thread_group);
    if (has_other_process && thread->process[0] && thread->process != thread->thread_group.name)
        print(table->printer, PLAIN, " of %s", thread->process);
    if (thread->pid)
        print(table->printer, PLAIN, " (pid %u)", thread->pid);
    print(table->printer, PLAIN, ": %s %s%s", duration_words(size_ns(table, &table->whole)).text,
          table->view->off_cpu ? "off a CPU" : "of CPU time", table->view->late ? " in hitches" : "");
    end_line(table->printer);
}

static void print_table(const struct printer *printer, const struct report *report, const struct profile_view *view,
                        const struct profile_thread *thread) {
    struct profile_filter filter = {.off_cpu = view->off_cpu, .thread = thread};
    struct table table = {printer, report, view, profile_sum(&report->profile, &filter).all, .has_calls = false};
    if (thread && !size_ns(&table, &table.whole))
        return;
    if (thread)
        print_thread_title(&table, thread);
    if (view->tree)
        print_tree(&table, &filter);
    else
        print_flat(&table, thread);
    end_line(printer);
}

void print_profile(const struct printer *printer, const struct report *report, const struct profile_view *view) {
    if (view->late && !report->profile.frames.hitches &&
        !profile_sum(&report->profile, &(struct profile_filter){view->off_cpu, .hitches_only = true}).all.ns) {
        print(printer, PLAIN, "There were no hitches, in %s.",
              counted_words(report->profile.frames.on_time, "frame").text);
        end_line(printer);
        return;
    }
    if (view->by_thread)
        ARRAY_EACH (thread, report->profile.threads)
            print_table(printer, report, view, *thread);
    else
        print_table(printer, report, view, NULL);
    print_profile_foot(printer, report, view);
}
