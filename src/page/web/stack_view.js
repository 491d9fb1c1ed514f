// Stacks, innermost function first.

import { unwind } from "./data.js";
import { el, note, plain } from "./dom.js";

/**
 * @param {import("./dom.js").Child | import("./dom.js").Child[]} title
 * @param {number[]} stacks that lead on from one another, such as the kernel's and then the program's
 */
export function stackList(title, ...stacks) {
    const unwound = stacks.map(unwind);
    const items = unwound
        .flatMap(({ places }) => places)
        .map((place) => {
            const where = place.line ? `${place.file}:${place.line}` : place.unnamed ? "" : place.module;
            const remark = place.inlined ? `inlined, ${where}` : where;
            return el("li", place.system ? "system" : "", el("span", "code", place.name), el("span", "where", remark));
        });
    return el(
        "div",
        "stack",
        el("h4", "", title),
        items.length ? el("ol", "", items) : note("No stack was taken."),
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
