/* Notices when the collector itself did not run, and tells whether it lacked a CPU or stood still with a process.
 *
 * A recorder that is stopped along with the program cannot see the program's stop, so its own lateness is the measure.
 */
#pragma once

#include "recorder/sources/shared/source.h"

/* A zeroed one is ready. */
struct standstill {
    int64_t start_ns, end_ns; /* of the latest standstill */
    bool was_asleep;          /* it began between rounds, so no read of a program's state was blocking the collector */
    int64_t round_end_ns;
    int64_t run_delay_ns, run_delay_read_ns;
};

/* How much of the collector's lateness in this round was spent waiting for a CPU. */
int64_t standstill_starved_ns(const struct standstill *standstill, const struct poll_time *time);

/* Call at the end of each round. */
void standstill_update(struct standstill *standstill, const struct poll_time *time);

/* Whether a standstill was so recent that a process may yet be found to have shared it. */
bool standstill_awaits_evidence(const struct standstill *standstill, int64_t now_ns);

/* Whether the process is known by now to have stood still too. If so, `stop` becomes the event that says so. */
bool standstill_held(const struct standstill *standstill, const struct live_process *process, int64_t now_ns,
                     struct event *stop);
