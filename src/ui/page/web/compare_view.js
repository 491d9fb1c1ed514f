// Two runs together: the verdict, each figure with its interval, the causes that changed, and both graphs.

import { addressed, addressOf, remember, rememberZoom } from "./address.js";
import { badge } from "./advice_view.js";
import { foldedList, pressOnly } from "./causes_view.js";
import { page } from "./data.js";
import { button, card, el, fill, firstLine, meter, note, plain, styled, table } from "./dom.js";
import { foldedText } from "./figures_view.js";
import { frameWords, legendKey } from "./frame_view.js";
import { Graph, scrollBar } from "./graph.js";
import { caveats, graphTools, viewportOf } from "./report_view.js";
import { Scale } from "./scale.js";
import { colourOf, openStream } from "./stream.js";
import { followKey } from "./viewport.js";
import { capitalised, count, counted, durationOfNs, figure } from "./words.js";

export const SIDES = /** @type {const} */ (["old", "new"]);

const METRIC_WORDS = [
    ["late_pct", "Late frames", "%"],
    ["freezes_per_hour", "Freezes an hour", ""],
    ["p50_ms", "Median frame", " ms"],
    ["p95_ms", "95th percentile", " ms"],
    ["p99_ms", "99th percentile", " ms"],
    ["p99.9_ms", "99.9th percentile", " ms"],
];

const GPU_METRIC_WORDS = [
    ["p50_ms", "GPU, median"],
    ["p99_ms", "GPU, 99th percentile"],
];

/**
 * Both estimates on one axis from 0, each a point on its 95% interval.
 * @param {MetricData} metric
 */
function intervals(metric) {
    const most = Math.max(...SIDES.map((side) => metric[side].high ?? metric[side].value * 1.25)) || 1;
    return SIDES.map((side) => {
        const { value, low, high } = metric[side];
        const [range, point] = [el("span", "range"), el("span", "point")];
        range.style.left = `${(100 * low) / most}%`;
        range.style.right = `${100 - (100 * (high ?? most)) / most}%`;
        point.style.left = `${(100 * value) / most}%`;
        const title = `${side}: ${figure(low)} ${high === null ? "or more" : `to ${figure(high)}`}`;
        return el("span", { class: `interval ${side}`, title, role: "img", "aria-label": title }, range, point);
    });
}

/** @param {MetricData} metric */
function changeWords({ change, same, ratio }) {
    if (change === "unclear") return el("span", "faint", same ? "same" : "could be chance");
    const times = ratio?.value ? `, ${figure(ratio.value)} times the old` : "";
    return [el("b", change === "worse" ? "bad" : "good", change === "worse" ? "▲ worse" : "▼ better"), times];
}

/** @param {PairData} pair */
function nounOf({ places }) {
    return places.some((place, side) => page.runs[side].streams[place]?.cycles) ? "cycle" : "frame";
}

/**
 * The time that hitches lost on each side.
 * @param {PairData} pair
 */
function lostTiles(pair) {
    const tiles = SIDES.flatMap((side) => {
        const { lost_ns, duration_ns } = pair[side] ?? {};
        if (lost_ns === undefined || !duration_ns) return [];
        const lost = el(
            "dd",
            "",
            lost_ns ? durationOfNs(lost_ns) : "nothing",
            el("small", "", ` in ${durationOfNs(duration_ns)}`),
        );
        return [el("div", "", el("dt", "", side === "old" ? "Lost before" : "Lost now"), lost)];
    });
    return tiles.length > 0 && el("dl", "tiles", tiles);
}

