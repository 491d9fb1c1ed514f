// A thread's spans as the blocks that its lane shows: neighbours of one kind in one function are one block.

import { page, stackLabel } from "./data.js";
import { plain } from "./dom.js";

/**
 * @typedef {object} Block
 * @property {number} start in ms since the frame began
 * @property {number} end
 * @property {"running" | "ready" | "blocked" | "gpu-work"} appearance
 * @property {string} kind as the report names it
 * @property {string} activity what the thread did, in words
 * @property {string} place the function that it was in
 * @property {number} stack of its longest span
 * @property {number} longestNs
 */

/** @type {Record<string, string>} */
const KIND_WORDS = {
    cpu: "running",
    gpu: "on the GPU",
    faults: "taking page faults",
    preempted: "no CPU",
    io: "blocked on I/O",
    sleep: "asleep",
    oversleep: "oversleeping",
    timeout: "timing out",
    child: "waiting for a process",
    present: "in the driver",
    pause: "paused",
    stopped: "stopped",
    "wake latency": "waking",
};

/** @type {Map<string, Block["appearance"]>} */
const APPEARANCES = new Map([
    ["cpu", "running"],
    ["faults", "running"],
    ["preempted", "ready"],
    ["gpu", "gpu-work"],
]);

/** @param {string} kind */
export function kindWords(kind) {
    return Object.hasOwn(KIND_WORDS, kind) ? KIND_WORDS[kind] : kind;
}

/**
 * @param {DetailData} detail
 * @param {LaneData["spans"][number]} span
 */
function activityOf(detail, span) {
    const [kind, state, wait, subject] = span.slice(2, 6).map((text) => page.texts[text]);
    const waker = detail.lanes[span[7]];
    if (state) return state;
    if (waker) return `waiting ${wait ? `on ${wait} ` : ""}for ${plain(waker.name)}`;
    const [peer, peerState] = span.slice(8, 10).map((text) => page.texts[text]);
    if (peer) return `waiting for the process ${peer}${peerState ? `, which was ${peerState}` : ""}`;
    if (wait && ["unknown", "timeout", "present"].includes(kind)) return `waiting on ${wait}`;
    if (!subject || kind === "cpu" || kind === "faults") return kindWords(kind);
    if (kind === "preempted") return `no CPU, lost to ${subject}`;
    return `${{ io: "blocked on", pause: "paused by" }[kind] ?? "waiting for"} ${subject}`;
}

/**
 * @param {DetailData} detail
 * @param {LaneData} lane
 */
export function blocksOf(detail, lane) {
    /** @type {Block[]} */
    const blocks = [];
    for (const span of lane.spans) {
        const [startNs, ns, , , , , stack] = span;
        const [kind, state] = [page.texts[span[2]], page.texts[span[3]]];
        const appearance = APPEARANCES.get(kind) ?? "blocked";
        const [start, end] = [startNs / 1e6, (startNs + ns) / 1e6];
        const [activity, place] = [activityOf(detail, span), stackLabel(stack)];
        const last = blocks.at(-1);
        if (last?.end !== start || last.activity !== activity || last.place !== place)
            blocks.push({ start, end, appearance, kind: state || kind, activity, place, stack, longestNs: ns });
        else Object.assign(last, { end }, ns > last.longestNs && { stack, longestNs: ns });
    }
    return blocks;
}

/** @param {Block} block */
export function blockWords(block) {
    return block.place ? `${block.activity} · ${block.place}` : block.activity;
}
