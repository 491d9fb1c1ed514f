#include "analysis/profile/profile_tree.h"
#include "base/units.h"
#include "ui/page/data.h"
#include "ui/text/sentence.h"

enum { MOST_THREADS = 64, MOST_NODES = 10000, FINEST_SHARE = 5000 };

/* A node is kept if it has this much of either side. */
struct pruning {
    int64_t hitch_ns, on_time_ns;
};

static bool is_kept(const struct profile_node *node, struct pruning least) {
    return node->total.hitch_ns > least.hitch_ns || node->total.on_time_ns > least.on_time_ns;
}

static size_t count_kept(const struct profile_node *node, struct pruning least) {
    size_t count = is_kept(node, least);
    ARRAY_EACH (child, node->children)
        count += count ? count_kept(*child, least) : 0;
    return count;
}

static json_t *node_data(json_int_t parent, json_t *name, const struct profile_amount *amount) {
    return json_pack("[I, o, I, I]", parent, name, (json_int_t)amount->hitch_ns, (json_int_t)amount->on_time_ns);
}

static void add_children(json_t *nodes, struct tables *tables, const struct profile_node *node, struct pruning least) {
    json_int_t place = (json_int_t)json_array_size(nodes) - 1;
    ARRAY_EACH (child, node->children) {
        if (!is_kept(*child, least))
            continue;
        json_array_append_new(nodes,
                              node_data(place, json_integer(text_place(tables, (*child)->name)), &(*child)->total));
        add_children(nodes, tables, *child, least);
    }
}

static void print_thread(const struct printer *printer, const struct profile *profile,
                         const struct profile_thread *thread) {
    if (thread->process && thread->process != profile->threads.items[0]->process)
        print(printer, PLAIN, "%s: ", thread->process);
    print_thread_group(printer, &thread->thread_group);
    if (thread->pid)
        print(printer, PLAIN, " (pid %u)", thread->pid);
    if (thread->several_threads)
        print(printer, PLAIN, " (several threads)");
}

static json_t *tree_data(struct tables *tables, const struct profile *profile, bool off_cpu) {
    struct profile_amount all = profile_sum(profile, &(struct profile_filter){.off_cpu = off_cpu}).all;
    struct profile_node *roots[MOST_THREADS];
    size_t count = profile->threads.count < MOST_THREADS ? profile->threads.count : MOST_THREADS;
    for (size_t index = 0; index < count; index++)
        roots[index] =
            profile_tree(profile, &(struct profile_filter){off_cpu, .thread = profile->threads.items[index]});

    struct pruning least = {0};
    for (int64_t share = FINEST_SHARE, kept = INT64_MAX; kept > MOST_NODES && share; share /= 2) {
        least = (struct pruning){all.hitch_ns / share, all.on_time_ns / share};
        kept = 0;
        for (size_t index = 0; index < count; index++)
            kept += (int64_t)count_kept(roots[index], least);
    }
    json_t *nodes = json_pack("[o]", node_data(-1, json_string("all threads"), &all));
    for (size_t index = 0; index < count; index++) {
        if (is_kept(roots[index], least)) {
            json_t *name = CAPTURED(print_thread, profile, profile->threads.items[index]);
            json_array_append_new(nodes, node_data(0, name, &roots[index]->total));
            add_children(nodes, tables, roots[index], least);
        }
        profile_tree_free(roots[index]);
    }
    return nodes;
}

json_t *flame_data(struct tables *tables, const struct profile *profile) {
    if (!profile->stacks.count || (!profile->frames.hitches && !profile->frames.on_time))
        return json_null();
    return json_pack("{s:o, s:o, s:b, s:o, s:o}", "late_frames", json_count(profile->frames.hitches), "on_time_frames",
                     json_count(profile->frames.on_time), "in_regions", profile->in_regions, "running",
                     tree_data(tables, profile, false), "waiting", tree_data(tables, profile, true));
}
