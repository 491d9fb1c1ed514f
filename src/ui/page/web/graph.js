// The graph of frame times: each frame is as wide as it lasted, and each hitch has the colour of its cause.

import { el, fill, showTooltip, styled } from "./dom.js";
import { countUpTo } from "./frames.js";
import { Histogram } from "./histogram.js";
import { drawOverlays, overlayWords } from "./overlays.js";
import { PLOT_TOP_PX } from "./scale.js";
import { colourOf } from "./stream.js";
import { Surface } from "./surface.js";
import { attachGestures } from "./viewport.js";
import { duration, moment } from "./words.js";

const AXIS_PX = 56;
/** No hitch is drawn narrower, and of those that share so much room only the worst is drawn. */
const HITCH_PX = 3;
/** More bars than this are a crowd. */
const CROWD = 40;
/** In a crowd, a bar has its full strength only if its cell lost at least this share of its time. */
const FULL_LOSS = 0.05;
const BADGE_PX = 16;
const MOST_BADGES_A_CAUSE = 10;

/**
 * @typedef {object} GraphOptions
 * @property {string} label
 * @property {import("./scale.js").Scale} scale
 * @property {import("./viewport.js").Viewport} viewport
 * @property {(index: number, cause?: number) => void} onPick with a cause when an earlier pick is brought back
 * @property {boolean} [hasBadges]
 */

export class Graph {
    /**
     * @param {import("./stream.js").Stream} stream
     * @param {GraphOptions} options
     */
    constructor(stream, { label, scale, viewport, onPick, hasBadges = true }) {
        this.stream = stream;
        this.frames = stream.frames;
        this.scale = scale;
        this.viewport = viewport;
        this.onPick = onPick;
        this.hasBadges = hasBadges;
        /** The number of the cause that stands out, or 0 for all. */
        this.cause = 0;
        this.picked = -1;
        /** @type {number[]} the hitches on the canvas, the worst first */
        this.drawn = [];
        const attributes = { class: "graph", tabindex: "0", role: "application", "aria-label": label };
        this.surface = new Surface(attributes, () => this.draw());
        attachGestures(this.surface.canvas, this);
        viewport.listeners.push(() => {
            fill(this.status);
            this.surface.redraw();
        });
        this.status = el("p", { class: "note", role: "status" });
        this.element = el("div", "plots", this.surface.canvas, new Histogram(this).surface.canvas, this.status);
    }

    /**
     * @param {number} cause
     * @param {number} index of a frame, or -1
     */
    select(cause, index) {
        this.cause = cause;
        if (index >= 0 && index !== this.picked && !this.isInView(index)) this.viewport.reveal(this.middle(index));
        this.picked = index;
        fill(this.status);
        this.surface.redraw();
    }

    /** @param {number} index */
    colourOfHitch(index) {
        return colourOf(this.stream.causeOf(index));
    }

    /** @param {number} index */
    standsOut(index) {
        return !this.cause || this.stream.causeOf(index) === this.cause;
    }

    /** @param {number} index */
    middle(index) {
        return this.frames.start(index) + this.frames.interval(index) / 2;
    }

    /** @param {number} ms */
    x(ms) {
        return AXIS_PX + ((ms - this.viewport.from) / this.viewport.span) * (this.surface.width - AXIS_PX);
    }

    /** @param {number} ms */
    y(ms) {
        return this.scale.y(ms, this.surface.height);
    }

    /** @param {number} x */
    timeAt(x) {
        return this.viewport.from + ((x - AXIS_PX) / (this.surface.width - AXIS_PX)) * this.viewport.span;
    }

    get cellMs() {
        return this.timeAt(HITCH_PX + 1) - this.timeAt(0);
    }

    focusTime() {
        return this.picked < 0 ? undefined : this.middle(this.picked);
    }

    /** The first frame between two times, and the one after the last. */
    visible(from = this.viewport.from, to = this.viewport.to) {
        const { frames } = this;
        if (from >= frames.edges[frames.count] || to <= frames.edges[0]) return [0, 0];
        return [frames.indexAt(from), frames.indexAt(to) + 1];
    }

