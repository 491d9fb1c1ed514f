// Stacks, innermost function first.

import { unwind } from "./data.js";
import { breakable, button, el, note, plain } from "./dom.js";

/** How many frames are kept at the start and at the end of a run that is not the program's own. */
const KEPT_FRAMES = { system: [1, 1], library: [4, 2] };

/** @param {Place} place */
function stackItem(place) {
    const where = place.line ? `${place.file}:${place.line}` : place.unnamed ? "" : place.module;
    const origin = place.inlined ? `inlined, ${where}` : where;
    return el(
        "li",
        place.system ? "system" : "",
        el("span", "code", breakable(place.name)),
        el("span", "where", breakable(origin)),
    );
}

/** @param {Place} place */
function ownerOf({ system, module }) {
    return system ? "system" : /\.(so(\.\d+)*|dll)$/i.test(module) ? "library" : "program";
}

/**
 * Keeps the ends of a run of the system's or of libraries' frames, so that the program's stay in sight. The rest
 * unfolds on demand.
 * @param {Place[]} run
 * @param {number} at among the stack's runs
 * @param {Place[][]} runs
 */
function foldRun(run, at, runs) {
    const owner = ownerOf(run[0]);
    const items = run.map(stackItem);
    const hidesProgram = runs.slice(at).some((later) => ownerOf(later[0]) === "program");
    if (owner === "program" || (owner === "library" && !hidesProgram)) return items;
    const [head, tail] = KEPT_FRAMES[owner];
    const inner = items.slice(head, -tail);
    if (inner.length < 2) return items;
    const unfold = () => {
        folded.closest("ol")?.focus();
        folded.replaceWith(...inner);
    };
    const modules = new Set(run.slice(head, -tail).map((place) => place.module));
    const whose = owner === "system" ? "of the system's" : `in ${modules.size > 1 ? "libraries" : [...modules][0]}`;
    const folded = el("li", "", button("link", unfold, `${inner.length} more ${whose}`));
    return [...items.slice(0, head), folded, ...items.slice(-tail)];
}

/**
 * @param {import("./dom.js").Child | import("./dom.js").Child[]} title
 * @param {number[]} stacks that lead on from one another, such as the kernel's and then the program's
 */
export function stackList(title, ...stacks) {
    const unwound = stacks.map(unwind);
    /** @type {Place[][]} */
    const runs = [];
    unwound
        .flatMap(({ places }) => places)
        .forEach((place, at, places) => {
            if (!at || ownerOf(place) !== ownerOf(places[at - 1])) runs.push([]);
            runs[runs.length - 1].push(place);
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
    const thread = (name) => el("b", "", breakable(plain(name)));
    const waiters = cause.via.filter((step) => step.stack).reverse();
    return [
        stackList([thread(cause.thread), " was in"], cause.kernel_stack, cause.stack),
        cause.peer && cause.peer_stack
            ? stackList(["The process ", el("b", "", cause.peer), " was in"], cause.peer_stack)
            : null,
        ...waiters.map((step) => stackList([thread(step.thread), " waited in"], step.stack)),
    ];
}
