// Stacks, innermost function first.

import { unwind } from "./data.js";
import { button, el, note, plain } from "./dom.js";

/** A run of the kernel's or the C library's frames is folded if it is longer than this. */
const MOST_SYSTEM_FRAMES = 3;

/** @param {Place} place */
function stackItem(place) {
    const where = place.line ? `${place.file}:${place.line}` : place.unnamed ? "" : place.module;
    const origin = place.inlined ? `inlined, ${where}` : where;
    return el("li", place.system ? "system" : "", el("span", "code", place.name), el("span", "where", origin));
}

/**
 * Keeps the run's two ends, and unfolds the rest on demand.
 * @param {HTMLElement[]} run
 */
function foldRun(run) {
    if (run.length <= MOST_SYSTEM_FRAMES) return run;
    const inner = run.slice(1, -1);
    const unfold = () => {
        folded.closest("ol")?.focus();
        folded.replaceWith(...inner);
    };
    const folded = el("li", "", button("link", unfold, `${inner.length} more of the system's`));
    return [run[0], folded, run[run.length - 1]];
}

/**
 * @param {import("./dom.js").Child | import("./dom.js").Child[]} title
 * @param {number[]} stacks that lead on from one another, such as the kernel's and then the program's
 */
export function stackList(title, ...stacks) {
    const unwound = stacks.map(unwind);
    /** @type {HTMLElement[][]} */
    const runs = [];
    unwound
        .flatMap(({ places }) => places)
        .forEach((place, at, places) => {
            if (!place.system || !places[at - 1]?.system) runs.push([]);
            runs[runs.length - 1].push(stackItem(place));
        });
    return el(
        "div",
        "stack",
        el("h4", "", title),
        runs.length ? el("ol", { tabindex: "0" }, runs.flatMap(foldRun)) : note("No stack was taken."),
        unwound.at(-1)?.incomplete && note("Its callers could not be unwound."),
    );
}

/**
 * The cause's own stack, that of the process at the other end, and those of the threads that waited for it.
 * @param {CauseData} cause
 */
export function causeStacks(cause) {
    /** @param {Styled} name */
    const thread = (name) => el("b", "", plain(name));
    const waiters = cause.via.filter((step) => step.stack).reverse();
    return [
        stackList([thread(cause.thread), " was in"], cause.kernel_stack, cause.stack),
        cause.peer && cause.peer_stack
            ? stackList(["The process ", el("b", "", cause.peer), " was in"], cause.peer_stack)
            : null,
        ...waiters.map((step) => stackList([thread(step.thread), " waited in"], step.stack)),
    ];
}