/** @param {PairData} pair */
function metricsCard(pair) {
    const noun = nounOf(pair);
    const own = METRIC_WORDS.filter(([key]) => noun === "frame" || key !== "freezes_per_hour");
    const metrics = [
        ...own.map(([key, words, unit]) => ({ metric: pair.metrics[key], words: words.replace("frame", noun), unit })),
        ...(pair.gpu ? GPU_METRIC_WORDS : []).map(([key, words]) => ({ metric: pair.gpu?.[key], words, unit: " ms" })),
    ];
    const rows = metrics.map(({ metric, words, unit }) => {
        if (!metric) return [words, "–", "–", "", el("span", "faint", `too few ${noun}s`)];
        const [before, after] = SIDES.map((side) => figure(metric[side].value) + unit);
        return [words, before, el("b", "", after), intervals(metric), changeWords(metric)];
    });
    const headings = ["", ">Old", ">New", "With 95% confidence", "Change"];
    const keys = SIDES.map((side) => legendKey(side, side));
    return card("", "Figures", keys, el("div", "metrics", table(headings, rows)));
}

/**
 * @param {PairData} pair
 * @param {(cause: number) => void} onPick
 */
function changesCard(pair, onPick) {
    const { causes } = pair;
    const most = Math.max(...causes.flatMap((change) => [change.old.lost_ns, change.new.lost_ns]));
    /** @param {number} place */
    const rowAt = (place) => {
        const change = causes[place];
        const [before, after] = SIDES.map((side) => (change[side].frames ? durationOfNs(change[side].lost_ns) : "0"));
        return button(
            { class: `row change cause-${colourOf(place + 1)}`, value: `${place + 1}`, "aria-pressed": "false" },
            () => onPick(place + 1),
            badge(place + 1),
            el("span", `status ${change.status}`, change.status === "kept" ? "as before" : change.status),
            el("span", "sentence", styled(change.cause)),
            el("span", "number faint", `${count(change.old.frames)} → ${counted(change.new.frames, nounOf(pair))}`),
            el("span", "", meter(change.old.lost_ns / most, "typical"), meter(change.new.lost_ns / most)),
            el("span", "number", `${before} → `, el("b", "", after)),
        );
    };
    const list = foldedList(causes.length, rowAt, (first) => `Show ${count(causes.length - first)} more causes`);
    return card("", "Causes", "Time lost, old and new", list);
}

/**
 * Both graphs share their axes. The frame that is picked in one leads on to that run's own report.
 * @param {PairData} pair
 * @param {string} suffix of the pair's names in the address
 */
function graphsCard(pair, suffix) {
    const sides = [0, 1].filter((run) => pair.places[run] >= 0);
    const streams = sides.map((run) => openStream(page.runs[run], pair.places[run]));
    const hasChanges = pair.causes.length > 0;
    const scale = new Scale(streams.map((stream) => stream.data));
    const viewport = viewportOf(streams);
    const halves = streams.map((stream, at) => {
        const run = sides[at];
        const name = SIDES[run] + suffix;
        const link = el("a", "");
        /** @param {number} index */
        const showPick = (index) => {
            const frame = index < 0 ? 0 : stream.frames.number(index);
            link.href = addressOf({ run: SIDES[run], stream: pair.places[run], frame });
            fill(
                link,
                frame ? `${Object.values(frameWords(stream.frames, index)).join(" ")}. Open it` : "Open its report",
            );
            graph.select(graph.cause, index);
            return frame;
        };
        const graph = new Graph(stream, {
            label: `Frame times of the ${SIDES[run]} run`,
            scale,
            viewport,
            onPick: (index) => remember({ [name]: showPick(index) }),
            hasBadges: hasChanges,
        });
        showPick(stream.frames.indexOfNumber(Number(addressed(name))));
        const verdict = el("span", "sentence", styled(firstLine(stream.data.verdict)));
        const heading = el("h3", "half", el("span", "status", SIDES[run]), verdict, link);
        const leftOut = stream.data.frames_left_out;
        const rest = leftOut > 0 && note(`The graph leaves out the last ${counted(leftOut, "frame")}.`);
        return { graph, element: el("div", "", heading, graph.element, rest) };
    });
    rememberZoom(viewport, `zoom${suffix}`);
    const aside = graphTools(streams, halves[halves.length - 1].graph);
    const element = card(
        "",
        `${capitalised(nounOf(pair))} times`,
        aside,
        el(
            "div",
            "both",
            halves.map((half) => half.element),
        ),
        scrollBar(viewport),
    );
    return { element, graphs: halves.map((half) => half.graph) };
}

