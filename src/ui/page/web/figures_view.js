// The figures of a whole stream or run.

import { card, el, note, panel, plain, styled, table } from "./dom.js";
import { count, counted, duration, durationOfNs, figure, fineDuration, moment, size } from "./words.js";

const MOST_ZONE_ROWS = 25;

/**
 * @param {string} label
 * @param {string} words a number, and then its unit
 * @param {string} title
 */
function tile(label, words, title) {
    const parts = words.split(" ").map((part, at) => (at % 2 ? el("small", "", ` ${part} `) : part));
    return el("div", { title }, el("dt", "", label), el("dd", "", parts));
}

/** @param {CyclesData} cycles */
function cycleTiles({ slack_us, wake_us, work_us }) {
    return el(
        "dl",
        "tiles",
        slack_us && tile("Least slack", fineDuration(slack_us.least / 1000), "From a cycle's end to its deadline"),
        wake_us && tile("Worst wake-up", fineDuration(wake_us.worst / 1000), "From when a cycle was due to its start"),
        work_us && tile("Worst work", fineDuration(work_us.worst / 1000), "From a cycle's start to its end"),
    );
}

/** @param {StreamData} stream */
export function tiles(stream) {
    if (stream.cycles) return cycleTiles(stream.cycles);
    const [gpu, latency] = [stream.timing_ms.gpu, stream.display?.timing_ms.latency];
    const timing = stream.timing_ms.interval;
    const low = stream.lows["1%"];
    const lowWords = "From the frame time that 1% of frames exceed";
    return el(
        "dl",
        "tiles",
        stream.hitch_count > 0 &&
            tile("Time lost", durationOfNs(stream.lost_ns), "How much longer than due the hitches took"),
        timing && tile("Worst frame", duration(timing.max), "The longest time between two presents"),
        stream.average_fps && tile("Average", `${figure(stream.average_fps)} fps`, "Frames over their total time"),
        low && tile("1% low", `${figure(low.percentile_fps)} fps`, lowWords),
        gpu && tile("GPU", duration(gpu.p50), "The median of a frame's time on the GPU"),
        latency && tile("To screen", duration(latency.p50), "The median time from a present until it was shown"),
        stream.video?.past_due &&
            tile("Past due", duration(stream.video.worst_ms), "The most that a frame came after its due time"),
    );
}

/** @type {Record<string, string>} */
const TIMING_WORDS = {
    gpu: "GPU",
    on_screen: "on screen",
    latency: "present to screen",
    animation_error: "animation error",
};

/** @param {StreamData} stream */
function timingPanel({ timing_ms, display }) {
    // Where the source does not tell the parts of a frame, work would only repeat the interval.
    const hasParts = timing_ms.blit?.max || timing_ms.wait?.max;
    const rows = Object.entries({ ...timing_ms, ...display?.timing_ms }).flatMap(([name, times]) =>
        times && (name === "interval" || name in TIMING_WORDS || (hasParts && times.max))
            ? [[TIMING_WORDS[name] ?? name, ...[times.p50, times.p95, times.p99, times.max].map(duration)]]
            : [],
    );
    return rows.length > 0 && panel("Frame times", table(["", ">Median", ">95%", ">99%", ">Most"], rows));
}

/** @param {CyclesData} cycles */
function cyclesPanel({ wake_us, work_us, slack_us }) {
    const rows = Object.entries({ "wake-up": wake_us, work: work_us, slack: slack_us }).flatMap(([name, times]) =>
        times ? [[name, ...Object.values(times).map((us) => fineDuration(us / 1000))]] : [],
    );
    const meaning = note("In each column, that share of cycles did at least this well.");
    return rows.length > 0 && panel("Cycle times", table(["", ">Median", ">99%", ">99.9%", ">Worst"], rows), meaning);
}

/**
 * @param {string} title
 * @param {[string, string | false | null | 0][]} facts those with no value are left out
 */
function factsPanel(title, facts) {
    const rows = facts.filter(([, value]) => value);
    return rows.length > 0 && panel(title, table(["", ">"], rows));
}

/** @param {DisplayData} display */
function screenPanel({ refresh_hz, may_vary, server, shown, discarded, repeated, held, held_seconds, hidden_seconds }) {
    return factsPanel("Screen", [
        ["Display", refresh_hz && `${may_vary ? "up to " : ""}${figure(refresh_hz)} Hz`],
        ["Display server", server],
        ["Pictures shown", shown !== null && count(shown)],
        ["Pictures discarded", discarded !== null && count(discarded)],
        ["Refreshes that repeated a picture", repeated !== null && count(repeated)],
        ["Held up", held && `${counted(held, "time")}, for ${duration(1000 * (held_seconds ?? 0))}`],
        ["Hidden", hidden_seconds && `for ${duration(1000 * hidden_seconds)}`],
    ]);
}

