// One frame's threads as lanes with the critical path across them, above a typical frame on the same axis.

import { blocksOf, blockWords } from "./blocks.js";
import { page } from "./data.js";
import { el, plain, showTooltip } from "./dom.js";
import { colour, Surface } from "./surface.js";
import { attachGestures, Viewport } from "./viewport.js";
import { duration, durationOfNs } from "./words.js";

const RULER_PX = 22;
const TITLE_PX = 26;
const BLOCK_PX = 22;
const ZONE_PX = 17;
const LANE_GAP_PX = 11;
const USUAL_LANES = 5;

/** @typedef {import("./blocks.js").Block} Block */
/** @typedef {{lane: LaneData, place: number, top: number, blocks: Block[], detail: DetailData}} Row */
/** @typedef {{detail: DetailData, title: string, tint: string, top: number, bottom: number, rows: Row[]}} Band */

/**
 * Lanes come in order of importance, so those that are hidden at first are the last and the idle.
 * @param {DetailData} detail
 * @param {number} place
 */
function isNotable(detail, place) {
    const { spans, zones } = detail.lanes[place];
    const isBusy = zones.length > 0 || spans.some((span) => page.texts[span[2]] === "cpu");
    const isGpu = spans.some((span) => page.texts[span[2]] === "gpu");
    return !place || isGpu || (place < USUAL_LANES && (isBusy || detail.path.some((step) => step[2] === place)));
}

/** @param {LaneData} lane */
function laneWords({ name, tid }) {
    return tid ? `${plain(name)}, thread ${tid}` : plain(name);
}

export class Lanes {
    /**
     * @param {{detail: DetailData, title: string, tint: string}[]} frames
     * @param {{ms: number, words: string}} due
     * @param {(picked: {row: Row, block: Block} | null) => void} onPick
     */
    constructor(frames, due, onPick) {
        this.frames = frames;
        this.dueMs = due.ms;
        this.dueWords = due.words;
        this.onPick = onPick;
        this.viewport = new Viewport(0, Math.max(...frames.map(({ detail }) => detail.interval_ns / 1e6)), 0.002);
        /** @type {Band[]} */
        this.bands = [];
        /** @type {{row: Row, block: Block} | null} */
        this.picked = null;
        const label = "Threads in this frame. The arrow keys pick what a thread did, and show its stack.";
        const attributes = { class: "lanes", tabindex: "0", role: "application", "aria-label": label };
        this.surface = new Surface(attributes, () => this.draw());
        attachGestures(this.surface.canvas, this);
        this.viewport.listeners.push(() => this.surface.redraw());
        this.layOut(false);
    }

    get rows() {
        return this.bands.flatMap((band) => band.rows);
    }

    get hasHiddenRows() {
        return this.bands.some((band) => band.rows.length < band.detail.lanes.length);
    }

    get gutter() {
        return Math.min(136, Math.round(this.surface.width / 4));
    }

    /** @param {boolean} showsAll */
    layOut(showsAll) {
        let y = RULER_PX;
        this.bands = this.frames.map((frame) => {
            const { detail } = frame;
            const top = y;
            y += TITLE_PX;
            /** @type {Row[]} */
            const rows = [];
            detail.lanes.forEach((lane, place) => {
                if (!showsAll && !isNotable(detail, place)) return;
                rows.push({ lane, place, top: y, blocks: blocksOf(detail, lane), detail });
                y += BLOCK_PX + LANE_GAP_PX + ZONE_PX * Math.max(0, ...lane.zones.map((zone) => zone[3] + 1));
            });
            return { ...frame, top, bottom: y, rows };
        });
        this.picked = null;
        this.surface.canvas.style.height = `${y}px`;
    }

    /** @param {number} ms */
    x(ms) {
        const { gutter, viewport, surface } = this;
        const x = gutter + ((ms - viewport.from) / viewport.span) * (surface.width - gutter - 1);
        return Math.max(gutter - 8, Math.min(x, surface.width + 8));
    }

    /** @param {number} x */
    timeAt(x) {
        return this.viewport.from + ((x - this.gutter) / (this.surface.width - this.gutter - 1)) * this.viewport.span;
    }

    focusTime() {
        return this.picked ? (this.picked.block.start + this.picked.block.end) / 2 : undefined;
    }

    draw() {
        const { surface, gutter, viewport } = this;
        const { step, times } = viewport.ticks(surface.width - gutter);
        for (const ms of times) surface.box("grid", Math.round(this.x(ms)), RULER_PX - 4, 1, surface.height);
        /** @param {number} ms */
        const tickWords = (ms) => (step >= 1000 ? `${ms / 1000} s` : `${Number(ms.toFixed(4))} ms`);
        surface.axisLabels(
            times.map((ms) => [this.x(ms), tickWords(ms)]),
            8,
        );
        surface.clipped(gutter - 2, surface.width, () => {
            for (const band of this.bands) {
                for (const row of band.rows) this.drawRow(band, row);
                this.drawPath(band);
            }
            this.drawMarks();
        });
        for (const band of this.bands) this.drawNames(band);
    }

