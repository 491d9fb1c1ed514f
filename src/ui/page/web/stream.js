// A stream as the views need it: its frames, its causes, and the frames that it has in detail.

import { page } from "./data.js";
import { FIRST_HITCH_CLASS, Frames } from "./frames.js";
import { unpackCycles, unpackTimed, unpackVideo } from "./series.js";

/** @typedef {Pick<GroupData, "sentence" | "frames" | "lost_ns"> & Partial<GroupData>} Cause */

/** The causes after these share a grey. */
export const COLOURED_CAUSES = 5;

/**
 * @param {number} cause its number; 0 for none
 * @returns {number} the number of a colour in the style sheet; 0 is the grey
 */
export function colourOf(cause) {
    return cause <= COLOURED_CAUSES ? cause : 0;
}

/**
 * A log has no causes, so its hitches are ranked by class.
 * @param {Frames} frames
 * @returns {Cause[]}
 */
function rankClasses(frames) {
    const sentences = ["Late frames", "Freezes, of 250 ms or more", "Handovers", "Gaps, of 5 s or more"];
    const classes = sentences.map((sentence) => ({ sentence, frames: 0, lost_ns: 0 }));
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

/**
 * The number that each cause goes by. In a page of two runs that is the comparison's, so that it is the same in all views.
 * @param {RunData} run
 * @param {StreamData} data
 * @param {Cause[]} causes
 * @returns {number[]} by rank from 1, after a 0 for no cause
 */
function numberCauses(run, data, causes) {
    const side = page.runs.indexOf(run);
    const pair = page.comparison?.streams.find(({ places }) => run.streams[places[side]] === data);
    const changes = pair?.causes.length ? pair.changes_of_causes[side] : [];
    let last = pair?.causes.length ?? 0;
    return [0, ...causes.map((_, place) => (changes[place] >= 0 ? changes[place] + 1 : ++last))];
}

export class Stream {
    /**
     * @param {RunData} run
     * @param {StreamData} data
     */
    constructor(run, data) {
        this.data = data;
        this.isLog = run.log_format !== null;
        this.cycles = unpackCycles(data);
        this.video = unpackVideo(data);
        this.frames = new Frames(data, this.cycles?.length ?? null);
        // A cycle that began behind has less than its period left until its deadline.
        this.cycles?.slack.forEach(
            (ms, index) => (this.frames.expected[index] = Math.max(this.frames.interval(index) + ms, 0)),
        );
        const { gpu, screen, xruns } = unpackTimed(run, data, this.frames);
        this.gpu = gpu;
        this.screen = screen;
        this.xruns = xruns;
        this.marks = run.marks.map((mark) => ({ ...mark, ms: (mark.time_ns - run.start_ns) / 1e6 }));
        /** @type {Cause[]} */
        this.causes = this.isLog ? rankClasses(this.frames) : data.causes;
        this.numbers = numberCauses(run, data, this.causes);
        const details = data.typical ? [...data.details, data.typical] : data.details;
        this.details = new Map(details.map((detail) => [detail.number, detail]));
    }

    /**
     * The number of a frame's main cause, or 0.
     * @param {number} index
     */
    causeOf(index) {
        return this.numbers[this.frames.causes[index]];
    }

    /**
     * In time order.
     * @param {number} cause a number, or 0 for all
     */
    hitchesOf(cause) {
        const { hitches } = this.frames;
        if (!cause) return hitches;
        const main = hitches.filter((index) => this.causeOf(index) === cause);
        // A cause may only ever have added to frames that something else made late.
        const worst = this.frames.indexOfNumber(this.causes[this.numbers.indexOf(cause) - 1]?.worst_frame ?? -1);
        return main.length || worst < 0 ? main : [worst];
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
