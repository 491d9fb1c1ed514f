// The axis of frame times. It is about linear up to a usual frame and logarithmic above, so that a freeze of seconds
// does not flatten the rest.

export const PLOT_TOP_PX = 24;
export const PLOT_BOTTOM_PX = 26;

/**
 * The usual time, and the longest that the graph has a bar or a line for.
 * @param {StreamData} stream
 */
export function timingOf({ timing_ms, cycles, display, video }) {
    const { interval, gpu } = timing_ms;
    if (cycles) {
        const mostUs = Math.max(
            cycles.period_us - (cycles.slack_us?.least ?? 0),
            cycles.work_us?.worst ?? 0,
            cycles.wake_us?.worst ?? 0,
        );
        return { usual: cycles.period_us / 1000 || 1, most: mostUs / 1000 };
    }
    const longest = [interval?.max, gpu?.max, display?.timing_ms.on_screen?.max, video?.worst_ms];
    return { usual: interval?.p50 ?? 16, most: Math.max(...longest.map((ms) => ms ?? 0)) };
}

export class Scale {
    /** @param {StreamData[]} streams */
    constructor(streams) {
        const timings = streams.map(timingOf);
        this.kneeMs = Math.max(Math.min(...timings.map((timing) => timing.usual)), 0.01);
        this.topMs = Math.max(...timings.map((timing) => Math.max(timing.most, 2 * timing.usual)), 0.02);
        this.range = Math.log1p(this.topMs / this.kneeMs);
    }

    /**
     * From 0 at the bottom to 1 at the top.
     * @param {number} ms
     */
    share(ms) {
        return Math.min(Math.log1p(ms / this.kneeMs) / this.range, 1);
    }

    /** @param {number} share */
    msAt(share) {
        return Math.expm1(share * this.range) * this.kneeMs;
    }

    /**
     * @param {number} ms
     * @param {number} height of the canvas
     */
    y(ms, height) {
        return height - PLOT_BOTTOM_PX - this.share(ms) * (height - PLOT_TOP_PX - PLOT_BOTTOM_PX);
    }

    /**
     * Round times that stand well apart, the rounder by choice.
     * @param {number} height
     */
    ticks(height) {
        const ticks = [0];
        for (const factor of [1, 5, 2, 3])
            for (let power = Math.floor(Math.log10(this.topMs)); power >= -2; power--) {
                const ms = Number(`${factor}e${power}`);
                const isApart = ticks.every((tick) => Math.abs(this.y(tick, height) - this.y(ms, height)) >= 21);
                if (ms <= this.topMs && isApart) ticks.push(ms);
            }
        return ticks;
    }
}
