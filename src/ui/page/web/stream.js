// A stream as the views need it: its frames, its causes, and the frames that it has in detail.

import { FIRST_HITCH_CLASS, Frames } from "./frames.js";

/** @typedef {{sentence: Styled, advice: string | null, frames: number, lost_ns: number}} Cause */

/** The causes after these share a grey. */
export const COLOURED_CAUSES = 5;

/**
 * @param {number} rank from 1; 0 for none
 * @returns {number} the number of a colour in the style sheet; 0 is the grey
 */
export function colourOf(rank) {
    return rank <= COLOURED_CAUSES ? rank : 0;
}

/**
 * A log has no causes, so its hitches are ranked by class.
 * @param {Frames} frames
 * @returns {Cause[]}
 */
function rankClasses(frames) {
    const sentences = ["Late frames", "Freezes, of 250 ms or more", "Handovers", "Gaps, of 5 s or more"];
    const classes = sentences.map((sentence) => ({ sentence, advice: null, frames: 0, lost_ns: 0 }));
    /** @param {number} index */
    const classOf = (index) => classes[frames.classes[index] - FIRST_HITCH_CLASS];
    for (const index of frames.hitches) {
        classOf(index).frames++;
        classOf(index).lost_ns += frames.lost(index) * 1e6;
    }
    const ranked = classes.filter((each) => each.frames).sort((a, b) => b.lost_ns - a.lost_ns);
    for (const index of frames.hitches) frames.causes[index] = ranked.indexOf(classOf(index)) + 1;
    return ranked;
}

export class Stream {
    /**
     * @param {RunData} run
     * @param {StreamData} data
     */
    constructor(run, data) {
        this.data = data;
        this.isLog = run.log_format !== null;
        this.frames = new Frames(data);
        /** @type {Cause[]} */
        this.causes = this.isLog ? rankClasses(this.frames) : data.causes;
        const details = data.typical ? [...data.details, data.typical] : data.details;
        this.details = new Map(details.map((detail) => [detail.number, detail]));
    }

    /**
     * In time order.
     * @param {number} cause a rank, or 0 for all
     */
    hitchesOf(cause) {
        const { hitches, causes } = this.frames;
        return cause ? hitches.filter((index) => causes[index] === cause) : hitches;
    }

    /**
     * Those that lost most time, the worst first.
     * @param {number} cause
     * @param {number} most
     */
    worstOf(cause, most) {
        const hitches = this.hitchesOf(cause);
        const losses = new Float64Array(hitches.length).map((_, at) => this.frames.lost(hitches[at]));
        const least = losses.sort().at(-most) ?? 0;
        const worst = hitches.filter((index) => this.frames.lost(index) >= least);
        return worst.sort((a, b) => this.frames.lost(b) - this.frames.lost(a)).slice(0, most);
    }
}

/** @type {Map<StreamData, Stream>} */
const openedStreams = new Map();

/**
 * Unpacks each stream once, and only when it is shown.
 * @param {RunData} run
 * @param {number} place
 */
export function openStream(run, place) {
    const data = run.streams[place];
    const stream = openedStreams.get(data) ?? new Stream(run, data);
    openedStreams.set(data, stream);
    return stream;
}
