/* Cycles of a server that runs a graph, as JACK and PipeWire do. It calls each client once a quantum, and the client
 * must be done before the graph's next cycle starts. */
#pragma once

#include "inprocess/agent/sound/sounds.h"

/* The graph's current cycle. */
struct jd_graph_clock {
    int64_t start_ns;
    uint32_t position; /* in samples; it wraps */
    uint32_t quantum, rate;
    bool is_freewheeling; /* the graph runs as fast as it can, with no deadline */
};

/* Returns whether the graph has run a cycle without this client since the client's last call, which was on time. */
bool jd_graph_begin(struct jd_sound *sound, const struct jd_graph_clock *clock);
void jd_graph_end(struct jd_sound *sound, uint32_t flags);

/* The client is not called for a while, and that is no fault. */
static inline void jd_graph_pause(struct jd_sound *sound) {
    STORE(sound->graph.start_ns, 0);
}