    /** @param {Band} band */
    drawNames(band) {
        const { surface } = this;
        surface.box("line", 0, band.top - 2, surface.width, 1);
        const style = { weight: 600, px: 12, room: this.gutter - 8 };
        surface.text("ink", band.title, 0, band.top + 12, band === this.bands[0] ? style : { weight: 600, px: 12 });
        for (const { lane, top } of band.rows)
            surface.text("soft", plain(lane.name), 0, top + BLOCK_PX / 2, { ...style, weight: 400 });
        const end = this.x(band.detail.interval_ns / 1e6);
        const isClear = end > this.x(this.dueMs) + 170 || band !== this.bands[0];
        if (end > this.gutter && end <= surface.width && isClear) {
            const fits = end < surface.width - 70;
            const [x, y] = fits ? [end + 8, band.rows[0].top + BLOCK_PX / 2] : [end, band.top + 12];
            const words = durationOfNs(band.detail.interval_ns);
            surface.text("soft", words, x, y, { align: fits ? "left" : "right", weight: 600 });
        }
    }

    /**
     * @param {Band} band
     * @param {Row} row
     */
    drawRow(band, row) {
        const { surface } = this;
        const visible = row.blocks.filter(({ start, end }) => end > this.viewport.from && start < this.viewport.to);
        this.drawBlocks(visible, row.top, null);
        if (band === this.bands[0]) {
            surface.pen.save();
            surface.pen.beginPath();
            for (const [startNs, ns, place, , isPacing] of band.detail.path) {
                const [left, right] = [this.x(startNs / 1e6), this.x((startNs + ns) / 1e6)];
                if (place === row.place && !isPacing) surface.pen.rect(left, row.top, right - left, BLOCK_PX);
            }
            surface.pen.clip();
            surface.box("card", 0, row.top, surface.width, BLOCK_PX);
            this.drawBlocks(visible, row.top, band.tint);
            surface.pen.restore();
        }
        for (const block of visible) {
            const [left, width] = this.across(Math.max(block.start, this.viewport.from), block.end);
            const isPlainWork = block.activity === "running" && block.place;
            const ink = block.appearance === "running" ? "ink" : "soft";
            const style = { room: width - 10, weight: block.appearance === "running" ? 500 : 400 };
            const words = isPlainWork || (width < 140 ? block.activity : blockWords(block));
            surface.text(ink, words, left + 6, row.top + BLOCK_PX / 2, style);
        }
        for (const [startNs, ns, name, depth] of row.lane.zones) {
            const [left, width] = this.across(startNs / 1e6, (startNs + ns) / 1e6);
            const top = row.top + BLOCK_PX + 5 + depth * ZONE_PX;
            const x = Math.max(left, this.gutter) + 6;
            surface.box("zone", left, top, width, ZONE_PX - 2, width > 6 ? 3 : 0);
            surface.text("soft", page.texts[name], x, top + ZONE_PX / 2 - 0.5, { room: left + width - x - 4, px: 10 });
        }
    }

    /**
     * @param {number} start
     * @param {number} end
     */
    across(start, end) {
        const width = this.x(end) - this.x(start);
        return [this.x(start), width > 4 ? width - 1 : Math.max(width, 0.5)];
    }

    /**
     * @param {Block[]} blocks
     * @param {number} top
     * @param {string | null} tint for those on the critical path
     */
    drawBlocks(blocks, top, tint) {
        const { surface } = this;
        for (const { start, end, appearance } of blocks) {
            const [left, width] = this.across(start, end);
            surface.pen.globalAlpha = !tint ? 1 : appearance === "blocked" ? 0.17 : 0.45;
            if (appearance !== "ready") {
                surface.box(tint ?? appearance, left, top, width, BLOCK_PX, width > 6 ? 3 : 0);
                continue;
            }
            surface.clipped(left, left + width, () => {
                for (let x = Math.floor((left - BLOCK_PX) / 6) * 6; x < left + width; x += 6) {
                    const [foot, head] = [
                        [x, top + BLOCK_PX],
                        [x + BLOCK_PX, top],
                    ];
                    surface.line(tint ?? "running", [foot, head], 1.25);
                }
            });
        }
        surface.pen.globalAlpha = 1;
    }

