// The frame that was picked: why it was late, its lanes, its stacks and its tables.

import { blockWords } from "./blocks.js";
import { announcer, button, el, fill, note, panel, plain, styled } from "./dom.js";
import { counterTable, opTable, pathTable, traceTable, zoneTable } from "./frame_tables.js";
import { CLASS_WORDS } from "./frames.js";
import { Lanes } from "./lanes.js";
import { causeStacks, stackList } from "./stack_view.js";
import { colourOf } from "./stream.js";
import { zoomButtons } from "./viewport.js";
import { counted, duration, durationOfNs, moment } from "./words.js";

/** @typedef {import("./stream.js").Stream} Stream */

/** @param {number} number */
export function badge(number) {
    return el("span", `badge cause-${colourOf(number)}`, `${number}`);
}

/**
 * @param {string} appearance
 * @param {string} words
 */
export function legendKey(appearance, words) {
    return el("span", "key", el("i", appearance), words);
}

/**
 * @param {import("./frames.js").Frames} frames
 * @param {number} index
 */
export function frameWords(frames, index) {
    const had =
        frames.isHitch(index) && frames.expected[index] ? ` instead of ${duration(frames.expected[index])}` : "";
    const took = `took ${duration(frames.interval(index))}${had}`;
    return { title: `Frame ${frames.number(index)}`, rest: `${took}: ${CLASS_WORDS[frames.classes[index]]}` };
}

/** @param {DetailData} detail */
function omissions({ threads_left_out, zones_left_out, merged_under_ns }) {
    const words = [
        threads_left_out && `Left out: ${counted(threads_left_out, "thread")} that did least.`,
        zones_left_out && `Left out: ${counted(zones_left_out, "zone")}, the shortest and the deepest.`,
        merged_under_ns &&
            `Stretches under ${durationOfNs(merged_under_ns)} are joined, and drawn as the longest of them.`,
    ].filter(Boolean);
    return words.length > 0 && note(words.join(" "));
}

/**
 * @param {DetailData[]} details
 * @param {number} dueMs
 * @param {number} number
 * @param {HTMLElement} stacks where to show the stack of what is picked
 */
function lanesView(details, dueMs, number, stacks) {
    const { cause } = details[0];
    const showCause = () => fill(stacks, cause ? causeStacks(cause) : note("Pick a block in a lane to see its stack."));
    const frames = details.map((detail, side) => ({
        detail,
        title: side ? `Typical: frame ${detail.number}` : `Frame ${detail.number}`,
        tint: side ? "faint" : `cause-${colourOf(number)}`,
    }));
    const lanes = new Lanes(frames, dueMs, (picked) => {
        if (!picked) return showCause();
        const { row, block } = picked;
        const side = row.detail === details[0] ? "" : " of the typical frame";
        const words = ` for ${duration(block.end - block.start)}${side}: ${blockWords(block)}`;
        const goBack = () => {
            lanes.unpick();
            lanes.surface.canvas.focus();
        };
        const title = [el("b", "", plain(row.lane.name)), words];
        fill(stacks, stackList(title, block.stack), cause && button("link", goBack, "Back to the cause"));
        fill(announcer, plain(row.lane.name), words);
    });
    showCause();
    let showsAll = false;
    const toggleThreads = () => {
        lanes.layOut((showsAll = !showsAll));
        fill(toggle, showsAll ? "Hide idle threads" : "Show all threads");
    };
    const toggle = button("link", toggleThreads, "Show all threads");
    const keys = [
        legendKey("path", "critical path"),
        legendKey("pacing", "pacing"),
        legendKey("running", "running"),
        legendKey("ready", "no CPU"),
        legendKey("blocked", "waiting"),
        details.some((detail) => detail.lanes.some((lane) => lane.zones.length)) && legendKey("zone", "zone"),
    ];
    const controls = el("div", "aside", lanes.hasHiddenRows && toggle, zoomButtons(lanes));
    return [lanes.surface.canvas, el("div", "legend", keys, controls), omissions(details[0])];
}

/**
 * @param {Stream} stream
 * @param {number} index
 * @param {DetailData | undefined} detail
 */
function whyNoLanes(stream, index, detail) {
    const command = el("span", "code", `judder report --frame ${stream.frames.number(index)} --html OUT`);
    if (stream.isLog) return null;
    if (detail) return note("The recording holds no detail of this frame. judder run --keep all keeps every frame's.");
    if (stream.frames.isHitch(index))
        return note("Only the worst hitches of each cause are here in detail. For this one, see ", command, ".");
    return note("This page has the hitches in detail, and one typical frame. For this one, see ", command, ".");
}

/**
 * @param {Stream} stream
 * @param {number} index
 */
export function frameView(stream, index) {
    const { frames } = stream;
    const { typical } = stream.data;
    const detail = stream.details.get(frames.number(index));
    const details = [detail, typical !== detail && typical].filter((each) => !!each);
    const number = stream.causeOf(index);
    const cause = detail?.cause ?? stream.data.causes[frames.causes[index] - 1];
    const { title, rest } = frameWords(frames, index);
    const stacks = el("div", "stacks", cause && causeStacks(cause));
    const hasLanes = !!detail?.lanes.length;
    const tables = [
        hasLanes && pathTable(details),
        (hasLanes || cause?.stack > 0) && panel(detail ? "Stack" : "The stack that this cause's frames share", stacks),
        hasLanes && zoneTable(details),
        detail && counterTable(details),
        detail && opTable(detail),
        detail && traceTable(detail),
    ].filter(Boolean);
    return el(
        "div",
        `frame cause-${colourOf(number)}`,
        el("h3", "title", el("b", "", title), ` ${rest}`, el("span", "faint", ` · at ${moment(frames.edges[index])}`)),
        cause && el("p", "why", number > 0 && badge(number), el("span", "sentence", styled(cause.sentence))),
        cause?.advice && note(cause.advice),
        hasLanes ? lanesView(details, frames.expected[index], number, stacks) : whyNoLanes(stream, index, detail),
        tables.length > 0 && el("div", "panels", tables),
    );
}
