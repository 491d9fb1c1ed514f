#include "analysis/cause/peer.h"

#include "analysis/graph/wait_graph.h"
#include "base/units.h"

/* Where the other process ended the wait: by a write to the pipe or socket, or by coming to its end. */
static uint32_t ending_thread(const struct awaited *awaited, const struct timeline *other, int64_t *time_ns) {
    if (awaited->object & JD_OBJECT_SHARED) {
        for (size_t index = first_ending_after(&other->releases, awaited->end_ns);
             index-- && other->releases.items[index].end_ns > awaited->start_ns;) {
            *time_ns = other->releases.items[index].end_ns;
            if (other->releases.items[index].sync_object == awaited->object)
                return other->releases.items[index].thread;
        }
    }
    MAP_EACH (entry, other->threads) {
        const struct thread_line *thread = map_entry_pointer(entry);
        const event_array *usages = &thread->events[EVENT_USAGE];
        size_t count = first_ending_after(usages, awaited->end_ns);
        *time_ns = count ? usages->items[count - 1].end_ns : 0;
        if (awaited->pid && thread->tid == awaited->pid && *time_ns > awaited->start_ns)
            return thread->serial;
    }
    return 0;
}

void find_peer(struct cause *cause, const struct timeline *other) {
    const struct awaited *awaited = &cause->awaited;
    int64_t end_ns = 0;
    uint32_t thread = other->name && (cause->kind == KIND_IO || cause->kind == KIND_CHILD)
                          ? ending_thread(awaited, other, &end_ns)
                          : 0;
    if (!thread)
        return;
    struct wait_graph wait_graph;
    struct path path = {0};
    struct cause theirs;
    wait_graph_open(&wait_graph, other, awaited->start_ns, end_ns);
    wait_graph_walk(&wait_graph, thread, &path);
    find_cause(&theirs, &(struct walked_frame){other, &path, end_ns, 0}, &(struct baseline){0}, 0);
    path_free(&path);
    wait_graph_close(&wait_graph);

    /* A process may have had several processes meanwhile, of which one took most of the time. */
    if (theirs.kind == KIND_UNKNOWN || theirs.excess_ns < (awaited->end_ns - awaited->start_ns) / 3)
        theirs = (struct cause){.kind = KIND_UNKNOWN};
    if (!cause->peer.process || theirs.excess_ns > cause->peer.ns)
        cause->peer = (struct peer){other->name, theirs.kind, theirs.wait, theirs.stack, theirs.text, theirs.excess_ns};
}
