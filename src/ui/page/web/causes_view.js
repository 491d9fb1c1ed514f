// The causes ranked by time lost, and the worst frames of the one that is picked.

import { button, card, el, fill, meter, note, rovingTabIndex, styled } from "./dom.js";
import { badge } from "./frame_view.js";
import { colourOf, COLOURED_CAUSES } from "./stream.js";
import { count, counted, duration, durationOfNs } from "./words.js";

const CHIPS_AT_FIRST = 7;
const CHIPS_A_TIME = 50;

/**
 * A list whose row is still folded away is unfolded.
 * @param {Element} group
 * @param {number} value
 */
export function pressOnly(group, value) {
    if (value && !group.querySelector(`button[value="${value}"]`))
        group.querySelector("button.rest")?.dispatchEvent(new Event("click"));
    for (const each of group.querySelectorAll("button[value]"))
        each.setAttribute("aria-pressed", `${each.getAttribute("value") === `${value}`}`);
}

/**
 * A list that shows its first rows, and the others on demand.
 * @param {number} length
 * @param {(place: number) => HTMLElement} rowAt
 * @param {(first: number) => string} restWords
 */
export function foldedList(length, rowAt, restWords) {
    const shown = length > COLOURED_CAUSES + 1 ? COLOURED_CAUSES : length;
    const list = el(
        "div",
        "rows",
        Array.from({ length: shown }, (_, place) => rowAt(place)),
    );
    const unfold = () => {
        const rest = Array.from({ length: length - shown }, (_, place) => rowAt(shown + place));
        const hadFocus = document.activeElement === list.lastElementChild;
        list.lastElementChild?.replaceWith(...rest);
        for (const row of rest) row.tabIndex = -1;
        if (hadFocus) rest[0].focus();
    };
    if (shown < length) list.append(button("link rest", unfold, restWords(shown)));
    return rovingTabIndex(list, true);
}

/**
 * @param {import("./stream.js").Stream} stream
 * @param {(cause: number) => void} onPick
 */
export function causesCard({ causes, numbers, isLog, data }, onPick) {
    /** @param {number} place */
    const rowAt = (place) => {
        const { sentence, lost_ns, frames } = causes[place];
        const number = numbers[place + 1];
        return button(
            { class: `row cause-${colourOf(number)}`, value: `${number}`, "aria-pressed": "false" },
            () => onPick(number),
            badge(number),
            el("span", "sentence", styled(sentence)),
            el("span", "number faint", counted(frames, "frame")),
            meter(lost_ns / causes[0].lost_ns),
            el("b", "number", durationOfNs(lost_ns)),
        );
    };
    /** @param {number} first */
    const restWords = (first) => {
        const lostNs = causes.slice(first).reduce((sum, cause) => sum + cause.lost_ns, 0);
        return `Show ${count(causes.length - first)} more causes, which lost ${durationOfNs(lostNs)}`;
    };
    return card(
        "causes",
        isLog ? `Hitches${data.frames_left_out ? " in the graph" : ""}` : "Why frames were late",
        "Time lost",
        foldedList(causes.length, rowAt, restWords),
        isLog && note("A frame log says when frames were late, but not why. For the causes, record with judder run."),
    );
}

/**
 * @param {import("./stream.js").Stream} stream
 * @param {number} cause its number, or 0 for all
 * @param {(index: number) => void} onPick
 */
export function worstFrames(stream, cause, onPick) {
    const { frames } = stream;
    const total = stream.hitchesOf(cause).length;
    /** @param {number} index */
    const chip = (index) =>
        button(
            { class: `chip cause-${colourOf(stream.causeOf(index))}`, value: `${index}`, "aria-pressed": "false" },
            () => onPick(index),
            el("b", "", duration(frames.interval(index))),
            el("span", "faint", ` #${frames.number(index)}`),
        );
    const worst = stream.worstOf(cause, CHIPS_AT_FIRST);
    const chips = el("div", { class: "chips", role: "group", "aria-label": "The worst frames" }, worst.map(chip));
    let shown = worst.length;
    const showMore = () => {
        const added = stream
            .worstOf(cause, shown + CHIPS_A_TIME)
            .slice(shown)
            .map(chip);
        shown += added.length;
        more.before(...added);
        added[0].focus();
        if (shown < total) fill(more, `${count(total - shown)} more`);
        else more.remove();
    };
    const more = button("link", showMore, `${count(total - shown)} more`);
    if (shown < total) chips.append(more);
    return { element: rovingTabIndex(chips), worst: worst[0] ?? -1 };
}
