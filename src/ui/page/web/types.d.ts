// What the C files of src/ui/page put in the page. Texts, locations and stacks are given by their places in its tables.

/** Text in one style, which is a CSS class or "". */
type Span = [style: string, text: string];

/** What ui/text printed. A string has no style. */
type Styled = string | Span[];

interface PageData {
    version: string;
    runs: RunData[];
    comparison: ComparisonData | null;
    texts: string[];
    locations: Place[];
    /** A caller of 0 is the root, and one of -1 could not be unwound. */
    stacks: [location: number, caller: number][];
}

interface Place {
    name: string;
    file: string;
    line: number;
    module: string;
    system: boolean;
    inlined: boolean;
    unnamed: boolean;
}

interface RunData {
    name: string;
    command: string;
    log_format: string | null;
    unix_ms: number;
    from_ns: number;
    to_ns: number;
    streams: StreamData[];
    streams_left_out: number;
    caveats: Styled;
    evidence: Styled;
    text: Styled;
    zones: { name: string; count: number; total_ns: number; self_ns: number; worst_ns: number }[];
    facts: [key: string, value: string][];
    flame: FlameData | null;
    /** On the clock of the marks and the series. All other times count from it. */
    start_ns: number;
    findings: { stream: number; text: string; advice: string; cause?: number }[];
    marks: MarkData[];
    mark_count: number;
    /** The number of the one that was asked for, or 0. */
    frame: number;
}

interface MarkedFrame {
    stream: number;
    frame: number;
    ns: number;
}

interface MarkData {
    number: number;
    time_ns: number;
    note: string | null;
    text: string;
    hitch_count: number;
    hitches: MarkedFrame[];
    longest: MarkedFrame | null;
}

type Timings = Record<string, { p50: number; p95: number; p99: number; max: number } | null>;

interface DisplayData {
    refresh_hz: number | null;
    may_vary: boolean;
    server: string | null;
    shown: number | null;
    discarded: number | null;
    repeated: number | null;
    held: number | null;
    held_seconds: number | null;
    hidden_seconds: number | null;
    timing_ms: Timings;
}

interface CyclesData {
    period_us: number;
    wake_us: Record<string, number> | null;
    work_us: Record<string, number> | null;
    slack_us: Record<string, number> | null;
}

interface Gain {
    frames_on_time: number;
    saved_ns: number;
}

interface HitchSum {
    frames: number;
    lost_ns: number;
    when: string;
}

interface Lows {
    percentile_fps: number;
    mean_of_worst_fps: number;
    integral_fps: number;
}

interface OpTotals {
    frames: number;
    late_frames: number;
    late_pct: number | null;
    freezes: number;
    bytes: number;
    stands_out: boolean;
}

interface StreamData {
    name: Styled;
    pid: number;
    verdict: Styled;
    /** Among all of the report's streams, as marks and findings give it. */
    index: number;
    kind: "picture" | "sound" | "timer" | "own";
    cycles: CyclesData | null;
    display: DisplayData | null;
    video: { due: number; past_due: number; dropped: number; worst_ms: number } | null;
    /** Sentences about the whole stream, which may be empty. */
    remarks: Styled[];
    series: Record<"gpu" | "pictures" | "xruns" | "video" | "cycles", [count: number, packed: string]>;
    fixes: (Gain & { cause: number })[];
    after_fixes: Styled | null;
    start_ns: number;
    frame_count: number;
    frames_left_out: number;
    frames: string;
    hitch_causes: string;
    causes: GroupData[];
    details: DetailData[];
    typical: DetailData | null;
    lost_ns: number;
    hitch_count: number;
    duration_ns: number;
    average_fps: number | null;
    sampled: boolean;
    timing_ms: Timings;
    lows: Record<"1%" | "0.1%", Lows | null>;
    ops: Record<string, OpTotals>;
    unusual_counters: { name: string; frames: number; hitches: number; usual: number; late: number }[];
    stalls: { at_ns: number; ns: number; ended: boolean; dump: Styled }[];
    stalls_left_out: number;
}

interface CauseData {
    sentence: Styled;
    advice: string | null;
    thread: Styled;
    kind: string;
    excess_ns: number;
    stack: number;
    kernel_stack: number;
    via: { thread: Styled; stack: number }[];
    peer: string | null;
    peer_stack: number;
}

interface GroupData extends CauseData {
    frames: number;
    lost_ns: number;
    worst_frame: number;
    name: string;
    play: HitchSum | null;
    loading: HitchSum | null;
    if_fixed: Gain | null;
}

/** Its times are from the frame's start. */
interface DetailData {
    number: number;
    interval_ns: number;
    cause: CauseData | null;
    lanes: LaneData[];
    /** A lane of -1 was left out. */
    path: [start_ns: number, ns: number, lane: number, kind: number, is_pacing: number][];
    parts: { thread: Styled; kind: string; ns: number }[];
    ops: { name: string; bytes: number }[];
    counters: [name: number, amount: number, is_ns: number][];
    traces: [at_ns: number, thread: number, tid: number, message: string][];
    traces_left_out: number;
    threads_left_out: number;
    zones_left_out: number;
    merged_under_ns: number;
}

interface LaneData {
    name: Styled;
    tid: number;
    spans: [
        start_ns: number,
        ns: number,
        kind: number,
        state: number,
        wait: number,
        subject: number,
        stack: number,
        waker: number,
        peer: number,
        peer_state: number,
    ][];
    zones: [start_ns: number, ns: number, name: number, depth: number][];
}

/** Each comes after its parent, and the first is the root. Times include those of the children. */
type FlameNodes = [parent: number, name: number | Styled, late_ns: number, on_time_ns: number][];

interface FlameData {
    late_frames: number;
    on_time_frames: number;
    in_regions: boolean;
    running: FlameNodes;
    waiting: FlameNodes;
}

interface Estimate {
    value: number;
    low: number;
    high: number | null;
}

interface MetricData {
    change: "unclear" | "better" | "worse";
    same: boolean;
    ratio: { value: number | null } | null;
    old: Estimate;
    new: Estimate;
}

interface ChangeData {
    status: "new" | "grown" | "gone" | "kept";
    cause: Styled;
    old: { frames: number; lost_ns: number };
    new: { frames: number; lost_ns: number };
}

interface SideData {
    name: string;
    frames: number;
    lost_ns?: number;
    duration_ns?: number;
}

interface PairData {
    old: SideData | null;
    new: SideData | null;
    answer: Answer;
    not_compared: string | null;
    worse: boolean;
    in_verdict: boolean;
    gpu: Record<string, MetricData | null> | null;
    metrics: Record<string, MetricData | null>;
    causes: ChangeData[];
    /** Of the stream in each run, or -1. */
    places: number[];
    changes_of_causes: number[][];
    caveats: Styled;
}

type Answer = "none" | "same" | "unclear" | "better" | "worse" | "mixed";

interface ComparisonData {
    verdict: "not_worse" | "worse" | "none";
    answer: Answer;
    tone: "plain" | "good" | "bad" | "warning";
    conclusion: string;
    streams: PairData[];
    streams_left_out: number;
    text: Styled;
}
