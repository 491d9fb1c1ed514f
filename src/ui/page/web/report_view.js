// The report of one run: the verdict, the causes, the graph, and the frame that is picked.

import { addressed, addressOfView, remember, rememberZoom } from "./address.js";
import { badge, findingsCard, fixesCard, marksCard } from "./advice_view.js";
import { causesCard, pressOnly, worstFrames } from "./causes_view.js";
import { announcer, button, card, el, fill, note, plain, sliceStyled, styled } from "./dom.js";
import { figuresCard, foldedText, remarksView, stallsCard, tiles } from "./figures_view.js";
import { flameCard } from "./flame.js";
import { frameView, frameWords, legendKey } from "./frame_view.js";
import { Graph, scrollBar } from "./graph.js";
import { overlayKeys } from "./overlays.js";
import { Scale, timingOf } from "./scale.js";
import { openStream } from "./stream.js";
import { followKey, Viewport, zoomButtons } from "./viewport.js";
import { capitalised, count, counted, durationOfNs } from "./words.js";

/**
 * What stands beside the title of the graphs of these streams.
 * @param {import("./stream.js").Stream[]} streams
 * @param {Graph} graph
 */
export function graphTools(streams, graph) {
    const { data, frames } = streams[0];
    const due = !data.sampled && legendKey("due", data.cycles ? "deadline" : "when due");
    const hint = el("span", "hint", `Drag to zoom, click to pick a ${frames.noun}`);
    return [due, ...overlayKeys(streams), hint, zoomButtons(graph)];
}

/** @param {import("./stream.js").Stream[]} streams */
export function viewportOf(streams) {
    const starts = streams.map(({ frames }) => frames.edges[0]);
    const ends = streams.map(({ frames }) => frames.edges[frames.count]);
    const usualMs = timingOf(streams[0].data).usual || 1;
    const [least, most] = [Math.min(...starts), Math.max(...ends)];
    return new Viewport(least, most, Math.min(8 * usualMs, most - least) || 1);
}

/**
 * What the reader should know before trusting the figures.
 * @param {Styled[]} texts
 */
export function caveats(...texts) {
    const lines = texts.flatMap((text) => plain(text).split("\n")).filter((line) => line.trim());
    return (
        lines.length > 0 &&
        el(
            "ul",
            "caveats",
            lines.map((line) => el("li", "", line.trim())),
        )
    );
}

/**
 * Standing alone, it needs the noun that the terminal's line has earlier. Its only colour is for good news, since the
 * others mean causes here.
 * @param {Span[]} spans
 * @param {string} noun
 */
