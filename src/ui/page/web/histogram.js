// How the frames in view are spread. It stands on its side, and shares the graph's axis.

import { el, showTooltip } from "./dom.js";
import { PLOT_BOTTOM_PX, PLOT_TOP_PX } from "./scale.js";
import { COLOURED_CAUSES } from "./stream.js";
import { Surface } from "./surface.js";
import { counted, duration } from "./words.js";

const BINS = 36;
/** Frames that are no hitch, and then each colour of hitch. */
const TINTS = COLOURED_CAUSES + 2;

export class Histogram {
    /** @param {import("./graph.js").Graph} graph */
    constructor(graph) {
        this.graph = graph;
        const { frames, scale } = graph;
        /** Each frame's bin and tint, so that counting them again for a new view is quick. */
        this.cells = new Uint8Array(frames.count);
        for (let index = 0; index < frames.count; index++) {
            const bin = Math.min(Math.floor(scale.share(frames.interval(index)) * BINS), BINS - 1);
            this.cells[index] = bin * TINTS + (frames.isHitch(index) ? 1 + graph.colourOfHitch(index) : 0);
        }
        this.counts = new Uint32Array(BINS * TINTS);
        const attributes = { class: "histogram", role: "img" };
        this.surface = new Surface(attributes, () => this.draw());
        this.surface.canvas.addEventListener("pointermove", (event) => this.hover(event));
        this.surface.canvas.addEventListener("pointerleave", () => showTooltip(null));
        graph.viewport.listeners.push(() => this.surface.redraw());
    }

    get binPx() {
        return (this.surface.height - PLOT_TOP_PX - PLOT_BOTTOM_PX) / BINS;
    }

    /** @param {number} bin */
    tintsOf(bin) {
        return this.counts.subarray(bin * TINTS, (bin + 1) * TINTS);
    }

    /** @param {number} bin */
    total(bin) {
        return this.tintsOf(bin).reduce((sum, each) => sum + each);
    }

    draw() {
        const { surface, counts, cells, binPx } = this;
        const [first, end] = this.graph.visible();
        const { noun } = this.graph.frames;
        counts.fill(0);
        for (let index = first; index < end; index++) counts[cells[index]]++;
        const totals = Array.from({ length: BINS }, (_, bin) => this.total(bin));
        const most = Math.max(...totals, 10);
        const bottom = surface.height - PLOT_BOTTOM_PX;
        /** @param {number} frames */
        const widthOf = (frames) => (Math.log(frames * 2) / Math.log(most * 2)) * (surface.width - 14);

        for (let frames = 1, lastX = -Infinity; frames <= most; frames *= 10) {
            const x = Math.round(widthOf(frames));
            if (x - lastX < 30) continue;
            surface.box("grid", (lastX = x), PLOT_TOP_PX, 1, bottom - PLOT_TOP_PX);
            const words = frames >= 1e6 ? `${frames / 1e6}M` : frames >= 1000 ? `${frames / 1000}k` : `${frames}`;
            surface.text("faint", words, x, bottom + 16, { align: "center" });
        }
        surface.text("faint", counted(end - first, noun), 0, 9, { room: surface.width });
        surface.canvas.setAttribute("aria-label", `Histogram of the ${counted(end - first, noun)} in view`);
        totals.forEach((total, bin) => {
            let x = 0;
            this.tintsOf(bin).forEach((frames, tint) => {
                const width = frames && (widthOf(total) * frames) / total;
                surface.box(tint ? `cause-${tint - 1}` : "frame-edge", x, bottom - (bin + 1) * binPx, width, binPx - 1);
                x += width;
            });
        });
        surface.box("line", 0, PLOT_TOP_PX, 1, bottom - PLOT_TOP_PX);
    }

    /** @param {PointerEvent} event */
    hover(event) {
        const bin = Math.floor((this.surface.height - PLOT_BOTTOM_PX - event.offsetY) / this.binPx);
        if (bin < 0 || bin >= BINS) return showTooltip(null);
        const [from, to] = [bin, bin + 1].map((edge) => duration(this.graph.scale.msAt(edge / BINS)));
        showTooltip(event, el("b", "", counted(this.total(bin), this.graph.frames.noun)), ` of ${from} to ${to}`);
    }
}