/**
 * @param {PairData} pair
 * @param {number} place among the pairs
 * @param {PairData[]} pairs
 */
function pairView(pair, place, pairs) {
    const suffix = place ? `${place}` : "";
    const both = pair.places.some((each) => each >= 0) ? graphsCard(pair, suffix) : null;
    const graphs = both?.graphs ?? [];
    let picked = 0;
    /** @param {number} cause */
    const showCause = (cause) => {
        pressOnly(changes, (picked = cause - 1 in pair.causes ? cause : 0));
        for (const graph of graphs) graph.select(picked, graph.picked);
        return picked;
    };
    /** @param {number} cause */
    const pickCause = (cause) => remember({ [`cause${suffix}`]: showCause(cause) });
    const changes = changesCard(pair, (cause) => pickCause(cause === picked ? 0 : cause));
    showCause(Number(addressed(`cause${suffix}`)));

    // The keys work on the graph that was used last, unless only the other has any hitch to go to.
    let used = graphs.at(-1);
    for (const graph of graphs) graph.surface.canvas.addEventListener("focus", () => (used = graph));
    /** @param {KeyboardEvent} event */
    const shortcut = (event) => {
        const graph = [used, ...graphs].find((each) => each?.stream.hitchesOf(picked).length) ?? used;
        if (event.key === "Escape") pickCause(0);
        else if (Number(event.key) - 1 in pair.causes) pickCause(Number(event.key));
        else if (graph) followKey(event, graph);
    };
    const outcome = pair.worse
        ? el("span", "bad", " is worse")
        : pair.answer === "better" && el("span", "good", " is better");
    const element = el(
        "div",
        "pair",
        pairs.length > 1 && el("h2", "", (pair.old ?? pair.new)?.name, outcome),
        !pair.in_verdict && note("The verdict is the picture's alone, and leaves this stream out."),
        place > 0 && lostTiles(pair),
        caveats(pair.caveats),
        !pair.not_compared && metricsCard(pair),
        pair.causes.length > 0 && changes,
        both?.element,
    );
    return { element, shortcut };
}

/**
 * @param {ComparisonData["verdict"]} verdict
 * @param {Answer} answer
 * @param {ComparisonData["tone"]} tone
 */
function headlineOfAnswer(verdict, answer, tone) {
    if (verdict === "none") return "No verdict";
    if (verdict === "worse") return "The new run is worse";
    if (answer === "mixed") return "The new run is better in part";
    if (tone === "warning") return "The new run needs a look";
    return answer === "better" ? "The new run is better" : "No measurable change";
}

/**
 * @param {ComparisonData} comparison
 * @returns {import("./main.js").View}
 */
export function compareView({ verdict, answer, tone, conclusion, streams, streams_left_out, text }) {
    const [before, after] = page.runs.map((run) => el("b", "", run.name));
    const headline = el("h1", "", el("span", `tone-${tone}`, headlineOfAnswer(verdict, answer, tone)));
    const lead = el("div", "", el("p", "", after, " against ", before), headline);
    const pairs = streams.map(pairView);
    let used = pairs.at(0);
    for (const pair of pairs) pair.element.addEventListener("focusin", () => (used = pair));
    const children = [
        el("div", "verdict", lead, streams.length > 0 && lostTiles(streams[0])),
        conclusion && el("div", "remarks", el("p", "sentence", styled(conclusion))),
        caveats(...page.runs.map((run) => plain(run.caveats).replace(/^(?=.)/gm, () => `${run.name}: `))),
        ...pairs.map((pair) => pair.element),
        streams_left_out > 0 && note(`And ${counted(streams_left_out, "more stream")}: judder compare --json`),
        el("section", "card", foldedText("The comparison as text", text)),
    ];
    return { children, shortcut: (event) => used?.shortcut(event) };
}
