// What is shown lives in the page's address, so that a link can lead to one frame: report.html#frame=330.

/** @param {string} name */
export function addressed(name) {
    return new URLSearchParams(location.hash.slice(1)).get(name) ?? "";
}

/** @param {Record<string, string | number>} values those that are 0 or empty are left out */
export function addressOf(values) {
    const pairs = Object.entries(values).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
    return `#${new URLSearchParams(pairs)}`;
}

/**
 * @param {number} cause
 * @param {number} frame
 */
export function rememberPick(cause, frame) {
    try {
        history.replaceState(null, "", addressOf({ run: addressed("run"), stream: addressed("stream"), cause, frame }));
    } catch {
        // A sandboxed preview may refuse, and so may a browser while a key is held down. The page works without.
    }
}
