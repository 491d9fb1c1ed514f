// The causes ranked by time lost, and the worst frames of the one that is picked.

import { badge, gainWords } from "./advice_view.js";
import { button, card, el, fill, meter, note, rovingTabIndex, styled } from "./dom.js";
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
    for (const rest of group.querySelectorAll("button.rest"))
        if (value && !group.querySelector(`button[value="${value}"]`)) rest.dispatchEvent(new Event("click"));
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

/** @typedef {{cause: import("./stream.js").Cause, number: number, sum: HitchSum}} CauseRow */

/** @param {CauseRow[]} rows */
function lostWords(rows) {
    return rows.length ? durationOfNs(rows.reduce((ns, { sum }) => ns + sum.lost_ns, 0)) : "nothing";
}

/**
 * Loading is listed apart from play, and below it. A cause may have a row in each.
 * @param {import("./stream.js").Stream} stream
 * @param {(cause: number) => void} onPick
 */
export function causesCard({ causes, numbers, isLog, data, frames: { noun, isSound } }, onPick) {
    /** @param {(cause: import("./stream.js").Cause) => HitchSum | null | undefined} sumOf */
    const rowsOf = (sumOf) =>
        causes
            .flatMap((cause, place) => {
                const sum = sumOf(cause);
                return sum ? [{ cause, number: numbers[place + 1], sum }] : [];
            })
            .sort((a, b) => b.sum.lost_ns - a.sum.lost_ns);
    const play = rowsOf((cause) => (isLog ? { ...cause, when: "" } : cause.play));
    const loading = rowsOf((cause) => cause.loading);
    const mostNs = Math.max(...[...play, ...loading].map(({ sum }) => sum.lost_ns));
    /** @param {CauseRow} row */
    const rowView = ({ cause, number, sum }) => {
        const gain = sum === (cause.play ?? cause.loading) && cause.if_fixed;
        const more = [sum.when && `At ${sum.when}`, gain && `If fixed: ${gainWords(gain, noun)}`].filter(Boolean);
        return button(
            { class: `row cause-${colourOf(number)}`, value: `${number}`, "aria-pressed": "false" },
            () => onPick(number),
            badge(number),
            el("span", "sentence", styled(cause.sentence), more.length > 0 && el("span", "outlook", more.join(" · "))),
            el("span", "number faint", counted(sum.frames, noun)),
            meter(sum.lost_ns / mostNs),
            el("b", "number", durationOfNs(sum.lost_ns)),
        );
    };
    /** @param {CauseRow[]} rows */
    const list = (rows) =>
        foldedList(
            rows.length,
            (place) => rowView(rows[place]),
            (first) => `Show ${count(rows.length - first)} more causes, which lost ${lostWords(rows.slice(first))}`,
        );
    const title = isSound ? "Why the sound dropped out" : `Why ${noun}s were late`;
    return card(
        "causes",
        isLog ? `Hitches${data.frames_left_out ? " in the graph" : ""}` : title,
        "Time lost",
        play.length > 0 && list(play),
        loading.length > 0 && [
            el("h3", "loading", `Loading lost ${lostWords(loading)}, and play ${lostWords(play)}`),
            list(loading),
        ],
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
    const chips = el(
        "div",
        { class: "chips", role: "group", "aria-label": `The worst ${frames.noun}s` },
        worst.map(chip),
    );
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
