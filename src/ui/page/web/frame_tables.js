// What one frame holds beside its lanes, each against the typical frame. A function gives null if it has nothing.

import { kindWords } from "./blocks.js";
import { page } from "./data.js";
import { el, meter, note, panel, plain, styled, table } from "./dom.js";
import { count, counted, durationOfNs, figure, size } from "./words.js";

const MOST_ROWS = 8;
const LEAST_ROW_SHARE = 0.002;

/** @typedef {{cells: string[], amount: number, isNs: boolean}} Entry */

/**
 * Sums the entries of both frames by their cells, and lists those that grew most first.
 * @param {string} title
 * @param {string[]} headings
 * @param {string} noun
 * @param {DetailData[]} details the frame, and the typical one if there is one
 * @param {(detail: DetailData) => Entry[]} entriesOf
 */
function contrast(title, headings, noun, details, entriesOf, keepsAll = false) {
    /** @type {Map<string, Entry & {amounts: number[]}>} */
    const sums = new Map();
    details.forEach((detail, side) => {
        for (const entry of entriesOf(detail)) {
            const key = JSON.stringify(entry.cells);
            const sum = sums.get(key) ?? { ...entry, amounts: [0, 0] };
            sum.amounts[side] += entry.amount;
            sums.set(key, sum);
        }
    });
    if (!sums.size) return null;
    const all = [...sums.values()].sort((a, b) => b.amounts[0] - b.amounts[1] - (a.amounts[0] - a.amounts[1]));
    const most = all.reduce((largest, sum) => Math.max(largest, ...sum.amounts), 0);
    const larger = (/** @type {{amounts: number[]}} */ sum) => Math.max(...sum.amounts);
    const largest = all.filter((sum) => larger(sum) >= most * LEAST_ROW_SHARE).sort((a, b) => larger(b) - larger(a));
    const kept = new Set(keepsAll ? all : largest.slice(0, MOST_ROWS));
    const hasBars = all.every((sum) => sum.isNs);
    const rows = all
        .filter((sum) => kept.has(sum))
        .map(({ cells, amounts, isNs }) => [
            ...cells,
            hasBars && [meter(amounts[0] / most), details[1] && meter(amounts[1] / most, "typical")],
            ...details.map((_, side) => (amounts[side] ? (isNs ? durationOfNs : count)(amounts[side]) : "–")),
        ]);
    const sides = [`>This ${noun}`, ">Typical"].slice(0, details.length);
    const rest = all.length - kept.size;
    return panel(title, table([...headings, "", ...sides], rows), rest > 0 && note(`And ${count(rest)} smaller.`));
}

/**
 * @param {DetailData[]} details
 * @param {string} noun
 */
export function pathTable(details, noun) {
    return contrast("Time on the critical path", ["Thread", "State"], noun, details, (detail) =>
        detail.parts.map(({ thread, kind, ns }) => ({
            cells: [plain(thread), kindWords(kind)],
            amount: ns,
            isNs: true,
        })),
    );
}

/**
 * Leaves out those inside a namesake, whose time would count twice.
 * @param {number[][]} zones
 */
function outermost(zones) {
    return zones.filter(
        ([start, ns, name, depth]) =>
            !zones.some(
                ([outerStart, outerNs, outerName, outerDepth]) =>
                    outerName === name &&
                    outerDepth < depth &&
                    outerStart <= start &&
                    start + ns <= outerStart + outerNs,
            ),
    );
}

/**
 * @param {DetailData[]} details
 * @param {string} noun
 */
export function zoneTable(details, noun) {
    return contrast("Zones", ["Zone", "Thread"], noun, details, (detail) =>
        detail.lanes.flatMap((lane) =>
            outermost(lane.zones).map(([, ns, name]) => ({
                cells: [page.texts[name], plain(lane.name)],
                amount: ns,
                isNs: true,
            })),
        ),
    );
}

/**
 * @param {DetailData[]} details
 * @param {string} noun
 */
export function counterTable(details, noun) {
    /** @param {DetailData} detail */
    const entriesOf = (detail) =>
        detail.counters.map(([name, amount, isNs]) => ({ cells: [page.texts[name]], amount, isNs: isNs > 0 }));
    return contrast("How much counters rose", ["Counter"], noun, details, entriesOf, true);
}

/** @param {DetailData} detail */
export function opTable({ ops }) {
    const rows = ops.map((op) => [op.name, op.bytes ? size(op.bytes) : "–"]);
    return rows.length ? panel("Ops", table(["Op", ">Bytes"], rows)) : null;
}

/** @param {DetailData} detail */
export function traceTable(detail) {
    if (!detail.traces.length) return null;
    const rows = detail.traces.map(([ns, thread, , message]) => [
        `${figure(ns / 1e6)} ms`,
        page.texts[thread],
        el("span", "trace", styled(message)),
    ]);
    const rest = `And ${counted(detail.traces_left_out, "more line")}: judder log --frame ${detail.number}`;
    const traces = panel("Trace lines", table([">At", "Thread", "Line"], rows), detail.traces_left_out && note(rest));
    traces.classList.add("wide");
    return traces;
}
