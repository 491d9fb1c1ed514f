// The figures of a whole stream or run.

import { card, el, note, panel, styled, table } from "./dom.js";
import { count, counted, duration, durationOfNs, figure, moment, size } from "./words.js";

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

/** @param {StreamData} stream */
export function tiles(stream) {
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
    );
}

/** @param {StreamData} stream */
function timingPanel({ timing_ms }) {
    // Where the source does not tell the parts of a frame, work would only repeat the interval.
    const hasParts = timing_ms.blit?.max || timing_ms.wait?.max;
    const rows = Object.entries(timing_ms).flatMap(([name, times]) =>
        times && (name === "interval" || (hasParts && times.max))
            ? [[name, ...[times.p50, times.p95, times.p99, times.max].map(duration)]]
            : [],
    );
    return rows.length > 0 && panel("Frame times", table(["", ">Median", ">95%", ">99%", ">Most"], rows));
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
        timingPanel(stream),
        lowsPanel(stream),
        opsPanel(stream),
        countersPanel(stream),
        zonesPanel(run),
        run.facts.length > 0 && panel("Rig", table(["", ""], run.facts)),
    ];
    return card("figures", "Figures", null, el("div", "panels", panels), foldedText("The report as text", run.text));
}