    /** @param {number} index */
    isInView(index) {
        const [first, end] = this.visible();
        return index >= first && index < end;
    }

    draw() {
        const { surface, viewport } = this;
        const [first, end] = this.visible();
        this.drawAxes();
        surface.clipped(AXIS_PX, surface.width, () => {
            if ((end - first) * 5 < surface.width) this.drawBars(first, end);
            else this.drawColumns();
            this.drawHitches(first, end);
            this.drawExpected();
            drawOverlays(this);
            if (this.picked >= 0) this.drawPicked();
            if (!viewport.brush) return;
            const [left, right] = viewport.brush.map((ms) => this.x(ms));
            surface.box("brush", left, 0, right - left, this.y(0));
        });
        if (this.hasBadges) this.drawBadges();
    }

    drawAxes() {
        const { surface } = this;
        for (const ms of this.scale.ticks(surface.height)) {
            const y = Math.round(this.y(ms));
            surface.box(ms ? "grid" : "line", AXIS_PX, y, surface.width, 1);
            const words = ms >= 1000 ? `${ms / 1000} s` : ms ? `${ms} ms` : "0";
            surface.text("faint", words, AXIS_PX - 8, y, { align: "right" });
        }
        const { step, times } = this.viewport.ticks(surface.width - AXIS_PX);
        for (const ms of times) surface.box("line", Math.round(this.x(ms)), this.y(0), 1, 4);
        surface.axisLabels(
            times.map((ms) => [this.x(ms), moment(ms, step)]),
            this.y(0) + 16,
        );
    }

    /**
     * @param {number} first
     * @param {number} end
     */
    drawBars(first, end) {
        for (let index = first; index < end; index++) {
            if (this.frames.isHitch(index)) continue;
            const [left, width] = this.across(index, 1);
            const top = this.y(this.frames.interval(index));
            this.surface.box("frame", left, top, width, this.y(0) - top);
            this.surface.box("frame-edge", left, top - 0.75, width, 1.5);
        }
    }

    /** Where frames share a pixel, the darker band goes from the shortest of them to the longest. */
    drawColumns() {
        const bottom = this.y(0);
        for (let x = AXIS_PX; x < this.surface.width; x++) {
            const [first, end] = this.visible(this.timeAt(x), this.timeAt(x + 1));
            const [least, most] = this.frames.extremes(first, end);
            // No cycle runs while a stream is paused.
            if (least > most || this.frames.start(first) - this.frames.expected[first] > this.timeAt(x + 1)) continue;
            const [low, top] = [this.y(least), this.y(most)];
            this.surface.box("frame", x, low, 1, bottom - low);
            this.surface.box("frame-edge", x, top - 0.75, 1, low - top + 1.5);
        }
    }

    /**
     * A frame's left and width on the canvas.
     * @param {number} index
     * @param {number} leastPx
     */
    across(index, leastPx) {
        const left = Math.max(this.x(this.frames.start(index)), AXIS_PX - 8);
        const right = Math.min(this.x(this.frames.edges[index + 1]), this.surface.width + 8);
        const width = Math.max(Math.round(right) - Math.round(left) - 1, leastPx);
        return [Math.round((left + right - width) / 2), width];
    }

    /**
     * Of the hitches in each cell of the width, the one to draw, and the time that they all lost. The worst come first.
     * @param {number} first
     * @param {number} end
     */
    chooseHitches(first, end) {
        const { frames, cellMs } = this;
        /** @type {{index: number, weight: number, lostMs: number}[]} */
        const cells = [];
        const last = countUpTo(frames.hitches, end - 1);
        for (let at = countUpTo(frames.hitches, first - 1), lastPlace = -1; at < last; at++) {
            const index = frames.hitches[at];
            const place = Math.floor(this.middle(index) / cellMs);
            if (place !== lastPlace) cells.push({ index, weight: -1, lostMs: 0 });
            lastPlace = place;
            const cell = cells[cells.length - 1];
            const weight = frames.interval(index) + (this.standsOut(index) ? 1e12 : 0);
            if (weight > cell.weight) [cell.index, cell.weight] = [index, weight];
            if (this.standsOut(index)) cell.lostMs += frames.lost(index);
        }
        return cells.sort((a, b) => b.weight - a.weight);
    }

