#include "model/declared.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"

struct declared_state numbered_state(struct catalog *catalog, uint32_t number) {
    static const struct declared_state STATES[BUILT_IN_STATES] = {{"off", STATE_CLASS_OUTSIDE},
                                                                  {"run", STATE_CLASS_WORKS},
                                                                  {"core", STATE_CLASS_READY},
                                                                  {"host", STATE_CLASS_OUTSIDE},
                                                                  {"sleep", STATE_CLASS_SLEEPS},
                                                                  {WAIT_PREFIX "sync", STATE_CLASS_WAITS},
                                                                  {WAIT_PREFIX "cv", STATE_CLASS_WAITS},
                                                                  {WAIT_PREFIX "lock", STATE_CLASS_WAITS},
                                                                  {WAIT_PREFIX "addr", STATE_CLASS_WAITS}};
    if (number < BUILT_IN_STATES)
        return (struct declared_state){catalog_string(catalog, STATES[number].name), STATES[number].state_class};
    char name[16];
    snprintf(name, sizeof name, "s%" PRIu32, number);
    return (struct declared_state){catalog_string(catalog, name), STATE_CLASS_WORKS};
}

const char *without_wait_prefix(const char *state) {
    return strncmp(state, WAIT_PREFIX, strlen(WAIT_PREFIX)) != 0 ? state : state + strlen(WAIT_PREFIX);
}

void declared_flush(const struct span_writer *writer, struct declared_thread *thread, int64_t time_ns) {
    time_ns = max_ns(time_ns, thread->woken_ns);
    if (time_ns <= thread->written_until_ns)
        return;
    if (thread->state.name && thread->entered_ns >= writer->lost_until_ns) {
        struct event span = {.start_ns = thread->written_until_ns,
                             .end_ns = time_ns,
                             .process = thread->process,
                             .thread = thread->serial,
                             .type = EVENT_DECLARED,
                             .flags = (uint16_t)thread->state.state_class,
                             .carrier = thread->carrier,
                             .waker = thread->waker,
                             .woken_for_ns = thread->waker ? (uint64_t)(time_ns - thread->woken_ns) : 0,
                             .text = thread->state.name};
        writer->on_entry(writer->context, &(struct entry){ENTRY_EVENT, time_ns, .event = span});
    }
    thread->written_until_ns = time_ns;
}

void declared_enter(const struct span_writer *writer, struct declared_thread *thread, int64_t time_ns,
                    struct declared_state state, uint32_t carrier) {
    declared_flush(writer, thread, time_ns);
    thread->state = state;
    thread->carrier = carrier;
    thread->waker = 0;
    thread->entered_ns = thread->written_until_ns;
}

void declared_wake(const struct span_writer *writer, struct declared_thread *thread, int64_t time_ns,
                   struct declared_thread *waker) {
    if (thread->state.state_class != STATE_CLASS_WAITS || !waker || waker == thread)
        return;
    declared_flush(writer, waker, time_ns);
    thread->waker = waker->serial;
    thread->woken_ns = max_ns(time_ns, thread->entered_ns);
}