function headlineOf(spans, noun) {
    /** @param {string} words */
    const withNoun = (words) =>
        words
            .replace("none late", `no late ${noun}s`)
            .replace(/([\d,]+) late \(/, (_, number) => `${number} late ${noun}${number === "1" ? "" : "s"} (`);
    return styled(spans.map(([style, words]) => [style, withNoun(words)]));
}

/**
 * The terminal's verdict, broken after the colon that ends its account of the stream.
 * @param {RunData} run
 * @param {StreamData} stream
 */
function verdictView(run, stream) {
    const [first, ...warnings] = plain(stream.verdict).split("\n");
    const colon = first.indexOf(": ", plain(stream.name).length);
    const [from, to] = [
        run.from_ns ? durationOfNs(run.from_ns) : "the start",
        run.to_ns ? durationOfNs(run.to_ns) : "the end",
    ];
    const over =
        run.from_ns || run.to_ns
            ? `, from ${from} to ${to}`
            : `${stream.cycles ? "," : ""} over ${durationOfNs(stream.duration_ns).replaceAll(" ", "\u00a0")}`;
    const lead = el("p", "", styled(sliceStyled(stream.verdict, 0, colon)), stream.sampled ? "" : over);
    const outcome = sliceStyled(stream.verdict, colon + 2, first.length);
    const headline = el("h1", stream.sampled ? "long" : "", headlineOf(outcome, stream.cycles ? "cycle" : "frame"));
    return [
        el("div", "verdict", el("div", "", lead, headline), tiles(stream)),
        remarksView(stream),
        caveats(...warnings, run.caveats),
    ];
}

/**
 * @param {RunData} run
 * @param {number} chosen
 */
function streamLinks(run, chosen) {
    const links = run.streams.map((stream, place) => {
        const href = addressOfView(addressed("run"), place);
        const attributes = { href, "aria-current": place === chosen ? "page" : "" };
        return el(
            "a",
            attributes,
            plain(stream.name),
            stream.kind === "sound" && " · sound",
            stream.hitch_count > 0 && el("span", "bad", ` · ${counted(stream.hitch_count, "hitch")}`),
            el(
                "span",
                "faint",
                ` · ${counted(stream.frame_count + stream.frames_left_out, stream.cycles ? "cycle" : "frame")}`,
            ),
        );
    });
    const rest = run.streams_left_out > 0 && note(`and ${counted(run.streams_left_out, "stream")} with fewer frames`);
    return links.length > 1 && el("nav", { class: "streams", "aria-label": "Streams" }, links, rest);
}

/** Keeps the causes, the graph and the frame in step. */
class Explorer {
    /** @param {import("./stream.js").Stream} stream */
    constructor(stream) {
        const { noun } = stream.frames;
        this.stream = stream;
        this.cause = 0;
        this.causes = causesCard(stream, (cause) => this.pickCause(cause === this.cause ? 0 : cause));
        this.graph = new Graph(stream, {
            label: `${capitalised(noun)} times. Left and right go from hitch to hitch, and up and down from ${noun} to ${noun}.`,
            scale: new Scale([stream.data]),
            viewport: viewportOf([stream]),
            onPick: (index, cause) => (cause === undefined ? this.pickFrame(index) : this.pickCause(cause, index)),
        });
        this.picker = el("div", "picker");
        this.frame = el("div", "");
        const [held, hitches] = [stream.data.details.length, stream.data.hitch_count];
        const isCut = held < hitches && (!stream.isLog || Object.keys(stream.data.ops).length > 0);
        this.frameCard = el(
            "section",
            { id: "frame", class: "card", "aria-label": `One ${noun}` },
            this.picker,
            this.frame,
            isCut &&
                note(`To stay small, this page holds ${count(held)} of the ${counted(hitches, "hitch")} in detail.`),
        );
    }

    graphCard() {
        const { data, frames } = this.stream;
        const rest = `The graph ends after ${counted(frames.count, frames.noun)}, and leaves out ${count(data.frames_left_out)}.`;
        this.graph.element.classList.toggle("tall", this.stream.isLog || !frames.hitches.length);
        return card(
            "graph",
            data.sampled ? "Sampled frame times" : `${capitalised(frames.noun)} times`,
            graphTools([this.stream], this.graph),
            this.graph.element,
            scrollBar(this.graph.viewport),
            data.sampled && note("The samples are laid end to end, so the axis below is not the time that passed."),
            data.frames_left_out > 0 && note(`${rest} The totals count them all; --from shows later ones.`),
        );
    }

    /**
     * @param {number} cause its number, or 0 for all
     * @param {number} index of the frame to show, or -1 for its worst
     */
    pickCause(cause, index = -1) {
        const { noun } = this.stream.frames;
        this.cause = cause;
        pressOnly(this.causes, cause);
        const { element, worst } = worstFrames(this.stream, cause, (picked) => this.pickFrame(picked));
        const title = el("h2", "", cause ? [`${capitalised(noun)}s of `, badge(cause)] : `Worst ${noun}s`);
        const showAll = cause > 0 && button("link", () => this.pickCause(0, this.graph.picked), "Show all");
        fill(this.picker, worst >= 0 && [title, element, showAll]);
        const typical = this.stream.frames.indexOfNumber(this.stream.data.typical?.number ?? -1);
        this.pickFrame([index, worst, typical].find((each) => each >= 0) ?? -1);
    }

    /** @param {number} index */
    pickFrame(index) {
        const { frames } = this.stream;
        if (this.cause && index >= 0 && frames.isHitch(index) && !this.stream.hitchesOf(this.cause).includes(index)) {
            this.pickCause(0, index);
            return;
        }
        this.graph.select(this.cause, index);
        this.frameCard.hidden = index < 0;
        if (index < 0) return;
        pressOnly(this.picker, index);
        fill(this.frame, frameView(this.stream, index));
        if (!this.frameCard.isConnected) return;
        fill(announcer, Object.values(frameWords(frames, index)).join(" "));
        remember({ cause: this.cause, frame: frames.number(index) });
    }

    /** @param {string} asked the number of a frame that is not here */
    showMissing(asked) {
        const { frames } = this.stream;
        const range = `${frames.number(0)} to ${frames.number(frames.count - 1)}`;
        this.graph.select(this.cause, -1);
        this.frameCard.hidden = false;
        pressOnly(this.picker, -1);
        fill(
            this.frame,
            caveats(`This page has no ${frames.noun} ${asked}. Its ${frames.noun}s are numbered from ${range}.`),
        );
    }

    /** @param {KeyboardEvent} event */
    shortcut(event) {
        if (event.key === "Escape") this.pickCause(0, this.graph.picked);
        else if (!/^[1-9]$/.test(event.key)) followKey(event, this.graph);
        else if (this.stream.numbers.includes(Number(event.key))) this.pickCause(Number(event.key));
    }
}

/**
 * @param {RunData} run
 * @returns {import("./main.js").View}
 */
export function reportView(run) {
    if (!run.streams.length) {
        const text = foldedText("The report as text", run.text);
        text.open = true;
        return { children: [el("div", "verdict", el("h1", "", "No frames")), el("section", "card", text)] };
    }
    const place = Number(addressed("stream")) in run.streams ? Number(addressed("stream")) : 0;
    const stream = openStream(run, place);
    const explorer = new Explorer(stream);
    const cause = stream.numbers.includes(Number(addressed("cause"))) ? Number(addressed("cause")) : 0;
    const asked = stream.frames.indexOfNumber(Number(addressed("frame") || run.frame));
    explorer.pickCause(cause, asked >= 0 ? asked : (stream.worstOf(cause || stream.numbers[1], 1)[0] ?? -1));
    if (asked < 0 && addressed("frame")) explorer.showMissing(addressed("frame"));
    rememberZoom(explorer.graph.viewport, "zoom");
    const target = asked >= 0 || addressed("frame") ? explorer.frameCard : undefined;
    const children = [
        streamLinks(run, place),
        ...verdictView(run, stream.data),
        marksCard(run),
        findingsCard(run, stream),
        stream.causes.length > 0 && explorer.causes,
        fixesCard(stream, (picked) => explorer.pickCause(picked)),
        explorer.graphCard(),
        explorer.frameCard,
        run.flame && !stream.data.cycles === !run.streams[0].cycles && flameCard(run.flame, stream.data),
        stallsCard(stream.data),
        figuresCard(run, stream.data),
        run.evidence && note(plain(run.evidence).trim()),
    ];
    return { children, target, shortcut: (event) => explorer.shortcut(event) };
}
