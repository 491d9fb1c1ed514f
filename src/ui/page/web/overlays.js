// What the graph draws over its bars: a line for each further time that frames have, the marks, and the xruns.

import { el } from "./dom.js";
import { legendKey } from "./frame_view.js";
import { PLOT_TOP_PX } from "./scale.js";
import { duration } from "./words.js";

/** How near the pointer must be to a mark. */
const MARK_PX = 8;

/** @param {import("./stream.js").Stream} stream */
function linesOf({ gpu, screen, video }) {
    return [
        { ink: "gpu", words: "on the GPU", values: gpu },
        { ink: "screen", words: "on screen", values: screen?.stay },
        { ink: "video", words: "past due", values: video?.lateness },
    ].flatMap(({ values, ...line }) => (values ? [{ ...line, values }] : []));
}

/** @param {import("./stream.js").Stream[]} streams */
export function overlayKeys(streams) {
    const lines = new Map(streams.flatMap(linesOf).map(({ ink, words }) => [ink, words]));
    const xruns = streams.some((stream) => stream.xruns.length) && legendKey("xrun", "the server's xruns");
    return [...[...lines].map(([ink, words]) => legendKey(`line ${ink}`, words)), xruns];
}

/**
 * Where frames share a pixel, the line takes their longest. It is broken where nothing is known.
 * @param {import("./graph.js").Graph} graph
 * @param {string} ink
 * @param {Float32Array} values
 */
function drawSeries(graph, ink, values) {
    /** @type {number[][][]} */
    const pieces = [[]];
    for (let x = graph.x(graph.viewport.from); x < graph.surface.width; x++) {
        const [first, end] = graph.visible(graph.timeAt(x), graph.timeAt(x + 1));
        let most = -Infinity;
        for (let index = first; index < end; index++) if (values[index] > most) most = values[index];
        const [piece, y] = [pieces[pieces.length - 1], graph.y(Math.max(most, 0))];
        if (most > -Infinity) piece.push([x, y], [x + 1, y]);
        else if (piece.length) pieces.push([]);
    }
    for (const piece of pieces) graph.surface.line(ink, piece, 1.25);
}

/** @param {import("./graph.js").Graph} graph */
export function drawOverlays(graph) {
    const { stream, surface, viewport } = graph;
    for (const { ink, values } of linesOf(stream)) drawSeries(graph, ink, values);
    for (const ms of stream.xruns) if (viewport.holds(ms)) surface.box("ink", graph.x(ms) - 1, graph.y(0) - 8, 2, 8);
    for (const { number, ms } of stream.marks) {
        // One that was set after the last frame stands at the graph's end.
        const x = Math.round(graph.x(Math.min(ms, viewport.most))) - 1;
        const side = x > surface.width - 50 ? -1 : 1;
        surface.box("link", x, 0, 1, graph.y(0));
        surface.text("link", `Mark ${number}`, x + 4 * side, 6, {
            align: side > 0 ? "left" : "right",
            weight: 600,
            px: 10,
        });
    }
}

/**
 * What a tooltip says of the overlays at the pointer.
 * @param {import("./graph.js").Graph} graph
 * @param {number} index of the frame there
 * @param {MouseEvent} event
 */
export function overlayWords(graph, index, { offsetX, offsetY }) {
    const times = linesOf(graph.stream).flatMap(({ words, values }) =>
        values[index] > 0 ? [`${duration(values[index])} ${words}`] : [],
    );
    const reach = offsetY < PLOT_TOP_PX ? 5 * MARK_PX : MARK_PX;
    const mark = graph.stream.marks.find(({ ms }) => Math.abs(graph.x(ms) - offsetX) < reach);
    return [
        times.length > 0 && el("p", "", times.join(", ")),
        mark && el("p", "", el("b", "", `Mark ${mark.number}`), mark.note && `: ${mark.note}`),
    ];
}
