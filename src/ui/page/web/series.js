// What only some streams know of each frame, unpacked from what page_series.c wrote. Each column has a number for each
// frame, or NaN, and is null if the stream has none at all. Times are in ms.

import { unzigzag, varintReader } from "./frames.js";

/** As in model/picture.h. */
const PICTURE_DISCARDED = 1;
const PICTURE_AFTER_BREAK = 4 | 8;

/**
 * @param {[count: number, packed: string]} series
 * @param {number} width the numbers of a point, with its key
 * @param {(point: number[]) => void} take
 */
function eachPoint([length, packed], width, take) {
    const next = varintReader(packed);
    const point = Array.from({ length: width }, () => 0);
    for (let done = 0; done < length; done++) {
        for (let at = 0; at < width; at++) point[at] += unzigzag(next());
        take(point);
    }
}

/** @param {StreamData} stream */
function column(stream) {
    return new Float32Array(stream.frame_count).fill(NaN);
}

/** @param {StreamData} stream */
export function unpackCycles(stream) {
    if (!stream.series.cycles[0]) return null;
    const [length, wake, work, slack, catchingUp] = [0, 1, 2, 3, 4].map(() => column(stream));
    eachPoint(stream.series.cycles, 6, ([index, lengthUs, wakeUs, workUs, slackUs, isCatchingUp]) => {
        length[index] = lengthUs / 1000;
        wake[index] = wakeUs < 0 ? NaN : wakeUs / 1000;
        work[index] = workUs / 1000;
        slack[index] = slackUs / 1000;
        catchingUp[index] = isCatchingUp;
    });
    return { length, wake, work, slack, catchingUp };
}

/** @param {StreamData} stream */
export function unpackVideo(stream) {
    if (!stream.series.video[0]) return null;
    const [lateness, dropped] = [column(stream), column(stream)];
    eachPoint(stream.series.video, 3, ([index, latenessUs, droppedBefore]) => {
        lateness[index] = latenessUs / 1000;
        dropped[index] = droppedBefore;
    });
    return { lateness, dropped };
}

/**
 * The series whose keys are times.
 * @param {RunData} run
 * @param {StreamData} stream
 * @param {import("./frames.js").Frames} frames
 */
export function unpackTimed(run, stream, frames) {
    const { series } = stream;
    /** @param {number} us */
    const sinceStart = (us) => us / 1000 - run.start_ns / 1e6;
    /** @param {number} ms */
    const frameAt = (ms) => (ms < frames.edges[0] || ms > frames.edges[frames.count] ? -1 : frames.indexAt(ms));

    const gpu = series.gpu[0] ? column(stream) : null;
    if (gpu) eachPoint(series.gpu, 2, ([us, busyUs]) => (gpu[frameAt(sinceStart(us))] = busyUs / 1000));

    /** `handed` counts from the frame's start, and `latency` from then. A picture that was discarded stays for 0. */
    const screen = series.pictures[0]
        ? { handed: column(stream), latency: column(stream), stay: column(stream) }
        : null;
    let [lastShown, lastShownMs] = [-1, 0];
    if (screen)
        eachPoint(series.pictures, 4, ([us, toHandedUs, latencyUs, flags]) => {
            const [index, handedMs] = [frameAt(sinceStart(us)), sinceStart(us + toHandedUs)];
            screen.handed[index] = handedMs - frames.edges[index];
            screen.latency[index] = latencyUs / 1000;
            if (flags & PICTURE_AFTER_BREAK) lastShown = -1;
            if (flags & PICTURE_DISCARDED) {
                screen.stay[index] = 0;
                return;
            }
            screen.stay[lastShown] = handedMs + latencyUs / 1000 - lastShownMs;
            [lastShown, lastShownMs] = [index, handedMs + latencyUs / 1000];
        });

    /** @type {number[]} */
    const xruns = [];
    eachPoint(series.xruns, 1, ([us]) => xruns.push(sinceStart(us)));
    return { gpu, screen, xruns };
}
