// Numbers in words, as ui/text/printer.c has them.

const COUNT_FORMAT = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number} value */
export function count(value) {
    return COUNT_FORMAT.format(value);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function counted(value, noun) {
    return `${count(value)} ${noun}${value === 1 ? "" : /[sh]$/.test(noun) ? "es" : "s"}`;
}

/**
 * About three figures.
 * @param {number} value
 */
export function figure(value) {
    if (value >= 99.95 || value === 0) return count(value);
    return value >= 0.1 ? value.toFixed(value >= 9.995 ? 1 : 2) : value.toPrecision(2);
}

/** @param {string} words */
export function capitalised(words) {
    return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * @param {number} ms
 * @returns {string}
 */
export function duration(ms) {
    if (ms < 0) return `−${duration(-ms)}`;
    const seconds = Math.floor(ms / 1000);
    if (seconds >= 3600) return `${Math.floor(seconds / 3600)} h ${Math.floor((seconds % 3600) / 60)} min`;
    if (seconds >= 120) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
    if (ms >= 999.5) return `${figure(ms / 1000)} s`;
    return ms && ms < 0.1 ? `${figure(ms * 1000)} µs` : `${figure(ms)} ms`;
}

/** @param {number} ns */
export function durationOfNs(ns) {
    return duration(ns / 1e6);
}

/**
 * A time since the start, fine enough to tell it from one `stepMs` later.
 * @param {number} ms
 * @param {number} stepMs
 */
export function moment(ms, stepMs = 10) {
    const decimals = Math.max(0, Math.ceil(3 - Math.log10(stepMs) - 1e-9));
    const seconds = Number((ms / 1000).toFixed(decimals));
    if (seconds < 60) return `${seconds.toFixed(decimals)} s`;
    const rest = (seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
    const minutes = Math.floor(seconds / 60);
    if (minutes < 60) return `${minutes}:${rest}`;
    return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

/** @param {number} bytes */
export function size(bytes) {
    const unit = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 6);
    return unit ? `${figure(bytes / 1000 ** unit)} ${"kMGTPE"[unit - 1]}B` : `${bytes} B`;
}

/**
 * For cycles, whose times are known to the microsecond.
 * @param {number} ms
 */
export function fineDuration(ms) {
    return Math.abs(ms) < 0.9995 ? `${ms < 0 ? "−" : ""}${count(Math.abs(ms) * 1000)} µs` : duration(ms);
}
