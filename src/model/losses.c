#include "model/losses.h"

const struct loss_description LOSS_DESCRIPTIONS[LOSSES] = {
    [LOSS_PRESENTS] = {"presents", "present was", "presents were", "overwritten before being read"},
    [LOSS_WAITS] = {"waits", "wait or wake was", "waits and wakes were", "overwritten before being read"},
    [LOSS_STACKS] = {"stacks", "stack was", "stacks were", "overwritten before being read"},
    [LOSS_PROGRAM_RECORDS] = {"program_records", "zone record was", "zone records were",
                              "overwritten before being read"},
    [LOSS_THREADS] = {"threads", "thread", "threads",
                      "went unrecorded, as too many were alive at once or /dev/shm was full"},
    [LOSS_NO_ROOM] = {"no_room", "record", "records", "found no room in shared memory"},
    [LOSS_INTERRUPTED] = {"interrupted", "record", "records", "came from a signal handler in the middle of another"},
    [LOSS_NAMES] = {"names", "time", "times", "a name did not fit in the table of names"},
    [LOSS_HOOKS] = {"hooks", "function or library", "functions or libraries", "could not be hooked"},
    [LOSS_MODULES] = {"modules", "library was", "libraries were",
                      "beyond the 1,024 that judder lists for a process at a time: stacks end there, with no names"},
    [LOSS_JIT_CODE] = {"jit_code", "name of JIT code was", "names of JIT code were",
                       "overwritten before being read, so some such code has no name or an earlier one"},
    [LOSS_TIMERS] = {"timers", "thread", "threads", "could not be sampled"},
    [LOSS_CORRUPT] = {"corrupt", "time", "times",
                      "the shared memory was damaged: the program may have written over it"},
    [LOSS_PROCESSES] = {"processes", "process", "processes",
                        "could not be recorded, as /dev/shm was full or too many were alive"},
    [LOSS_STREAMS] = {"streams", "present was", "presents were", "for windows beyond the limit"},
    [LOSS_BACKLOG] = {"backlog", "event was", "events were", "dropped because the disk or the recorder fell behind"},
    [LOSS_DETAIL] = {"detail", "hitch", "hitches",
                     "lost some or all detail, since events had come too fast for too long"},
    [LOSS_BRIEF_ZONES] = {"brief_zones", "zone under 0.1 ms was", "zones under 0.1 ms were",
                          "left out of the frames' detail, though not of the zones' totals"},
    [LOSS_PERF] = {"perf", "of perf's records was", "of perf's records were", "dropped before being read"},
    [LOSS_DAMAGED_CHUNKS] = {"damaged_chunks", "part of the file was", "parts of the file were",
                             "damaged, and skipped"},
    [LOSS_UNKNOWN] = {"unknown", "record was", "records were", "of a kind that only a newer judder knows"},
    [LOSS_GPU_TIMES] = {"gpu_times", "frame has", "frames have", "no GPU time, as some of the work could not be timed"},
    [LOSS_PRESENT_TIMES] = {"present_times", "present was", "presents were",
                            "given a time that had stepped back, and retimed: jd_frame_with needs CLOCK_MONOTONIC"},
};

#define LOSS_COLUMN(id, loss, ...) LOSS_##loss,

enum loss loss_of_ring(uint32_t ring) {
    static const enum loss BY_RING[] = {JD_RING_TABLE(LOSS_COLUMN)};
    return ring < JD_RINGS ? BY_RING[ring] : LOSS_UNKNOWN;
}

enum loss loss_of_drop(uint32_t drop) {
    static const enum loss BY_DROP[] = {JD_DROP_TABLE(LOSS_COLUMN)};
    return drop < JD_DROPS ? BY_DROP[drop] : LOSS_UNKNOWN;
}

#define RUNTIME_NOTE(id, folder, reader, key, text) [NOTE_OF_RUNTIME(JD_RUNTIME_##id)] = {key, text},

#define UNKNOWN_RUNTIME_NOTE(name, function) \
    {"runtime_unknown", " has " name " in it, whose scripts judder cannot see. They show as native frames."},

const struct note_description NOTE_DESCRIPTIONS[NOTE_KINDS] = {
    [NOTE_STATIC] = {"static", " is statically linked, so the agent could not be loaded into it."},
    [NOTE_PRIVILEGED] = {"privileged", " was not recorded: it gains privileges (setuid, setgid or capabilities)."},
    [NOTE_FOREIGN] = {"foreign", " was not recorded: it is for another architecture."},
    [NOTE_NO_I386_AGENT] = {"no_i386_agent",
                            " was not recorded: it is 32-bit. Build judder with gcc-multilib installed."},
    [NOTE_AGENT_UNREADABLE] = {"agent_unreadable", " was not recorded: it could not have read judder's agent."},
    [NOTE_SANDBOXED] = {"sandboxed", " had a seccomp filter that forbade some of the agent's calls. Its frames were "
                                     "counted, but may lack stacks and causes."},
    [NOTE_FILTERED] = {"filtered",
                       "A program was not recorded: it started under a seccomp filter that judder could not "
                       "read, or that leaves no way to share memory. Turn the filter off for one run."},
    [NOTE_SANDBOX_REFUSED] = {"sandbox_refused",
                              " was not recorded: it ran in a sandbox. Leave out --no-sandbox-access "
                              "to let judder in."},
    [NOTE_SANDBOX_CLOSED] = {"sandbox_closed", " ran in a sandbox that judder could not add its mounts to. Give bwrap "
                                               "--dev /dev, and its options as arguments or in a regular file."},
    [NOTE_SESSION_HIDDEN] = {"session_hidden",
                             " was not recorded: its sandbox hides judder's folder in /dev/shm. Share "
                             "/dev/shm with the sandbox, or start judder inside it."},
    [NOTE_OTHER_LIBC] = {"other_libc", " was not recorded: its sandbox's C library is too old for the agent, or is not "
                                       "glibc. Use a newer runtime, or a judder that was built on an older system."},
    [NOTE_PORTAL] = {"portal", " had Flatpak's portal start a program, which judder cannot follow. Start that program "
                               "directly, with flatpak run --command."},
    [NOTE_UNWATCHED] = {"unwatched",
                        " could not be inspected through /proc, so calls that judder does not wrap are unknown."},
    [NOTE_NO_AGENT] = {"no_agent", " ran without the agent, so few of its waits were seen. Its CPU stacks come only "
                                   "from perf, or from a profile that it starts."},
    [NOTE_NO_SAMPLES] = {"no_samples",
                         "There are no CPU stacks: on this kernel, the sampling timer could interrupt system calls."},
    [NOTE_CALLS_LOST] = {"calls_lost", "Some calls could not be counted, so counts may be too low."},
    [NOTE_NO_CALLS] = {"no_calls", "--count-calls counted nothing. It counts the calls of Python, Lua and Guile "
                                   "scripts, and not those of JavaScript, Java, .NET or native code."},
    [NOTE_NO_WINESERVER] = {"no_wineserver", " used a wineserver that was not recorded, so some waits are inferred or "
                                             "unknown. End it with wineserver -k before judder run."},
    [NOTE_NO_GPU_TIMES] =
        {"no_gpu_times",
         " has no GPU times: it draws with neither OpenGL nor Vulkan, or its driver has no timestamp queries."},
    [NOTE_NEVER_CALLED] = {"never_called", ", the --frame-at symbol, was never called across a library boundary."},
    [NOTE_UNKNOWN_RUNTIMES] = JD_UNKNOWN_RUNTIME_TABLE(UNKNOWN_RUNTIME_NOTE) JD_RUNTIME_TABLE(RUNTIME_NOTE)};
