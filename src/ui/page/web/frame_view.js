// The frame that was picked: why it was late, its lanes, its stacks and its tables.

import { adviceView, badge } from "./advice_view.js";
import { blockWords } from "./blocks.js";
import { announcer, button, el, fill, note, panel, plain, styled } from "./dom.js";
import { counterTable, opTable, pathTable, traceTable, zoneTable } from "./frame_tables.js";
import { Lanes } from "./lanes.js";
import { causeStacks, stackList } from "./stack_view.js";
import { stagesView, videoNote } from "./stages_view.js";
import { colourOf } from "./stream.js";
import { zoomButtons } from "./viewport.js";
import { capitalised, counted, duration, durationOfNs, moment } from "./words.js";

/** @typedef {import("./stream.js").Stream} Stream */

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
    const hasDue = frames.expected[index] > 0 && (frames.isHitch(index) || frames.noun === "cycle");
    const due = duration(frames.expected[index]);
    const had = !hasDue ? "" : frames.noun === "cycle" ? ` with ${due} allowed` : ` instead of ${due}`;
    const took = `took ${duration(frames.interval(index))}${had}`;
    return {
        title: `${capitalised(frames.noun)} ${frames.number(index)}`,
        rest: `${took}: ${frames.classWords(index)}`,
    };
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
 * @param {string} noun
 */
function lanesView(details, dueMs, number, stacks, noun) {
    const { cause } = details[0];
    const showCause = () => fill(stacks, cause ? causeStacks(cause) : note("Pick a block in a lane to see its stack."));
    const frames = details.map((detail, side) => ({
        detail,
        title: side ? `Typical: ${noun} ${detail.number}` : `${capitalised(noun)} ${detail.number}`,
        tint: side ? "faint" : `cause-${colourOf(number)}`,
    }));
    const lanes = new Lanes(frames, { ms: dueMs, words: noun === "cycle" ? "deadline" : "due" }, (picked) => {
        if (!picked) return showCause();
        const { row, block } = picked;
        const side = row.detail === details[0] ? "" : ` of the typical ${noun}`;
        const words = ` for ${duration(block.end - block.start)}${side}: ${blockWords(block)}`;
        const goBack = () => {
            lanes.unpick();
            lanes.surface.canvas.focus();
        };
        const title = [el("b", "", styled(plain(row.lane.name))), words];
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
        lanes.rows.some((row) => row.blocks.some((block) => block.appearance === "gpu-work")) &&
            legendKey("gpu-work", "on the GPU"),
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
    const { noun } = stream.frames;
    if (detail)
        return note(`The recording holds no detail of this ${noun}. judder run --keep all keeps every ${noun}'s.`);
    if (stream.frames.isHitch(index))
        return note("Only the worst hitches of each cause are here in detail. For this one, see ", command, ".");
    return note(`This page has the hitches in detail, and one typical ${noun}. For this one, see `, command, ".");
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
        stagesView(stream, index, detail),
        hasLanes && pathTable(details, frames.noun),
        (hasLanes || cause?.stack > 0) &&
            panel(detail ? "Stack" : `The stack that this cause's ${frames.noun}s share`, stacks),
        hasLanes && zoneTable(details, frames.noun),
        detail && counterTable(details, frames.noun),
        detail && opTable(detail),
        detail && traceTable(detail),
    ].filter(Boolean);
    return el(
        "div",
        `frame cause-${colourOf(number)}`,
        el("h3", "title", el("b", "", title), ` ${rest}`, el("span", "faint", ` · at ${moment(frames.start(index))}`)),
        cause && el("p", "why", number > 0 && badge(number), el("span", "sentence", styled(cause.sentence))),
        cause?.advice && adviceView(cause.advice),
        videoNote(stream, index),
        hasLanes
            ? lanesView(details, frames.expected[index], number, stacks, frames.noun)
            : whyNoLanes(stream, index, detail),
        tables.length > 0 && el("div", "panels", tables),
    );
}