    /**
     * The strong part of a bar is the time that it lost. In a crowd, bars fade but for those that stand for most of it.
     * @param {number} first
     * @param {number} end
     */
    drawHitches(first, end) {
        const { frames, surface } = this;
        const cells = this.chooseHitches(first, end);
        const mostLostMs = Math.max(...cells.map((cell) => cell.lostMs), FULL_LOSS * this.cellMs);
        const crowding = Math.min(Math.max(cells.length / CROWD - 1, 0), 1);
        this.drawn = cells.map((cell) => cell.index);
        for (const { index, lostMs } of cells.reverse()) {
            const [left, width] = this.across(index, HITCH_PX);
            const [top, due] = [this.y(frames.interval(index)), this.y(frames.expected[index])];
            const ink = `cause-${this.colourOfHitch(index)}`;
            const strength = this.standsOut(index) ? 1 : 0.25;
            const fading = Math.max(
                0.8 * crowding * (1 - Math.sqrt(lostMs / mostLostMs)),
                Math.min(width / 150 - 0.1, 0.55),
                0,
            );
            surface.pen.globalAlpha = strength * (1 - fading) * 0.35;
            surface.box(ink, left, due, width, this.y(0) - due);
            surface.pen.globalAlpha = strength * (1 - fading);
            surface.box(ink, left, top, width, due - top);
            surface.pen.globalAlpha = strength;
            if (fading) surface.box(ink, left, top, width, 3);
        }
        surface.pen.globalAlpha = 1;
    }

    drawExpected() {
        const points = [];
        for (let x = AXIS_PX; x <= this.surface.width; x += 2) {
            const [first, end] = this.visible(this.timeAt(x), this.timeAt(x));
            if (first < end && this.frames.expected[first]) points.push([x, this.y(this.frames.expected[first])]);
        }
        this.surface.line("faint", points, 1, [3, 3]);
    }

    drawPicked() {
        const [left, width] = this.across(this.picked, HITCH_PX);
        const top = this.y(this.frames.interval(this.picked));
        if (!this.frames.isHitch(this.picked)) this.surface.box("faint", left, top, width, this.y(0) - top);
        this.surface.box("ink", left - 4, this.y(0) + 2, width + 8, 4, 2);
    }

    /** The causes' numbers, so that nothing rests on colour alone. They go wherever no worse hitch is in the way. */
    drawBadges() {
        const { surface } = this;
        /** @type {number[][]} */
        const passed = [];
        const badges = this.stream.numbers.map(() => 0);
        for (const index of this.drawn) {
            const [left, width] = this.across(index, HITCH_PX);
            const x = Math.min(left + width / 2, surface.width - BADGE_PX / 2);
            const y = Math.max(this.y(this.frames.interval(index)), PLOT_TOP_PX) - BADGE_PX / 2 - 4;
            const isClear = passed.every(([otherX, otherPx]) => Math.abs(otherX - x) > BADGE_PX / 2 + otherPx);
            const cause = this.stream.causeOf(index);
            const rank = this.frames.causes[index];
            const hasBadge = cause > 0 && cause < 100 && badges[rank] < MOST_BADGES_A_CAUSE && this.standsOut(index);
            const isShown = hasBadge && isClear && x >= AXIS_PX;
            passed.push([x, isShown ? BADGE_PX / 2 : width / 2]);
            if (!isShown) continue;
            surface.box(`cause-${colourOf(cause)}`, x - BADGE_PX / 2, y - BADGE_PX / 2, BADGE_PX, BADGE_PX, BADGE_PX);
            surface.text(`on-cause-${colourOf(cause)}`, `${cause}`, x, y + 0.5, {
                align: "center",
                weight: 700,
                px: 10,
            });
            badges[rank]++;
        }
    }