/** @param {NonNullable<StreamData["video"]>} video */
function videoPanel({ due, past_due, dropped, worst_ms }) {
    return factsPanel("Video", [
        ["Frames past due", due && `${count(past_due)} of ${count(due)}`],
        ["The latest came after its time by", worst_ms > 0 && duration(worst_ms)],
        ["Frames dropped", count(dropped)],
    ]);
}

/**
 * What sets the pace, and what the GPU's driver or the sound server say.
 * @param {StreamData} stream
 */
export function remarksView({ remarks }) {
    const lines = remarks.filter((text) => plain(text).trim()).map((text) => el("p", "sentence", styled(text)));
    return lines.length > 0 && el("div", "remarks", lines);
}

/** @param {StreamData} stream */
function lowsPanel({ lows }) {
    /** @type {[keyof Lows, string][]} */
    const ways = [
        ["percentile_fps", "The time that this share of frames exceeds (as PresentMon)"],
        ["mean_of_worst_fps", "The mean of that worst share (as MangoHud)"],
        ["integral_fps", "Where the worst add up to this share of time (as CapFrameX)"],
    ];
    const rows = ways.map(([way, words]) => [
        words,
        ...Object.values(lows).map((low) => (low ? figure(low[way]) : "–")),
    ]);
    return lows["1%"] && panel("Lows, in frames a second", table(["From", ">1%", ">0.1%"], rows));
}

/** @param {StreamData} stream */
function opsPanel({ ops }) {
    const rows = Object.entries(ops).map(([name, op]) => [
        [name, op.stands_out && el("span", "warning", " (stands out)")],
        count(op.frames),
        op.late_pct === null ? "–" : `${figure(op.late_pct)}%`,
        count(op.freezes),
        op.bytes ? size(op.bytes) : "–",
    ]);
    return rows.length > 0 && panel("Ops", table(["Op", ">Frames", ">Late", ">Freezes", ">Bytes"], rows));
}

/** @param {StreamData} stream */
function countersPanel({ unusual_counters }) {
    const rows = unusual_counters.map(({ name, frames, hitches, late, usual }) => [
        name,
        `${count(frames)} of ${count(hitches)}`,
        figure(late),
        figure(usual),
    ]);
    const headings = ["Counter", ">Hitches", ">Rose by", ">On time"];
    return rows.length > 0 && panel("Counters that rose unusually in late frames", table(headings, rows));
}

/** @param {RunData} run */
function zonesPanel({ zones }) {
    const rows = zones
        .slice(0, MOST_ZONE_ROWS)
        .map((zone) => [
            zone.name,
            count(zone.count),
            ...[zone.total_ns, zone.self_ns, zone.worst_ns].map(durationOfNs),
        ]);
    const rest = zones.length - rows.length;
    const more = rest > 0 && note(`And ${counted(rest, "more zone")}: judder stats --zones`);
    return rows.length > 0 && panel("Zones", table(["Zone", ">Count", ">Total", ">Self", ">Worst"], rows), more);
}

/**
 * @param {string} summary
 * @param {Styled} text
 */
export function foldedText(summary, text) {
    return el("details", "", el("summary", "", summary), el("pre", { tabindex: "0" }, styled(text)));
}

/** @param {StreamData} stream */
export function stallsCard({ stalls, stalls_left_out }) {
    const dumps = stalls.map(({ at_ns, ns, ended, dump }) =>
        foldedText(`At ${moment(at_ns / 1e6)}, for ${durationOfNs(ns)}${ended ? "" : ", to the end"}`, dump),
    );
    const rest =
        stalls_left_out > 0 && note(`And ${counted(stalls_left_out, "earlier stall")}: judder report --stalls`);
    return dumps.length > 0 && card("stalls", "Stalls", "What every thread was doing", el("div", "dumps", dumps), rest);
}

/**
 * @param {RunData} run
 * @param {StreamData} stream
 */
export function figuresCard(run, stream) {
    const panels = [
        ...(stream.cycles ? [cyclesPanel(stream.cycles)] : [timingPanel(stream), lowsPanel(stream)]),
        stream.display && screenPanel(stream.display),
        stream.video && videoPanel(stream.video),
        opsPanel(stream),
        countersPanel(stream),
        zonesPanel(run),
        run.facts.length > 0 && panel("Rig", table(["", ""], run.facts)),
    ];
    return card("figures", "Figures", null, el("div", "panels", panels), foldedText("The report as text", run.text));
}
