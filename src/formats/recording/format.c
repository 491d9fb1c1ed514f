#include "formats/recording/format.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define FIELD(kind, member) \
    { FIELD_##kind, sizeof(((struct entry *)0)->member), offsetof(struct entry, member) }
#define NUMBER(member) FIELD(UNSIGNED, member)
#define FIELDS(...)          \
    (const struct field[]) { \
        __VA_ARGS__, {       \
            FIELD_END, 0, 0  \
        }                    \
    }

/* A released field never moves or changes its meaning; new ones go last. Those that are often 0 cost nothing there. */
#define EVENT_FIELDS                                                                                        \
    FIELDS(NUMBER(event.type), NUMBER(event.process), NUMBER(event.thread), FIELD(EARLIER, event.start_ns), \
           NUMBER(event.wait), NUMBER(event.sync_object), NUMBER(event.wait_detail), NUMBER(event.flags),   \
           FIELD(STACK, event.stack), FIELD(OPTIONAL_NAME, event.text), NUMBER(event.blocks),               \
           NUMBER(event.preemptions), NUMBER(event.minor_faults), NUMBER(event.major_faults))

#define ZONE_FIELDS                                                                                                   \
    FIELDS(FIELD(NAME, zone.name), NUMBER(zone.count), FIELD(DURATION, zone.total_ns), FIELD(DURATION, zone.self_ns), \
           FIELD(DURATION, zone.worst_ns))

const struct field *const ENTRY_FIELDS[ENTRY_TYPES] = {
    [ENTRY_RUN] = FIELDS(FIELD(NAME, run.command), FIELD(NAME, run.version), NUMBER(run.unix_ns), NUMBER(run.evidence),
                         NUMBER(run.sample_hz), FIELD(DOUBLE, run.refresh_hz), NUMBER(run.segment),
                         FIELD(DURATION, run.long_pause_ns)),
    [ENTRY_END] =
        FIELDS(NUMBER(end.wait_status), NUMBER(end.processes), NUMBER(end.pid), NUMBER(end.footprint.wall_ns),
               NUMBER(end.footprint.cpu_ns), NUMBER(end.footprint.peak_rss), FIELD(DURATION, end.requested_ns)),
    [ENTRY_NOTE] = FIELDS(NUMBER(note.kind), FIELD(NAME, note.text)),
    [ENTRY_LOSS] = FIELDS(NUMBER(loss.kind), NUMBER(loss.count)),
    [ENTRY_PROCESS] = FIELDS(NUMBER(process.id), NUMBER(process.pid), FIELD(NAME, process.name)),
    [ENTRY_PROCESS_END] = FIELDS(NUMBER(process.id)),
    [ENTRY_STREAM] = FIELDS(NUMBER(stream.id), NUMBER(stream.process), NUMBER(stream.source), FIELD(NAME, stream.name),
                            FIELD(BOOLEAN, stream.is_picked)),
    [ENTRY_STREAM_END] = FIELDS(NUMBER(stream.id), NUMBER(stream.dropped), FIELD(BOOLEAN, stream.exited)),
    [ENTRY_PRESENT] =
        FIELDS(NUMBER(present.stream), NUMBER(present.present.thread), NUMBER(present.present.hold),
               FIELD(BOOLEAN, present.present.moving), FIELD(DURATION, present.present.blit_ns),
               FIELD(DURATION, present.present.wait_ns), NUMBER(present.number), FIELD(OPS, present.present),
               FIELD(BOOLEAN, present.present.idle), NUMBER(present.present.dropped),
               FIELD(DURATION, present.present.due_ns), FIELD(BOOLEAN, present.present.seems_idle)),
    [ENTRY_TOTALS] = FIELDS(NUMBER(totals.stream), NUMBER(totals.through), FIELD(NUMBERS, totals.numbers)),
    [ENTRY_DISTRIBUTION] = FIELDS(NUMBER(totals.stream), NUMBER(totals.through), FIELD(NUMBERS, totals.numbers)),
    [ENTRY_OP_TOTALS] =
        FIELDS(NUMBER(totals.stream), NUMBER(totals.through), FIELD(NAME, totals.op), FIELD(NUMBERS, totals.numbers)),
    [ENTRY_THREAD] = FIELDS(NUMBER(thread.process), NUMBER(thread.serial), NUMBER(thread.tid), FIELD(NAME, thread.name),
                            FIELD(STACK, thread.routine), NUMBER(thread.priority.scale), NUMBER(thread.priority.value),
                            NUMBER(thread.roles)),
    [ENTRY_THREAD_END] = FIELDS(NUMBER(thread.process), NUMBER(thread.serial)),
    [ENTRY_EVENT] = EVENT_FIELDS,
    [ENTRY_KEPT] = FIELDS(FIELD(EARLIER, kept_from_ns)),
    [ENTRY_SETTLED] = (const struct field[]){{FIELD_END, 0, 0}},
    [ENTRY_XRUN] = FIELDS(NUMBER(sound.stream)),
    [ENTRY_SOUND] = FIELDS(NUMBER(sound.stream), NUMBER(sound.quantum), NUMBER(sound.rate), NUMBER(sound.scheduling)),
    [ENTRY_REFRESH] = FIELDS(NUMBER(refresh.stream), FIELD(DOUBLE, refresh.hz)),
    [ENTRY_DISPLAY] =
        FIELDS(NUMBER(display.stream), NUMBER(display.api), FIELD(DOUBLE, display.refresh_hz),
               FIELD(BOOLEAN, display.may_vary), FIELD(OPTIONAL_NAME, display.server), NUMBER(display.server_pid)),
    [ENTRY_PICTURE] = FIELDS(NUMBER(picture.stream), FIELD(EARLIER, picture.presented_ns),
                             FIELD(DURATION, picture.frame_ns), NUMBER(picture.flags), NUMBER(picture.server_state)),
    [ENTRY_FACT] = FIELDS(FIELD(NAME, fact.key), FIELD(NAME, fact.value), FIELD(BOOLEAN, fact.is_of_machine)),
    [ENTRY_MARK] = FIELDS(FIELD(OPTIONAL_NAME, mark.note)),
    [ENTRY_PAUSE] = EVENT_FIELDS,
    [ENTRY_PAUSE_TOTALS] = FIELDS(FIELD(NUMBERS, totals.numbers)),
    [ENTRY_FOOTPRINT] =
        FIELDS(NUMBER(footprint.process), NUMBER(footprint.pid), FIELD(NAME, footprint.name),
               NUMBER(footprint.figures.wall_ns), NUMBER(footprint.figures.cpu_ns), NUMBER(footprint.figures.peak_rss),
               FIELD(BOOLEAN, footprint.ended), FIELD(BOOLEAN, footprint.own)),
    [ENTRY_STATISTIC] =
        FIELDS(NUMBER(statistic.process), NUMBER(statistic.number), NUMBER(statistic.kind), FIELD(NAME, statistic.key),
               FIELD(NAME, statistic.description), NUMBER(statistic.order), NUMBER(statistic.reading.value),
               NUMBER(statistic.reading.median), NUMBER(statistic.reading.mean),
               NUMBER(statistic.reading.mean_billionths), FIELD(BOOLEAN, statistic.removed)),
    [ENTRY_INCREASES] = FIELDS(NUMBER(increases.process), FIELD(NUMBERS, increases.pairs)),
    [ENTRY_ZONE_TIMES] = ZONE_FIELDS,
    [ENTRY_ZONE_TOTALS] = ZONE_FIELDS,
    [ENTRY_STALL_THREAD] = EVENT_FIELDS,
    [ENTRY_STALL] = FIELDS(NUMBER(stall.stream), NUMBER(stall.presenter), FIELD(EARLIER, stall.start_ns),
                           FIELD(DURATION, stall.recorder_late_ns), FIELD(BOOLEAN, stall.stopped),
                           FIELD(OPTIONAL_NAME, stall.pause), FIELD(BOOLEAN, stall.handover),
                           FIELD(DURATION, stall.recorder_starved_ns), FIELD(BOOLEAN, stall.by_flag_alone)),
    /* Its lines follow these. */
    [ENTRY_TRACE] = FIELDS(NUMBER(trace.pid), NUMBER(trace.tid), FIELD(NAME, trace.thread)),
    [ENTRY_TRACES_LEFT_OUT] = FIELDS(NUMBER(traces_left_out)),
    [ENTRY_COST] = FIELDS(FIELD(DURATION, cost.recorder_cpu_ns), NUMBER(cost.recorder_peak_bytes),
                          NUMBER(cost.file_bytes), FIELD(DURATION, cost.program_ns), NUMBER(cost.records)),
    [ENTRY_PROFILE] = FIELDS(NUMBER(profile.process), FIELD(BOOLEAN, profile.running)),
    [ENTRY_SLICE] = FIELDS(FIELD(EARLIER, slice.start_ns), NUMBER(slice.frames.on_time), NUMBER(slice.frames.hitches),
                           FIELD(BOOLEAN, slice.has_regions), FIELD(DURATION, slice.regions_ns),
                           NUMBER(slice.region_frames.on_time), NUMBER(slice.region_frames.hitches),
                           FIELD(BOOLEAN, slice.repeated)),
    [ENTRY_SPENT] =
        FIELDS(FIELD(STACK, spent.stack), FIELD(DURATION, spent.ns), NUMBER(spent.samples), FIELD(NAME, spent.process),
               FIELD(NAME, spent.thread), FIELD(STACK, spent.routine), FIELD(BOOLEAN, spent.is_main),
               NUMBER(spent.during), NUMBER(spent.activity), NUMBER(spent.wait), FIELD(BOOLEAN, spent.in_region),
               FIELD(BOOLEAN, spent.repeated), NUMBER(spent.pid), FIELD(BOOLEAN, spent.several_threads)),
    [ENTRY_CALLS] = FIELDS(NUMBER(calls.number), NUMBER(calls.outside), NUMBER(calls.inside),
                           FIELD(EARLIER, calls.since_ns), FIELD(STACK, calls.function), FIELD(NAME, calls.process),
                           FIELD(NAME, calls.thread), FIELD(STACK, calls.routine), FIELD(BOOLEAN, calls.is_main),
                           FIELD(BOOLEAN, calls.any_thread), NUMBER(calls.pid)),
    [ENTRY_GPU_FRAME] = FIELDS(NUMBER(gpu_frame.stream), FIELD(DURATION, gpu_frame.busy_ns)),
    [ENTRY_GPU_USAGE] = FIELDS(NUMBER(gpu_usage.process), FIELD(EARLIER, gpu_usage.since_ns), NUMBER(gpu_usage.known),
                               FIELD(DURATION, gpu_usage.busy_ns), NUMBER(gpu_usage.memory_bytes),
                               NUMBER(gpu_usage.evicted_bytes), FIELD(OPTIONAL_NAME, gpu_usage.other),
                               NUMBER(gpu_usage.other_pid), FIELD(DURATION, gpu_usage.other_busy_ns)),
    [ENTRY_MACHINE] = FIELDS(FIELD(EARLIER, machine.since_ns), NUMBER(machine.watched), NUMBER(machine.active),
                             FIELD(OPTIONAL_NAME, machine.disk), FIELD(OPTIONAL_NAME, machine.disk_user),
                             NUMBER(machine.disk_user_pid), FIELD(BOOLEAN, machine.hides_processes)),
};