    /**
     * A hitch is easier to hit than its width would make it. Returns -1 for no frame.
     * @param {number} x
     */
    frameAt(x) {
        const [first, end] = this.visible(this.timeAt(x), this.timeAt(x));
        const near = this.drawn.find((index) => Math.abs(this.x(this.middle(index)) - x) <= 2 * HITCH_PX);
        if (x < AXIS_PX) return -1;
        return near ?? (first < end ? first : -1);
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const { frames } = this;
        const index = this.frameAt(event.offsetX);
        if (index < 0) return showTooltip(null);
        const cause = !this.stream.isLog && this.stream.causes[frames.causes[index] - 1];
        showTooltip(
            event,
            el("b", "", `${duration(frames.interval(index))}, ${frames.classWords(index)}`),
            el("span", "faint", ` · ${frames.noun} ${frames.number(index)} at ${moment(frames.start(index))}`),
            overlayWords(this, index, event),
            cause && el("p", "sentence", styled(cause.sentence)),
        );
    }

    /** @param {MouseEvent} event */
    click(event) {
        const { picked, cause } = this;
        const index = this.frameAt(event.offsetX);
        if (index >= 0) this.onPick(index);
        return () => this.onPick(picked, cause);
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
        const toHitch = { ArrowLeft: -1, ArrowRight: 1, p: -1, n: 1 }[key];
        // Elsewhere, up and down scroll the page.
        const toFrame = event.target === this.surface.canvas && { ArrowUp: -1, ArrowDown: 1 }[key];
        if (toHitch) this.stepToHitch(toHitch);
        else if (toFrame && this.isInView(this.stepFrom(toFrame) + toFrame))
            this.onPick(this.stepFrom(toFrame) + toFrame);
        return !!(toHitch || toFrame);
    }

    /**
     * Steps stay in view. They start from the frame that is picked, or if that is out of view, from the view's edge.
     * @param {number} step
     */
    stepFrom(step) {
        const [first, end] = this.visible();
        return this.isInView(this.picked) ? this.picked : step > 0 ? first - 1 : end;
    }

    /** @param {number} step 1 for the next hitch that stands out, and -1 for the one before */
    stepToHitch(step) {
        const { hitches } = this.frames;
        const from = this.stepFrom(step);
        let at = step > 0 ? countUpTo(hitches, from) : countUpTo(hitches, from - 1) - 1;
        while (at in hitches && !this.standsOut(hitches[at])) at += step;
        if (at in hitches && this.isInView(hitches[at])) this.onPick(hitches[at]);
        else if (at in hitches)
            fill(this.status, `The ${step > 0 ? "next" : "previous"} hitch is out of view. Press 0 to see all.`);
    }
}

/**
 * A bar that shows which part of the run is in view, and moves it.
 * @param {import("./viewport.js").Viewport} viewport
 */
export function scrollBar(viewport) {
    const thumb = el("span", "");
    const bar = el("div", "scroll", thumb);
    const whole = viewport.most - viewport.least;
    const update = () => {
        bar.classList.toggle("zoomed", viewport.isZoomed);
        thumb.style.left = `${(100 * (viewport.from + viewport.span / 2 - viewport.least)) / whole}%`;
        thumb.style.width = `${(100 * viewport.span) / whole}%`;
    };
    update();
    viewport.listeners.push(update);
    /** @param {PointerEvent} event */
    const follow = (event) => {
        if (!event.buttons) return;
        bar.setPointerCapture(event.pointerId);
        viewport.show(viewport.least + (event.offsetX / bar.clientWidth) * whole - viewport.span / 2, viewport.span);
    };
    bar.addEventListener("pointerdown", follow);
    bar.addEventListener("pointermove", follow);
    return bar;
}
