// The range of time that a chart shows, and the gestures and keys that change it.

import { button, el, showTooltip } from "./dom.js";

/** A press that moves less than this is a click. */
const DRAG_PX = 5;

export class Viewport {
    /**
     * @param {number} least
     * @param {number} most
     * @param {number} narrowest
     */
    constructor(least, most, narrowest) {
        this.from = this.least = least;
        this.to = this.most = Math.max(most, least + narrowest);
        this.narrowest = narrowest;
        /** @type {number[] | null} the two ends of what is being dragged over */
        this.brush = null;
        /** @type {(() => void)[]} */
        this.listeners = [];
    }

    get span() {
        return this.to - this.from;
    }

    get isZoomed() {
        return this.span < (this.most - this.least) * (1 - 1e-9);
    }

    /**
     * @param {number} from
     * @param {number} span
     */
    show(from, span) {
        span = Math.min(Math.max(span, this.narrowest), this.most - this.least);
        this.from = Math.min(Math.max(from, this.least), this.most - span);
        this.to = this.from + span;
        for (const listener of this.listeners) listener();
    }

    /** @param {number} factor of the span */
    zoom(factor, around = this.from + this.span / 2) {
        const span = Math.max(this.span * factor, this.narrowest);
        this.show(around - ((around - this.from) * span) / this.span, span);
    }

    /** @param {number} time */
    holds(time) {
        return time >= this.from && time <= this.to;
    }

    /** @param {number} time */
    reveal(time) {
        if (!this.holds(time)) this.show(time - this.span / 2, this.span);
    }

    reset() {
        this.show(this.least, Infinity);
    }

    /**
     * Round times for an axis this wide.
     * @param {number} px
     */
    ticks(px) {
        const wanted = this.span * Math.min(84 / px, 1 / 6);
        const unit = 10 ** Math.floor(Math.log10(wanted));
        const clockSteps = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600].map((s) => s * 1000);
        const steps = wanted > 5000 ? clockSteps : [1, 2, 5, 10].map((factor) => factor * unit);
        const step = steps.find((each) => each >= wanted) ?? Math.ceil(wanted / 3.6e6) * 3.6e6;
        const first = Math.ceil(this.from / step);
        const length = Math.floor(this.to / step) - first + 1;
        return { step, times: Array.from({ length }, (_, index) => (first + index) * step) };
    }
}

/**
 * @typedef {object} Chart
 * @property {Viewport} viewport
 * @property {(x: number) => number} timeAt
 * @property {() => number | undefined} focusTime what the keys zoom around
 * @property {import("./surface.js").Surface} surface
 * @property {(event: MouseEvent) => void} hover
 * @property {(event: MouseEvent) => () => void} click returns what takes it back
 * @property {(event: KeyboardEvent) => boolean} key returns whether it was the chart's
 */

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Chart} chart
 */
function followPointer(canvas, chart) {
    const { viewport } = chart;
    /** @type {{x: number, time: number, pans: boolean, moved: boolean} | null} */
    let press = null;
    let wasDrag = false;
    /** @type {(() => void) | null} */
    let undoClick = null;
    const release = () => {
        press = viewport.brush = null;
        viewport.show(viewport.from, viewport.span);
    };
    canvas.addEventListener("pointerdown", (event) => {
        if (event.button > 1) return;
        const pans = event.shiftKey || event.button === 1;
        press = { x: event.offsetX, time: chart.timeAt(event.offsetX), pans, moved: false };
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
        if (!press) return chart.hover(event);
        if (!(press.moved ||= Math.abs(event.offsetX - press.x) > DRAG_PX)) return;
        showTooltip(null);
        const time = chart.timeAt(event.offsetX);
        if (!press.pans) viewport.brush = [Math.min(press.time, time), Math.max(press.time, time)];
        viewport.show(viewport.from + (press.pans ? press.time - time : 0), viewport.span);
    });
    canvas.addEventListener("pointerup", () => {
        if (viewport.brush) viewport.show(viewport.brush[0], viewport.brush[1] - viewport.brush[0]);
        wasDrag = !!press?.moved;
        release();
    });
    canvas.addEventListener("pointercancel", release);
    canvas.addEventListener("pointerleave", () => showTooltip(null));
    canvas.addEventListener("click", (event) => {
        if (event.detail < 2) undoClick = wasDrag ? null : chart.click(event);
    });
    // The first click cannot know that a second will follow, so its pick is taken back.
    canvas.addEventListener("dblclick", () => {
        if (viewport.isZoomed) undoClick?.();
        viewport.reset();
    });
}

/**
 * A plain turn of the wheel is left to scroll the page.
 * @param {WheelEvent} event
 * @param {Chart} chart
 */
function followWheel(event, chart) {
    const { viewport } = chart;
    const unitPx = event.deltaMode ? 30 : 1;
    const sidewaysPx = (event.shiftKey ? event.deltaX || event.deltaY : event.deltaX) * unitPx;
    if (event.ctrlKey || event.metaKey) {
        const px = Math.max(-40, Math.min(event.deltaY * unitPx, 40));
        viewport.zoom(Math.exp(px / 100), chart.timeAt(event.offsetX));
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        viewport.show(viewport.from + chart.timeAt(sidewaysPx) - chart.timeAt(0), viewport.span);
    } else {
        return;
    }
    event.preventDefault();
    showTooltip(null);
}

/**
 * @param {Chart} chart
 * @param {number} factor
 */
function zoomAroundFocus(chart, factor) {
    const { viewport } = chart;
    const time = chart.focusTime();
    viewport.zoom(factor, time !== undefined && viewport.holds(time) ? time : undefined);
}

/**
 * @param {KeyboardEvent} event
 * @param {Chart} chart
 */
export function followKey(event, chart) {
    const { viewport } = chart;
    const side = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "+" || event.key === "=") zoomAroundFocus(chart, 1 / 2);
    else if (event.key === "-") zoomAroundFocus(chart, 2);
    else if (event.key === "0") viewport.reset();
    else if (side && event.shiftKey) viewport.show(viewport.from + (side * viewport.span) / 4, viewport.span);
    else if (!chart.key(event)) return;
    event.preventDefault();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Chart} chart
 */
export function attachGestures(canvas, chart) {
    followPointer(canvas, chart);
    canvas.addEventListener("wheel", (event) => followWheel(event, chart), { passive: false });
    canvas.addEventListener("keydown", (event) => followKey(event, chart));
}

/** @param {Chart} chart */
export function zoomButtons(chart) {
    const buttons = el(
        "div",
        "segments",
        button({ "aria-label": "Zoom out" }, () => zoomAroundFocus(chart, 2), "−"),
        button({ "aria-label": "Zoom in" }, () => zoomAroundFocus(chart, 1 / 2), "+"),
        button({ "aria-label": "Show all" }, () => chart.viewport.reset(), "All"),
    );
    // After a click with the mouse, the keys go on working on the chart.
    buttons.addEventListener("click", (event) => event.detail && chart.surface.canvas.focus({ preventScroll: true }));
    return buttons;
}
