#include "model/losses.h"

const struct loss_description LOSS_DESCRIPTIONS[LOSSES] = {
    [LOSS_PRESENTS] = {"presents", "presents were overwritten before the recorder could read them"},
    [LOSS_WAITS] = {"waits", "waits and wakes were overwritten before the recorder could read them"},
    [LOSS_STACKS] = {"stacks", "stacks were overwritten before the recorder could read them"},
    [LOSS_PROGRAM_RECORDS] = {"program_records", "zone records were overwritten before the recorder could read them"},
    [LOSS_THREADS] = {"threads", "threads went unrecorded, as too many were alive at once or /dev/shm was full"},
    [LOSS_NO_ROOM] = {"no_room", "records found no room in shared memory"},
    [LOSS_INTERRUPTED] = {"interrupted", "records came from a signal handler in the middle of another"},
    [LOSS_NAMES] = {"names", "times a name did not fit in the table of names"},
    [LOSS_HOOKS] = {"hooks", "functions or libraries could not be hooked"},
    [LOSS_TIMERS] = {"timers", "threads could not be sampled"},
    [LOSS_CORRUPT] = {"corrupt", "times the shared memory held nonsense: the program may have written over it"},
    [LOSS_PROCESSES] = {"processes", "processes could not be recorded, as /dev/shm was full or too many were alive"},
    [LOSS_STREAMS] = {"streams", "presents were for windows beyond the limit"},
    [LOSS_BACKLOG] = {"backlog", "events were dropped because the disk or the recorder fell behind"},
    [LOSS_DETAIL] = {"detail", "hitches had their detail shed, since events had come too fast for too long"},
    [LOSS_PERF] = {"perf", "of perf's records were dropped before the recorder could read them"},
    [LOSS_DAMAGED_CHUNKS] = {"damaged_chunks", "parts of the file were damaged, and were skipped"},
};

const struct loss_description NOTE_DESCRIPTIONS[NOTE_KINDS] = {
    [NOTE_STATIC] = {"static", " is statically linked, so the agent could not enter it."},
    [NOTE_PRIVILEGED] = {"privileged", " was not recorded: it gains privileges (setuid, setgid or capabilities)."},
    [NOTE_FOREIGN] = {"foreign", " was not recorded: it is for another architecture."},
    [NOTE_NO_I386_AGENT] = {"no_i386_agent",
                            " was not recorded: it is 32-bit. Build judder with gcc-multilib installed."},
    [NOTE_AGENT_UNREADABLE] = {"agent_unreadable", " was not recorded: it could not have read judder's agent."},
    [NOTE_SANDBOXED] = {"sandboxed",
                        " installed a seccomp filter. From then on its frames were counted, but not explained."},
    [NOTE_UNWATCHED] = {"unwatched",
                        " could not be looked at from outside, so calls that judder does not wrap are unknown."},
    [NOTE_NO_AGENT] = {"no_agent", " ran without the agent, so few of its waits were seen, and it has CPU stacks only "
                                   "where it started its profile."},
    [NOTE_NO_SAMPLES] = {"no_samples",
                         "There are no CPU stacks: on this kernel, the sampling timer could cut calls short."},
    [NOTE_CALLS_LOST] = {"calls_lost", "There was no room to count some calls, so counts may be too low."},
    [NOTE_NEVER_CALLED] = {"never_called", ", the --frame-at symbol, was never called across a library boundary."},
    [NOTE_PYTHON_UNSEEN] = {"python_unseen",
                            " ran a Python that judder has no module for, so only its native side was recorded. "
                            "For CPython 3.11 to 3.13, run that Python's pip install on judder's bindings/python."},
};
