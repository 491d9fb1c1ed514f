// A canvas that keeps sharp at any size, follows the theme, and draws at most once a refresh.

import { el, inert } from "./dom.js";

/** Text that would be cut to fewer characters is left out. */
const SHORTEST_CUT = 7;

/** @type {Set<Surface>} */
const surfaces = new Set();
/** @type {Map<string, string>} */
const themeValues = new Map();

/** @param {string} name of a colour in the style sheet */
export function colour(name) {
    let value = themeValues.get(name);
    if (!value) {
        // A canvas cannot resolve light-dark(), so an element does.
        const probe = document.body.appendChild(el("span", ""));
        probe.style.color = `var(--${name})`;
        themeValues.set(name, (value = getComputedStyle(probe).color));
        probe.remove();
    }
    return value;
}

export function redrawForTheme() {
    themeValues.clear();
    for (const surface of surfaces) {
        if (surface.canvas.isConnected) surface.drawNow();
        else surfaces.delete(surface);
    }
}

/**
 * @typedef {object} TextStyle
 * @property {CanvasTextAlign} [align]
 * @property {number} [room] in pixels, past which it is cut
 * @property {number} [weight]
 * @property {number} [px]
 */

export class Surface {
    /**
     * @param {Record<string, string>} attributes
     * @param {() => void} draw
     */
    constructor(attributes, draw) {
        this.canvas = el("canvas", attributes);
        this.pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
        this.draw = draw;
        this.width = 0;
        this.height = 0;
        this.isDue = false;
        this.family = getComputedStyle(document.body).fontFamily;
        surfaces.add(this);
        new ResizeObserver(() => this.drawNow()).observe(this.canvas);
    }

    redraw() {
        if (!this.isDue) requestAnimationFrame(() => this.drawNow());
        this.isDue = true;
    }

    drawNow() {
        this.isDue = false;
        this.width = this.canvas.clientWidth;
        this.height = this.canvas.clientHeight;
        if (!this.width || !this.height) return;
        const across = Math.round(this.width * devicePixelRatio);
        const down = Math.round(this.height * devicePixelRatio);
        if (this.canvas.width !== across || this.canvas.height !== down)
            Object.assign(this.canvas, { width: across, height: down });
        this.pen.setTransform(across / this.width, 0, 0, down / this.height, 0, 0);
        this.pen.clearRect(0, 0, this.width, this.height);
        this.draw();
    }

    /**
     * @param {string} ink
     * @param {number} x
     * @param {number} y
     * @param {number} width
     * @param {number} height
     * @param {number | number[]} radius
     */
    box(ink, x, y, width, height, radius = 0) {
        this.pen.fillStyle = colour(ink);
        if (!radius) return this.pen.fillRect(x, y, width, height);
        this.pen.beginPath();
        this.pen.roundRect(x, y, width, height, radius);
        this.pen.fill();
    }

    /**
     * @param {string} ink
     * @param {number[][]} points
     * @param {number[]} dashes
     */
    line(ink, points, width = 1, dashes = []) {
        const { pen } = this;
        Object.assign(pen, { strokeStyle: colour(ink), lineWidth: width, lineJoin: "round" });
        pen.setLineDash(dashes);
        pen.beginPath();
        for (const [x, y] of points) pen.lineTo(x, y);
        pen.stroke();
    }

    /**
     * @param {string} ink
     * @param {string} words
     * @param {number} x
     * @param {number} y of its middle
     * @param {TextStyle} style
     * @returns {number} its width
     */
    text(ink, words, x, y, { align = "left", room = Infinity, weight = 400, px = 11 } = {}) {
        const { pen } = this;
        if (room < 2 * px) return 0;
        pen.font = `${weight} ${px}px ${this.family}`;
        Object.assign(pen, {
            fillStyle: colour(ink),
            textAlign: align,
            textBaseline: "middle",
            textRendering: "optimizeSpeed",
        });
        let shown = inert(words);
        let width = pen.measureText(shown).width;
        for (let length = shown.length; width > room; width = pen.measureText(shown).width) {
            length = Math.min(length - 1, Math.floor((length * room) / width));
            if (length < SHORTEST_CUT) return 0;
            shown = `${shown.slice(0, length)}…`;
        }
        pen.fillText(shown, x, y);
        return width;
    }

    /**
     * The labels of a time axis, from left to right. One that would touch the last, or leave the canvas, is left out.
     * @param {[x: number, words: string][]} labels
     * @param {number} y
     */
    axisLabels(labels, y) {
        this.pen.font = `400 11px ${this.family}`;
        let right = -Infinity;
        for (const [x, words] of labels) {
            const half = this.pen.measureText(words).width / 2;
            if (x - half < right + 10 || x + half > this.width) continue;
            this.text("faint", words, x, y, { align: "center" });
            right = x + half;
        }
    }

    /**
     * Draws only between two places across.
     * @param {number} left
     * @param {number} right
     * @param {() => void} draw
     */
    clipped(left, right, draw) {
        this.pen.save();
        this.pen.beginPath();
        this.pen.rect(left, 0, right - left, this.height);
        this.pen.clip();
        draw();
        this.pen.restore();
    }
}
