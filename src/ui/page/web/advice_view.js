// What the reader is told beside the causes: the marks, the findings, and the best fixes, each with its advice.

import { addressed, addressOf } from "./address.js";
import { button, card, el, note, rovingTabIndex, styled } from "./dom.js";
import { colourOf } from "./stream.js";
import { counted, durationOfNs, moment } from "./words.js";

/** @param {number} cause its number */
export function badge(cause) {
    return el("span", `badge cause-${colourOf(cause)}`, `${cause}`);
}

/**
 * Sets what a developer can do apart from what a player can.
 * @param {string} line
 */
export function adviceView(line) {
    const parts = line.split(/ (?=(?:Developer|Player): )/).map((part) => {
        const [, who, words] = /^((?:Developer|Player):)?(.*)$/s.exec(part) ?? [];
        return el("span", "", who && el("b", "", who), words);
    });
    return el("span", "advice", parts);
}

/**
 * @param {Gain} gain
 * @param {string} noun
 */
export function gainWords({ frames_on_time, saved_ns }, noun) {
    const frames = frames_on_time > 0 ? counted(frames_on_time, noun) : `no ${noun}`;
    return `${frames} on time, ${saved_ns > 0 ? durationOfNs(saved_ns) : "no time"} saved`;
}

/** @param {RunData} run */
export function marksCard(run) {
    /** @param {MarkedFrame} marked */
    const frameLink = ({ stream, frame, ns }) => {
        const place = run.streams.findIndex(({ index }) => index === stream);
        const href = addressOf({ run: addressed("run"), stream: place, frame });
        return place >= 0 && el("a", { class: "chip", href }, el("b", "", durationOfNs(ns)), ` #${frame}`);
    };
    const items = run.marks.map((mark) => {
        const frames = mark.hitches.length || !mark.longest ? mark.hitches : [mark.longest];
        const rest = mark.hitch_count - mark.hitches.length;
        const when = el("span", "faint", ` at ${moment((mark.time_ns - run.start_ns) / 1e6)}`);
        return el(
            "li",
            "",
            el("h3", "", `Mark ${mark.number}`, mark.note && `: ${mark.note}`, when),
            el("p", "sentence", styled(mark.text)),
            el(
                "div",
                "chips",
                frames.map(frameLink),
                rest > 0 && el("span", "faint", `and ${counted(rest, "shorter hitch")}`),
            ),
        );
    });
    const cut =
        run.mark_count > items.length &&
        note(`These are the last ${items.length} of ${counted(run.mark_count, "mark")}.`);
    return items.length > 0 && card("marks", "Marks", "What happened just before", el("ul", "items", items), cut);
}

/**
 * @param {RunData} run
 * @param {import("./stream.js").Stream} stream
 */
export function findingsCard(run, { data, numbers }) {
    const findings = run.findings.filter(({ stream }) => stream === data.index);
    const items = findings.map(({ text, advice, cause }, at) =>
        el(
            "li",
            "",
            el("p", "why", cause !== undefined && badge(numbers[cause + 1]), el("span", "", styled(text))),
            advice !== findings[at - 1]?.advice && adviceView(advice),
        ),
    );
    return items.length > 0 && card("findings", "Findings", [], el("ul", "items", items));
}

/**
 * @param {import("./stream.js").Stream} stream
 * @param {(cause: number) => void} onPick
 */
export function fixesCard({ data, numbers, frames }, onPick) {
    const rows = data.fixes.map((fix, place) => {
        const [{ name, advice }, number] = [data.causes[fix.cause], numbers[fix.cause + 1]];
        const gain = gainWords(fix, place ? `more ${frames.noun}` : frames.noun);
        return button(
            `row fix cause-${colourOf(number)}`,
            () => onPick(number),
            badge(number),
            el("span", "sentence", el("span", "strong", styled(name)), `: ${gain}`, advice && adviceView(advice)),
        );
    });
    const [title, basis] = [rows.length > 1 ? "Best fixes" : "Best fix", `By a replay of the late ${frames.noun}s`];
    const outcome = data.after_fixes && el("p", "outcome", styled(data.after_fixes));
    return rows.length > 0 && card("fixes", title, basis, rovingTabIndex(el("div", "rows", rows), true), outcome);
}
