#include "inprocess/agent/runtimes/report.h"

#include "inprocess/writer/ring.h"

static bool world_is_stopped;

void jd_runtime_unsupported(enum jd_runtime_id runtime) {
    if (jd_self())
        RELEASE(jd_process.segment->runtimes.entries[runtime].state, JD_RUNTIME_UNSUPPORTED);
}

void jd_runtime_count_call(uint32_t site) {
    uint32_t gate = LOAD(*jd_own_calls.gate());
    if (gate <= JD_GATE_CLOSED || !jd_count_known_call(&jd_thread.calls, gate, JD_CALL_SITE | site))
        jd_own_calls.count(JD_CALL_SITE | site);
}

void jd_runtime_pause_begin(uint32_t name, uint64_t ticks) {
    struct jd_thread *self = jd_self();
    if (self)
        jd_ring_write(self, JD_RING_WAITS, JD_RECORD_PAUSE_BEGIN, name, 0, ticks);
}

void jd_runtime_pause_end(void) {
    jd_runtime_collection_end(0, 0);
}

void jd_runtime_collection_end(uint32_t requester, uint32_t generation) {
    jd_write_object(JD_RECORD_PAUSE_END, requester, generation);
}

void jd_runtime_set_world_stopped(bool is_stopped) {
    STORE(world_is_stopped, is_stopped);
}

bool jd_runtime_world_is_stopped(void) {
    return LOAD(world_is_stopped);
}