    /**
     * It runs under the blocks of the thread that it is on, and is dotted through the wait that paces frames.
     * @param {Band} band
     */
    drawPath(band) {
        /** @type {number | undefined} */
        let lastY;
        for (const [startNs, ns, place, , isPacing] of band.detail.path) {
            const row = band.rows.find((each) => each.place === place);
            const y = row ? row.top + BLOCK_PX + 1 : band.bottom - 5;
            const [left, right] = [this.x(startNs / 1e6), this.x((startNs + ns) / 1e6)];
            if (lastY !== undefined && lastY !== y) {
                const [upper, lower] = [Math.min(lastY, y), Math.max(lastY, y)];
                this.surface.box(band.tint, left - 1, upper - 1.5, 2, lower - upper + 3);
            }
            this.surface.line(
                band.tint,
                [
                    [left, y],
                    [right, y],
                ],
                3,
                isPacing ? [2, 3] : [],
            );
            lastY = y;
        }
    }

    drawMarks() {
        const { surface, viewport, dueMs, picked } = this;
        if (dueMs > viewport.from && dueMs < viewport.to) {
            const x = Math.round(this.x(dueMs)) + 0.5;
            const fits = x < surface.width - 125;
            surface.line(
                "faint",
                [
                    [x, RULER_PX + 5],
                    [x, RULER_PX + TITLE_PX - 2],
                ],
                1,
            );
            const align = fits ? "left" : "right";
            surface.text("faint", `${this.dueWords} at ${duration(dueMs)}`, x + (fits ? 5 : -5), RULER_PX + 12, {
                align,
            });
        }
        if (picked) {
            const [left, width] = this.across(picked.block.start, picked.block.end);
            Object.assign(surface.pen, { strokeStyle: colour("ink"), lineWidth: 2 });
            surface.pen.setLineDash([]);
            surface.pen.strokeRect(left, picked.row.top, width, BLOCK_PX);
        }
        if (viewport.brush) {
            const [left, right] = viewport.brush.map((ms) => this.x(ms));
            surface.box("brush", left, 0, right - left, surface.height);
        }
    }

    /** @param {MouseEvent} event */
    find(event) {
        const row = this.rows.findLast((each) => each.top - 2 <= event.offsetY);
        const ms = event.offsetX < this.gutter ? NaN : this.timeAt(event.offsetX);
        const depth = row ? Math.floor((event.offsetY - row.top - BLOCK_PX - 4) / ZONE_PX) : 0;
        const block = depth < 0 ? row?.blocks.find(({ start, end }) => start <= ms && ms < end) : undefined;
        const zone = row?.lane.zones.find(
            ([at, ns, , level]) => level === depth && at <= ms * 1e6 && ms * 1e6 < at + ns,
        );
        return { row, block, zone };
    }

    /** @param {MouseEvent} event */
    hover(event) {
        const { row, block, zone } = this.find(event);
        if (zone) showTooltip(event, el("b", "", durationOfNs(zone[1])), ` in zone ${page.texts[zone[2]]}`);
        else if (row && event.offsetX < this.gutter && event.offsetY < row.top + BLOCK_PX + LANE_GAP_PX)
            showTooltip(event, el("b", "", laneWords(row.lane)));
        else if (!row || !block) showTooltip(null);
        else
            showTooltip(
                event,
                el("b", "", duration(block.end - block.start)),
                ` ${blockWords(block)}`,
                el("p", "faint", laneWords(row.lane)),
            );
    }

    /** @param {MouseEvent} event */
    click(event) {
        const { picked } = this;
        const { row, block } = this.find(event);
        // A finger does not hover.
        if (event.offsetX < this.gutter) this.hover(event);
        this.pick(row, block);
        return () => (picked ? this.pick(picked.row, picked.block) : this.unpick());
    }

    /**
     * @param {Row | undefined} row
     * @param {Block | undefined} block
     */
    pick(row, block) {
        if (!row || !block) return;
        this.picked = { row, block };
        if (block.end < this.viewport.from || block.start > this.viewport.to) this.viewport.reveal(block.start);
        this.surface.redraw();
        this.onPick(this.picked);
    }

    unpick() {
        this.picked = null;
        this.surface.redraw();
        this.onPick(null);
    }

    /** @param {KeyboardEvent} event */
    key(event) {
        const rows = this.rows.filter((row) => row.blocks.length);
        const along = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
        const down = { ArrowUp: -1, ArrowDown: 1 }[event.key];
        if (!along && !down) return false;
        if (!this.picked) {
            this.pick(rows[0], rows[0]?.blocks[0]);
        } else if (along) {
            const { row, block } = this.picked;
            this.pick(row, row.blocks[row.blocks.indexOf(block) + along]);
        } else if (down) {
            const row = rows[rows.indexOf(this.picked.row) + down];
            const ms = this.focusTime() ?? 0;
            this.pick(row, row?.blocks.find((block) => block.end > ms) ?? row?.blocks.at(-1));
        }
        return true;
    }
}
