#include "ui/text/advice.h"

const char *missing_key(enum missing missing) {
    static const char *const KEYS[] = {
        [MISSING_DETAIL] = "detail", [MISSING_RECORDS] = "records", [MISSING_CALL] = "call",
        [MISSING_WAKER] = "waker",   [MISSING_EXCESS] = "excess",   [MISSING_DROP] = "drop"};
    return KEYS[missing];
}

const char *missing_advice(enum missing missing) {
    return missing ? find_advice(TOPIC_MISSING, missing_key(missing))->line : NULL;
}

/* A script's function has a name even in a stripped engine. */
static bool is_stripped(const struct cause *cause, const struct call_site *site) {
    const struct stack *own = stack_matters(cause->kind) ? site->stack : NULL;
    for (const struct stack *frame = own; frame; frame = frame->caller)
        if (location_is_in_script(frame->location))
            return false;
    while (own && location_is_third_party(own->location))
        own = own->caller;
    return own && own->location->flags & LOCATION_UNNAMED;
}

/* Whatever the thread was in, these are what held it up. */
static const char *overriding_case(const struct cause *cause, const struct call_site *site) {
    if (cause_is_extra_gpu_work(cause))
        return "extra GPU work";
    if (site->injected)
        return "injected library";
    if (cause->frame_cap)
        return "frame cap";
    if (cause->slowdown > 0)
        return "slower CPU";
    if (cause->wait == JD_WAIT_WINESERVER && !site->activity)
        return "wineserver";
    return cause->wait == JD_WAIT_SPLIT_LOCK ? "split lock" : NULL;
}

bool waits_for_display_server(const struct cause *cause) {
    if ((cause->kind != KIND_IO && cause->kind != KIND_PRESENT) || cause->on_gpu)
        return false;
    /* A poll never waits for a file on a disk, so its path is a socket's or a pipe's. */
    return cause->outsider.flags & OUTSIDER_IS_DISPLAY ||
           (cause->wait == JD_WAIT_POLL && cause->text &&
            (strstr(cause->text, "/wayland-") || strstr(cause->text, "/.X11-unix/")));
}

struct io_case io_case_of(const struct cause *cause) {
    if (cause->outsider.flags & OUTSIDER_READS_OUTPUT)
        return (struct io_case){"standard output", "writing to standard output"};
    if (cause->outsider.flags & OUTSIDER_HOLDS_LOCK)
        return (struct io_case){"file lock", "a wait for a file lock"};
    if (cause->round_trips)
        return (struct io_case){"round trips", "round trips to another process"};
    if (waits_for_display_server(cause))
        return (struct io_case){"display server", "a wait for the display server"};
    if (cause->peer.kind != KIND_UNKNOWN)
        return (struct io_case){"recorded peer", "a wait for another process"};
    if (cause->wait == JD_WAIT_SYNC)
        return (struct io_case){"fsync", "a sync to disk"};
    if (outsider_is_peer(&cause->outsider) || cause->peer.process)
        return (struct io_case){NULL, "a wait for another process"};
    if (!cause->text || cause->text[0] != '/' || cause->outsider.kind)
        return (struct io_case){NULL, "I/O"};
    if (!strncmp(cause->text, "/sys/", 5) || !strncmp(cause->text, "/dev/", 5) || !strncmp(cause->text, "/proc/", 6))
        return (struct io_case){"device", "I/O"};
    return (struct io_case){cause->wait == JD_WAIT_POLL ? NULL : "file", "I/O"};
}

static bool holds_lock(const struct cause *cause) {
    return cause->via_count && wait_is_on_lock(cause->via[cause->via_count - 1].wait);
}

