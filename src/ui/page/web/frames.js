// Every frame of a stream, unpacked from what page_run.c wrote.

/** By enum frame_class. */
const CLASS_WORDS = [
    "static",
    "spans lost presents",
    "not judged",
    "on time",
    "early",
    "late",
    "a freeze",
    "a handover",
    "a gap",
];
export const FIRST_HITCH_CLASS = 5;

const SKIPS_NUMBERS = 16;
const EXPECTED_UNIT = 32;

/** Extremes are kept for blocks of this many frames, so that drawing a long run need not visit each. */
const BLOCK_FRAMES = 64;

/**
 * @param {string} base64
 * @returns {() => number} which gives the next varint
 */
export function varintReader(base64) {
    const bytes = atob(base64);
    let at = 0;
    return () => {
        let value = 0;
        for (let weight = 1; ; weight *= 128) {
            const byte = bytes.charCodeAt(at++) || 0;
            value += (byte & 127) * weight;
            if (byte < 128) return value;
        }
    };
}

/** @param {number} value */
export function unzigzag(value) {
    return value % 2 ? -(value + 1) / 2 : value / 2;
}

/**
 * How many of the sorted values are at most `value`.
 * @param {ArrayLike<number>} sorted
 * @param {number} value
 */
export function countUpTo(sorted, value) {
    let low = 0;
    for (let high = sorted.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (sorted[middle] <= value) low = middle + 1;
        else high = middle;
    }
    return low;
}

/** A frame is known by its index here, and to the reader by its number. Times are in ms since the run's start. */
export class Frames {
    /**
     * @param {StreamData} stream
     * @param {Float32Array | null} lengths
     */
    constructor(stream, lengths) {
        this.count = stream.frame_count;
        this.noun = stream.cycles ? "cycle" : "frame";
        this.isSound = stream.kind === "sound";
        /** @type {Float32Array | null} of cycles, which begin when they are due and not when the last one ends */
        this.lengths = lengths;
        /** Frame N lasts from edge N to edge N + 1. */
        this.edges = new Float64Array(this.count + 1);
        this.expected = new Float32Array(this.count);
        this.classes = new Uint8Array(this.count);
        /** The rank of a hitch's cause from 1; in a log, of its class. Otherwise 0. */
        this.causes = new Uint16Array(this.count);
        /** @type {number[]} the indices of the hitches */
        this.hitches = [];
        /** @type {number[]} where the numbers skip, and to what */
        this.skipIndices = [0];
        this.skipNumbers = [1];
        this.unpack(stream);

        this.blockLeast = new Float32Array(Math.floor(this.count / BLOCK_FRAMES));
        this.blockMost = new Float32Array(this.blockLeast.length);
        for (let block = 0; block < this.blockLeast.length; block++) {
            const first = block * BLOCK_FRAMES;
            [this.blockLeast[block], this.blockMost[block]] = this.extremes(first, first + BLOCK_FRAMES, false);
        }
    }

    /** @param {StreamData} stream */
    unpack(stream) {
        const next = varintReader(stream.frames);
        const nextCause = varintReader(stream.hitch_causes);
        const startMs = (this.edges[0] = stream.start_ns / 1e6);
        for (let index = 0, endUs = 0, intervalUs = 0, expectedUs = 0; index < this.count; index++) {
            endUs += intervalUs += unzigzag(next());
            const packed = next();
            expectedUs += unzigzag(Math.floor(packed / EXPECTED_UNIT));
            this.edges[index + 1] = startMs + endUs / 1000;
            this.expected[index] = expectedUs / 1000;
            this.classes[index] = packed & (SKIPS_NUMBERS - 1);
            if (packed & SKIPS_NUMBERS) {
                this.skipIndices.push(index);
                this.skipNumbers.push(next());
            }
            if (this.isHitch(index)) {
                this.hitches.push(index);
                this.causes[index] = nextCause();
            }
        }
    }

    /** @param {number} index */
    isHitch(index) {
        return this.classes[index] >= FIRST_HITCH_CLASS;
    }

    /** @param {number} index */
    interval(index) {
        return this.lengths ? this.lengths[index] : this.edges[index + 1] - this.edges[index];
    }

    /** @param {number} index */
    start(index) {
        return this.edges[index + 1] - this.interval(index);
    }

    /** @param {number} index */
    classWords(index) {
        return this.isSound && this.isHitch(index) ? "a dropout" : CLASS_WORDS[this.classes[index]];
    }

    /** @param {number} index */
    lost(index) {
        return Math.max(this.interval(index) - this.expected[index], 0);
    }

    /** @param {number} index */
    number(index) {
        const skip = countUpTo(this.skipIndices, index) - 1;
        return this.skipNumbers[skip] + index - this.skipIndices[skip];
    }

    /**
     * @param {number} number
     * @returns {number} -1 if there is no such frame
     */
    indexOfNumber(number) {
        const skip = countUpTo(this.skipNumbers, number) - 1;
        const index = this.skipIndices[skip] + number - this.skipNumbers[skip];
        return Number.isInteger(index) && index < this.count && this.number(index) === number ? index : -1;
    }

    /**
     * The frame that holds this time, or the nearest.
     * @param {number} ms
     */
    indexAt(ms) {
        return Math.max(Math.min(countUpTo(this.edges, ms), this.count) - 1, 0);
    }

    /**
     * The shortest and longest interval from `first` up to `end`, hitches aside; [Infinity, 0] if there are none.
     * @param {number} first
     * @param {number} end
     */
    extremes(first, end, byBlocks = true) {
        let least = Infinity;
        let most = 0;
        for (let index = first; index < end; index++) {
            if (byBlocks && index % BLOCK_FRAMES === 0 && index + BLOCK_FRAMES <= end) {
                least = Math.min(least, this.blockLeast[index / BLOCK_FRAMES]);
                most = Math.max(most, this.blockMost[index / BLOCK_FRAMES]);
                index += BLOCK_FRAMES - 1;
            } else if (!this.isHitch(index)) {
                least = Math.min(least, this.interval(index));
                most = Math.max(most, this.interval(index));
            }
        }
        return [least, most];
    }
}
