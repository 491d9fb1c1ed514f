// The stages of one frame on one axis: a picture from the CPU through the GPU to the screen, or a cycle from when it
// was due to its deadline.

import { page } from "./data.js";
import { el, note, panel } from "./dom.js";
import { counted, duration, fineDuration } from "./words.js";

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string} ink a class of the style sheet
 * @property {string} words
 * @property {number[][]} bars each a start and an end, in ms since the frame began
 */

/**
 * @param {string} title
 * @param {(Stage | false | null)[]} possible
 * @param {string[]} remarks
 */
function stagesPanel(title, possible, remarks) {
    const stages = possible.filter((stage) => !!stage);
    const most = Math.max(...stages.flatMap(({ bars }) => bars.flat())) || 1;
    const rows = stages.map(({ name, ink, words, bars }) => {
        const boxes = bars.map(([start, end]) => {
            const box = el("i", ink);
            Object.assign(box.style, { left: `${(100 * start) / most}%`, width: `${(100 * (end - start)) / most}%` });
            return box;
        });
        return el("div", "stage", el("span", "", name), el("span", "track", boxes), el("span", "number", words));
    });
    const element = panel(title, rows, remarks.length > 0 && note(remarks.join(" ")));
    element.classList.add("wide", "stages");
    return element;
}

/**
 * @param {NonNullable<import("./stream.js").Stream["cycles"]>} cycles
 * @param {number} index
 */
function cycleStages(cycles, index) {
    const [wake, work, slack] = [cycles.wake[index], cycles.work[index], cycles.slack[index]];
    const [start, end] = [wake || 0, (wake || 0) + work];
    const last =
        slack < 0
            ? {
                  name: "Past its deadline",
                  ink: "over",
                  words: fineDuration(-slack),
                  bars: [[Math.max(end + slack, 0), end]],
              }
            : { name: "Slack", ink: "waiting", words: fineDuration(slack), bars: [[end, end + slack]] };
    const stages = [
        wake >= 0 && { name: "Wake-up", ink: "waiting", words: fineDuration(wake), bars: [[0, start]] },
        { name: "Work", ink: "cpu", words: fineDuration(work), bars: [[start, end]] },
        last,
    ];
    const remarks = cycles.catchingUp[index] ? ["It was late only because the cycle before it was."] : [];
    return stagesPanel("Against its deadline", stages, remarks);
}

/**
 * When the GPU ran is known only from a frame's lanes.
 * @param {DetailData | undefined} detail
 */
function gpuBars(detail) {
    const spans = detail?.lanes.flatMap((lane) => lane.spans.filter((span) => page.texts[span[2]] === "gpu")) ?? [];
    return spans.map(([startNs, ns]) => [startNs / 1e6, (startNs + ns) / 1e6]);
}

/**
 * @param {import("./stream.js").Stream} stream
 * @param {number} index
 * @param {DetailData | undefined} detail
 */
function pictureStages({ frames, gpu, screen }, index, detail) {
    const [busy, latency, stay] = [gpu, screen?.latency, screen?.stay].map((values) => values?.[index] ?? NaN);
    if (!(busy >= 0 || latency >= 0)) return null;
    const handed = screen && latency >= 0 ? screen.handed[index] : frames.interval(index);
    const shown = handed + latency;
    const placed = gpuBars(detail);
    const guessed = [[Math.max(handed - busy, 0), Math.max(handed, busy)]];
    const stages = [
        { name: "CPU, until it was handed over", ink: "cpu", words: duration(handed), bars: [[0, handed]] },
        busy >= 0 && {
            name: "GPU",
            ink: placed.length ? "gpu" : "gpu loose",
            words: duration(busy),
            bars: placed.length ? placed : guessed,
        },
        latency >= 0 && {
            name: stay === 0 ? "Until it was discarded" : "Until it was shown",
            ink: "waiting",
            words: duration(latency),
            bars: [[handed, shown]],
        },
        latency >= 0 && {
            name: "On screen",
            ink: "screen",
            words: stay > 0 ? duration(stay) : stay === 0 ? "never" : "not known",
            bars: stay > 0 ? [[shown, shown + stay]] : [],
        },
    ];
    const remarks = busy >= 0 && !placed.length ? ["How long the GPU took is known, but not when it began."] : [];
    return stagesPanel(`From the CPU to the ${latency >= 0 ? "screen" : "GPU"}`, stages, remarks);
}

/**
 * Null if nothing is known of the frame but its length.
 * @param {import("./stream.js").Stream} stream
 * @param {number} index
 * @param {DetailData | undefined} detail
 */
export function stagesView(stream, index, detail) {
    return stream.cycles ? cycleStages(stream.cycles, index) : pictureStages(stream, index, detail);
}

/**
 * @param {import("./stream.js").Stream} stream
 * @param {number} index
 */
export function videoNote({ video }, index) {
    const [lateness, dropped] = [video?.lateness[index] ?? NaN, video?.dropped[index] ?? 0];
    if (Number.isNaN(lateness)) return null;
    const when = `It came ${duration(Math.abs(lateness))} ${lateness < 0 ? "before" : "after"} its due time`;
    return el("p", "due", when, dropped > 0 && `, with ${counted(dropped, "frame")} dropped before it`, ".");
}