static const char *closer_case(const struct cause *cause, const struct call_site *site) {
    enum jd_wait last_wait = cause->via_count ? cause->via[cause->via_count - 1].wait : JD_WAIT_NONE;
    if (cause->kind == KIND_GPU)
        return NULL;
    if (cause->made_drops && cause->kind != KIND_PREEMPTED)
        return "dropped video frames";
    if (cause->state)
        return "declared state";
    if (cause->wait == JD_WAIT_ADDRESS_SPACE || last_wait == JD_WAIT_ADDRESS_SPACE)
        return "address space lock";
    if (cause->kind == KIND_PRESENT)
        return cause->on_gpu ? "GPU" : waits_for_display_server(cause) ? "display server" : NULL;
    if (cause->after_fork)
        return "faults after a fork";
    if (!stack_matters(cause->kind) && !cause->extra_work_ns)
        return NULL;
    if (holds_lock(cause) && cause->kind != KIND_PAUSE)
        return last_wait == JD_WAIT_INTERPRETER ? "interpreter lock" : "lock holder";
    if (cause->kind == KIND_IO)
        return io_case_of(cause).advice_key;
    if (cause->kind == KIND_TIMEOUT && cause->via_count)
        return "awaited timeout";
    if (cause->kind == KIND_FAULTS)
        return cause->text ? "faults on a file" : NULL;
    if (!cause_is_work(cause))
        return NULL;
    if (cause->extra_work_ns)
        return "work with no CPU";
    if (is_stripped(cause, site))
        return "stripped";
    if (cause->several_count)
        return "many small costs";
    return cause->vague || !cause->stack ? "unplaced work" : cause->via_count ? "awaited work" : NULL;
}

/* The usual advice would speak of frames and of loading. */
static const char *cycle_case(const struct cause *cause) {
    if (!cause->in_cycle || cause->state || cause->outsider.handicap || cause->outsider.kind == OUTSIDER_QUOTA)
        return NULL;
    if (cause->called_late)
        return "called late";
    if (cause->woke_late || (cause->kind == KIND_PREEMPTED && !cause->extra_work_ns && !cause->via_count))
        return "cycle with no CPU";
    if (cause->via_count)
        return holds_lock(cause) ? "lock in a cycle" : "wait in a cycle";
    if (cause->kind == KIND_FAULTS)
        return "faults in a cycle";
    if (cause_is_work(cause))
        return cause->stack && !cause->vague ? "work in a cycle" : NULL;
    bool waits = cause->kind == KIND_IO || cause->kind == KIND_SLEEP || cause->kind == KIND_OVERSLEEP ||
                 cause->kind == KIND_TIMEOUT || cause->kind == KIND_CHILD;
    return waits ? "wait in a cycle" : NULL;
}

const struct advice *advice_for_outsider(const struct outsider *outsider) {
    return outsider->flags & OUTSIDER_IS_RECORDER ? find_advice(TOPIC_CASE, "recorder")
                                                  : find_advice(TOPIC_OUTSIDER, outsider_key(outsider->kind));
}

const struct advice *advice_for_cause(const struct cause *cause) {
    struct call_site site = call_site_of(cause);
    if (cause->evicted_bytes || cause->gpu_rival.kind)
        return find_advice(TOPIC_CONDITION, cause->evicted_bytes ? "gpu eviction" : "gpu shared");
    if (overriding_case(cause, &site))
        return find_advice(TOPIC_CASE, overriding_case(cause, &site));
    if (cycle_case(cause))
        return find_advice(TOPIC_CASE, cycle_case(cause));
    if (site.activity)
        return find_advice(TOPIC_ACTIVITY, site.activity->key);
    if (cause->missing)
        return find_advice(TOPIC_MISSING, missing_key(cause->missing));
    if (closer_case(cause, &site))
        return find_advice(TOPIC_CASE, closer_case(cause, &site));
    if (cause->outsider.handicap && !(cause->outsider.flags & OUTSIDER_IS_RECORDER))
        return find_advice(TOPIC_HANDICAP, handicap_key(cause->outsider.handicap));
    if (cause->outsider.kind && cause->kind != KIND_CHILD)
        return advice_for_outsider(&cause->outsider);
    return find_advice(TOPIC_KIND, kind_name(cause->kind));
}

const char *cause_advice(const struct cause *cause) {
    return advice_for_cause(cause)->line;
}

void print_advice_line(const struct printer *printer, const struct advice *advice, int indent) {
    print(printer, FAINT, "%*s%s", indent, "", advice->line);
    end_line(printer);
}
