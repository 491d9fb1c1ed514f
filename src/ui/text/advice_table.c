/* Every line of advice. A developer's remedy changes the program; a player's needs no source. judder applies neither.
 *
 * A line says "may" or "try" where the evidence does not show that the remedy will work. */
#include "ui/text/advice.h"

#define ADVICE(topic, key, developer, player) \
    { topic, key, "Developer: " developer " Player: " player }
#define FOR_DEVELOPER(topic, key, remedy) ADVICE(topic, key, remedy, "tell the authors.")
#define FOR_PLAYER(topic, key, remedy) \
    { topic, key, "Player: " remedy }
#define FOR_ANYONE(topic, key, line) \
    { topic, key, line }

// clang-format off
static const struct advice TABLE[] = {
    FOR_ANYONE(TOPIC_KIND, "unknown", "Record again with --keep all; judder doctor says how to allow more evidence."),
    FOR_DEVELOPER(TOPIC_KIND, "cpu", "spread this work over several frames, or move it to a thread that no frame waits for."),
    ADVICE(TOPIC_KIND, "faults", "reuse this memory, or touch it once while loading.", "if memory is short, close other programs."),
    ADVICE(TOPIC_KIND, "preempted", "run no more busy threads than there are CPUs.", "close programs that keep the CPUs busy."),
    ADVICE(TOPIC_KIND, "io", "do this I/O without blocking, or on a thread that no frame waits for.", "if it is the network, try playing offline."),
    FOR_DEVELOPER(TOPIC_KIND, "sleep", "do not sleep where a frame waits; check again in the next frame."),
    ADVICE(TOPIC_KIND, "oversleep", "sleep until an absolute time, a little short of the deadline.", "close busy programs, and try the performance power profile."),
    FOR_DEVELOPER(TOPIC_KIND, "timeout", "this wait ran to its timeout: shorten the timeout, try the wait without blocking, or look for a lost signal."),
    FOR_DEVELOPER(TOPIC_KIND, "child", "start the command, and collect its result in a later frame (waitpid with WNOHANG)."),
    ADVICE(TOPIC_KIND, "present", "record with --gpu, to tell the GPU from the display.", "lower the resolution; if that changes nothing, try full screen."),
    ADVICE(TOPIC_KIND, "pause", "allocate less in each frame, or collect in small steps.", "a larger heap or a low-pause collector may help, if the runtime has such options."),
    FOR_ANYONE(TOPIC_KIND, "stopped", "Look for what stopped the process: Ctrl-Z, a debugger, a suspend or a tool that limits CPU use."),
    ADVICE(TOPIC_KIND, "wake latency", "hand work between threads less often in a frame.", "close busy programs, and try the performance power profile."),
    ADVICE(TOPIC_KIND, "gpu", "do not wait for work that was just submitted: use its result a frame or two later.", "a lower resolution may shorten the wait."),

    FOR_DEVELOPER(TOPIC_ACTIVITY, "garbage collection", "allocate less in each frame, or run the collector in small steps."),
    ADVICE(TOPIC_ACTIVITY, "shader compilation", "draw once with each shader while loading, since drivers compile at first use.", "check that the shader cache is on; a second run should then be smoother."),
    ADVICE(TOPIC_ACTIVITY, "JIT compilation", "run the code once while loading, or compile it ahead of time.", "it should fade as the run goes on."),
    FOR_DEVELOPER(TOPIC_ACTIVITY, "library loading", "load the library at start-up, and keep it open."),
    ADVICE(TOPIC_ACTIVITY, "class loading", "use the class once while loading.", "a class data archive (-XX:SharedArchiveFile) may shorten it."),
    ADVICE(TOPIC_ACTIVITY, "font lookup", "look fonts up once, while loading.", "run fc-cache, in case the font cache is stale."),
    FOR_DEVELOPER(TOPIC_ACTIVITY, "font loading", "keep fonts open, and cache rendered glyphs and text."),
    ADVICE(TOPIC_ACTIVITY, "host lookup", "resolve names on a thread that no frame waits for, and keep the answer.", "check the DNS server, and that /etc/hosts has this machine's name."),
    ADVICE(TOPIC_ACTIVITY, "image decoding", "decode images while loading, or on a thread that no frame waits for.", "smaller textures may help."),
    ADVICE(TOPIC_ACTIVITY, "image encoding", "copy the pixels, and encode them on a thread that no frame waits for.", "turn off automatic screenshots, if there are any."),
    ADVICE(TOPIC_ACTIVITY, "media decoding", "decode further ahead, on a thread that no frame waits for.", "for video, try hardware decoding or a lower quality."),
    FOR_DEVELOPER(TOPIC_ACTIVITY, "decompression", "unpack while loading, in smaller pieces, or on a thread that no frame waits for."),
    ADVICE(TOPIC_ACTIVITY, "compression", "use a lower level, or compress on a thread that no frame waits for.", "if this is an autosave, make it rarer."),
    FOR_DEVELOPER(TOPIC_ACTIVITY, "database", "query on a thread that no frame waits for, and put many writes in one transaction."),
    FOR_PLAYER(TOPIC_ACTIVITY, "software rendering", "no GPU is in use: install or repair the graphics driver, or else lower the resolution."),
    ADVICE(TOPIC_ACTIVITY, "display round trip", "each such call is a round trip: keep the answer, or take it from events.", "close programs that keep the display server busy, such as screen recorders."),
    ADVICE(TOPIC_ACTIVITY, "returning memory", "reuse large buffers.", "try raising MALLOC_TRIM_THRESHOLD_ and MALLOC_MMAP_THRESHOLD_ in the environment."),
    FOR_DEVELOPER(TOPIC_ACTIVITY, "fork", "a fork copies the page tables: use posix_spawn, or fork a small helper at start-up."),
    ADVICE(TOPIC_ACTIVITY, "graphics driver", "look for texture uploads, new shaders or many draw calls there; judder report --frame shows the driver's stack.", "try lower detail, or a newer driver."),

    FOR_PLAYER(TOPIC_OUTSIDER, "process", "close the process that used the CPU, or lower its priority with renice."),
    ADVICE(TOPIC_OUTSIDER, "own thread", "run fewer busy threads than there are CPUs, or lower the priority of background ones.", "choose fewer worker threads, if there is such a setting."),
    FOR_PLAYER(TOPIC_OUTSIDER, "kernel thread", "the kernel thread's name points to a driver or to memory management: look in dmesg, and try another kernel."),
    FOR_PLAYER(TOPIC_OUTSIDER, "interrupts", "see in /proc/interrupts which device is busy, and try without it."),
    FOR_PLAYER(TOPIC_OUTSIDER, "quota", "raise the cgroup's CPU quota (cpu.max, systemd's CPUQuota or a container's --cpus)."),
    FOR_PLAYER(TOPIC_OUTSIDER, "hypervisor", "give the virtual machine CPUs of its own, or lighten the host's load."),
    ADVICE(TOPIC_OUTSIDER, "peer", "send the request, and read the reply in a later frame.", "try restarting the process at the other end."),
    ADVICE(TOPIC_OUTSIDER, "busy peer", "send the request, and read the reply in a later frame.", "find what keeps the other process busy, or tell its authors."),
    FOR_PLAYER(TOPIC_OUTSIDER, "stopped peer", "find what stops the other process: a debugger, Ctrl-Z or a tool that limits CPU use."),
    FOR_PLAYER(TOPIC_OUTSIDER, "starved peer", "close programs that keep the CPUs busy, or raise the other process's priority."),
    ADVICE(TOPIC_OUTSIDER, "waiting peer", "send the request, and read the reply in a later frame.", "start the other process under judder too, to see what it waits for."),
    ADVICE(TOPIC_OUTSIDER, "peer on disk", "send the request, and read the reply in a later frame.", "pause whatever else uses the disk."),

    ADVICE(TOPIC_HANDICAP, "idle policy", "a thread that frames wait for must not use SCHED_IDLE.", "check whether a launcher or a service set it (chrt -p)."),
    ADVICE(TOPIC_HANDICAP, "nice", "do not lower the priority of a thread that frames wait for.", "start the program without nice."),
    FOR_PLAYER(TOPIC_HANDICAP, "real time", "take the real-time priority from the task that used the CPU (chrt), or keep it on another CPU (taskset)."),
    ADVICE(TOPIC_HANDICAP, "affinity", "do not pin this thread to a CPU.", "allow it more CPUs (taskset -p)."),

    FOR_ANYONE(TOPIC_MISSING, "detail", "Detail is kept only around frames that were late when they were recorded, and is shed in a flood of events: give --refresh or --keep all to judder run."),
    FOR_ANYONE(TOPIC_MISSING, "records", "A thread left no record because its records were lost, or because it had not yet come back from a call."),
    FOR_ANYONE(TOPIC_MISSING, "call", "judder sees a call that it does not wrap only while the frame is already overdue. judder doctor says how to allow more."),
    FOR_ANYONE(TOPIC_MISSING, "waker", "A wait is followed only if a recorded thread ends it, through the C library or in a way that can be inferred."),
    FOR_ANYONE(TOPIC_MISSING, "drop", "A player also drops frames when its data comes late, or to keep up with its sound or a slower display."),
    FOR_ANYONE(TOPIC_MISSING, "excess", "Where nothing took longer than usual, the frame's own pacing wait made it late."),

    ADVICE(TOPIC_FINDING, "slow", "every frame needs less work; judder profile ranks it.", "lower the settings, or cap the rate at one that the program can hold."),
    ADVICE(TOPIC_FINDING, "uneven", "pace each frame from the last deadline, and not from the time now.", "try vsync with no frame cap, or a cap with no vsync."),
    FOR_ANYONE(TOPIC_FINDING, "on_demand", "Record again with judder run --on-demand, so that rests are not counted as hitches."),
    ADVICE(TOPIC_FINDING, "rate", "turn vsync on, or cap at the display's rate or a whole fraction of it.", "set the frame cap to the display's rate or half of it, or turn on variable refresh."),
    ADVICE(TOPIC_FINDING, "screen", "these pictures were delayed after the program handed them over; record the display server too, to see why.", "try full screen, and turn off the desktop's effects and extensions."),
    ADVICE(TOPIC_FINDING, "periodic", "look for a timer or a counter with this period.", "look for a setting or a background tool with it, such as an autosave or a monitor."),
    ADVICE(TOPIC_FINDING, "onset", "look for something that grows, or that began then; judder profile --from and --to show each part.", "a restart may help for a while."),
    ADVICE(TOPIC_FINDING, "quantum", "be ready for any quantum, or ask for a fixed one.", "another client may have asked for it, as pw-top shows; PipeWire's clock.min-quantum sets a floor."),
    ADVICE(TOPIC_FINDING, "priority", "ask for SCHED_FIFO on the sound thread, directly or through RealtimeKit.", "install rtkit, or allow real-time priorities (ulimit -r); run JACK without -r."),

    ADVICE(TOPIC_CONDITION, "gpu eviction", "stay within the driver's budget of video memory.", "choose smaller textures, and close other programs that use the GPU."),
    FOR_PLAYER(TOPIC_CONDITION, "gpu shared", "close or pause the other program that uses the GPU."),
    FOR_PLAYER(TOPIC_CONDITION, "memory pressure", "close programs that use much memory, or choose smaller textures."),
    FOR_PLAYER(TOPIC_CONDITION, "reclaim", "close programs that use much memory, or that copy large files."),
    FOR_PLAYER(TOPIC_CONDITION, "compaction", "try vm.compaction_proactiveness=0, or transparent huge pages set to madvise."),
    FOR_PLAYER(TOPIC_CONDITION, "swapping", "close programs that use much memory; swap on zram may be faster than a disk."),
    FOR_PLAYER(TOPIC_CONDITION, "busy disk", "pause whatever else uses that disk, or move the program to another."),
    FOR_PLAYER(TOPIC_CONDITION, "low frequency", "try the performance governor or power profile, and mains power."),
    FOR_PLAYER(TOPIC_CONDITION, "thermal", "improve the cooling, or cap the frame rate."),
    FOR_PLAYER(TOPIC_CONDITION, "power", "check the power supply and its cable, and the firmware's power limits."),
    FOR_PLAYER(TOPIC_CONDITION, "slow clock", "see in dmesg why the kernel gave up the TSC; a firmware update may bring it back."),

    FOR_PLAYER(TOPIC_CASE, "injected library", "this library is not the program's own. Run once without it, and tell its authors if that helps."),
    ADVICE(TOPIC_CASE, "dropped video frames", "decode further ahead, so that a queue covers the slow frames.", "try hardware decoding, or a smaller video."),
    FOR_ANYONE(TOPIC_CASE, "recorder", "This may not happen without judder. Close busy programs, so that the recorder finds a free CPU, and record again."),
    ADVICE(TOPIC_CASE, "frame cap", "skip the frame cap while vsync is on.", "turn off either the frame cap or vsync."),
    FOR_PLAYER(TOPIC_CASE, "slower CPU", "the program may not be at fault: check the power profile, the cooling, and what else runs on the same core."),
    ADVICE(TOPIC_CASE, "wineserver", "wineserver answers one request at a time: make fewer such calls in a frame.", "close the prefix's other programs, or use ntsync or fsync."),
    ADVICE(TOPIC_CASE, "split lock", "align the atomic variable, so that it lies in one cache line.", "kernel.split_lock_mitigate=0 lifts the penalty."),
    FOR_DEVELOPER(TOPIC_CASE, "address space lock", "map and unmap memory in smaller pieces, and reuse the frame's buffers."),
    ADVICE(TOPIC_CASE, "cycle with no CPU", "give this thread a real-time priority (SCHED_FIFO), or a CPU of its own.", "allow real-time priorities (ulimit -r), and close busy programs."),
    FOR_PLAYER(TOPIC_CASE, "called late", "an earlier client or the server was slow, and pw-top or JACK's log names it; a larger quantum gives all more time."),
    FOR_DEVELOPER(TOPIC_CASE, "work in a cycle", "spread this work over several cycles, or move it to another thread."),
    FOR_DEVELOPER(TOPIC_CASE, "lock in a cycle", "take no lock in a cycle: hand the data over through a lock-free queue, or swap a pointer."),
    FOR_DEVELOPER(TOPIC_CASE, "wait in a cycle", "wait for nothing in a cycle: leave this to another thread, and use its result in a later one."),
    FOR_DEVELOPER(TOPIC_CASE, "faults in a cycle", "allocate and touch this memory before the first cycle, and lock it with mlockall."),
    FOR_DEVELOPER(TOPIC_CASE, "lock holder", "do this outside the lock, and take the lock only to hand over the result."),
    FOR_DEVELOPER(TOPIC_CASE, "interpreter lock", "this holds the interpreter lock: do it in smaller calls, or in another process."),
    FOR_DEVELOPER(TOPIC_CASE, "awaited work", "start this job earlier, or let the frame go on without its result."),
    FOR_DEVELOPER(TOPIC_CASE, "awaited timeout", "the frame waited for this thread's timer: wake the thread when there is work, or let the frame go on without it."),
    ADVICE(TOPIC_CASE, "work with no CPU", "spread this work over several frames.", "close programs that keep the CPUs busy, which would shorten it."),
    FOR_DEVELOPER(TOPIC_CASE, "many small costs", "no one of these is enough: give each a different frame, or a shared budget of time."),
    FOR_ANYONE(TOPIC_CASE, "unplaced work", "The samples are too few to name a function: record for longer, or mark the suspects with JD_ZONE."),
    ADVICE(TOPIC_CASE, "stripped", "the program is stripped: give its debug files to judder report --symbols for names.", "send the authors the recording."),
    FOR_DEVELOPER(TOPIC_CASE, "declared state", "the program declared this state itself; judder report --frame shows what led to it."),
    ADVICE(TOPIC_CASE, "file", "use this file while loading, or on a thread that no frame waits for.", "a faster or less busy disk may help."),
    ADVICE(TOPIC_CASE, "device", "such a file waits for a driver: use it less often, on a thread that no frame waits for.", "turn off whatever shows or polls that device."),
    ADVICE(TOPIC_CASE, "fsync", "sync on a thread that no frame waits for.", "save less often, or to a faster disk."),
    ADVICE(TOPIC_CASE, "file lock", "try the lock without blocking, and again in a later frame.", "close the program that holds it."),
    ADVICE(TOPIC_CASE, "standard output", "log less, or through a buffer and a thread.", "send the program's output to a file or to /dev/null."),
    FOR_DEVELOPER(TOPIC_CASE, "recorded peer", "read the reply in a later frame, or have the other process answer before it does this."),
    FOR_DEVELOPER(TOPIC_CASE, "round trips", "send the requests together, or keep their answers."),
    ADVICE(TOPIC_CASE, "faults on a file", "read the mapped file ahead (MADV_WILLNEED).", "more free memory or a faster disk may help."),
    FOR_DEVELOPER(TOPIC_CASE, "faults after a fork", "after a fork, each written page faults: use posix_spawn, or fork a small helper at start-up."),
    ADVICE(TOPIC_CASE, "GPU", "give the GPU less work in such frames, and do not wait for its results.", "lower the resolution or the effects, and close other users of the GPU."),
    ADVICE(TOPIC_CASE, "extra GPU work", "draw less in such a frame; a GPU profiler such as RenderDoc shows which draw costs most.", "lower the resolution or the effects."),
    FOR_PLAYER(TOPIC_CASE, "display server", "try full screen, and turn off desktop effects and screen recorders; if it stays, tell the display server's authors."),
    FOR_ANYONE(TOPIC_CASE, "slow with no cost", "If the program means to run at the lower rate, give that rate with --refresh. If not, lower the settings, or cap the rate at one that it can hold."),
    ADVICE(TOPIC_CASE, "only with input", "look at what runs for each input event, and handle a frame's events together.", "try a lower mouse polling rate, and no overlay."),
    FOR_DEVELOPER(TOPIC_CASE, "only with an op", "spread what that op does over several frames, or prepare it earlier."),
};
// clang-format on

const struct advice *find_advice(enum advice_topic topic, const char *key) {
    static const struct advice GENERAL = {.line = "judder report --frame shows such a frame step by step."};
    for (const struct advice *advice = TABLE; key && advice < TABLE + COUNT_OF(TABLE); advice++)
        if (advice->topic == topic && !strcmp(advice->key, key))
            return advice;
    return &GENERAL;
}
