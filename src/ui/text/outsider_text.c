#include "ui/text/outsider_text.h"

const char *peer_state_words(const struct outsider *peer) {
    static const char *const PEER_STATES[OUTSIDER_KINDS] = {[OUTSIDER_BUSY_PEER] = "busy",
                                                            [OUTSIDER_STOPPED_PEER] = "stopped",
                                                            [OUTSIDER_STARVED_PEER] = "short of CPU",
                                                            [OUTSIDER_WAITING_PEER] = "itself waiting",
                                                            [OUTSIDER_PEER_ON_DISK] = "waiting for a disk"};
    return PEER_STATES[peer->kind];
}

void print_outsider(const struct printer *printer, const struct outsider *outsider) {
    bool is_thread = outsider->kind == OUTSIDER_OWN_THREAD;
    print(printer, PLAIN, "the %s ",
          is_thread                                  ? "program's own thread"
          : outsider->kind == OUTSIDER_KERNEL_THREAD ? "kernel thread"
          : outsider->flags & OUTSIDER_IS_DISPLAY    ? "display server"
                                                     : "process");
    print(printer, STRONG, "%s", outsider_label(outsider));
    if (outsider->id)
        print(printer, FAINT, " (%s %u)", is_thread ? "tid" : "pid", outsider->id);
}

void print_contender(const struct printer *printer, const struct outsider *contender) {
    print(printer, PLAIN, ": ");
    if (contender->kind == OUTSIDER_QUOTA) {
        print(printer, PLAIN, "its cgroup ");
        print(printer, STRONG, "%s", contender->name ? contender->name : "");
        print(printer, PLAIN, " had used up its CPU quota");
    } else if (contender->kind == OUTSIDER_HYPERVISOR) {
        print(printer, STRONG, "the hypervisor");
        print(printer, PLAIN, " took it from this virtual machine");
    } else if (contender->kind == OUTSIDER_INTERRUPTS) {
        print(printer, STRONG, "interrupts");
        print(printer, PLAIN, " used it");
    } else {
        if (contender->flags & OUTSIDER_IS_RECORDER)
            print(printer, STRONG, "judder's own recorder");
        else
            print_outsider(printer, contender);
        print(printer, PLAIN, "%s used it", contender->flags & OUTSIDER_AMONG_OTHERS ? " and others" : "");
    }
    if (contender->flags & OUTSIDER_INFERRED)
        print(printer, PLAIN, " (inferred)");
}

static void print_handicap(const struct printer *printer, const struct cause *cause) {
    static const char *const WORDS[HANDICAPS] = {[HANDICAP_IDLE_POLICY] = "runs at idle priority (SCHED_IDLE)",
                                                 [HANDICAP_NICE] = "runs with a higher nice value",
                                                 [HANDICAP_REAL_TIME] = "cannot compete with its real-time priority",
                                                 [HANDICAP_AFFINITY] = "is kept off an idle CPU by its affinity"};
    print(printer, PLAIN, "; ");
    print(printer, THREAD, "%s", cause->thread_group.name);
    print(printer, PLAIN, " %s", WORDS[cause->outsider.handicap]);
}

void print_outsider_clause(const struct printer *printer, const struct cause *cause) {
    const struct outsider *outsider = &cause->outsider;
    if (outsider->handicap)
        print_handicap(printer, cause);
    /* A recorded peer's own threads say more, and a server that answers so many requests is not at fault. */
    if (!outsider_is_peer(outsider) || cause->peer.kind != KIND_UNKNOWN || cause->round_trips)
        return;
    const char *state = peer_state_words(outsider);
    if ((cause->kind == KIND_PRESENT && outsider->flags & OUTSIDER_IS_DISPLAY) || cause->kind == KIND_CHILD) {
        if (state)
            print(printer, PLAIN, "; %s was %s", outsider_label(outsider), state);
        return;
    }
    const char *role = outsider->flags & OUTSIDER_READS_OUTPUT ? "reads it"
                       : outsider->flags & OUTSIDER_HOLDS_LOCK ? "held the lock"
                                                               : NULL;
    print(printer, PLAIN, role ? "; " : "; at the other end%s", state ? ", " : " was ");
    print_outsider(printer, outsider);
    if (role)
        print(printer, PLAIN, state ? ", which %s," : " %s", role);
    if (state)
        print(printer, PLAIN, " was %s", state);
}

json_t *outsider_json(const struct outsider *outsider) {
    if (!outsider->kind)
        return json_null();
    return json_pack("{s:s, s:s?, s:o, s:s?, s:b, s:b}", "kind", outsider_key(outsider->kind), "name", outsider->name,
                     "id", outsider->id ? json_integer(outsider->id) : json_null(), "handicap",
                     handicap_key(outsider->handicap), "among_others", outsider->flags & OUTSIDER_AMONG_OTHERS,
                     "inferred", outsider->flags & OUTSIDER_INFERRED);
}
