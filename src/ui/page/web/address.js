// What is shown lives in the page's address, so that a link can lead to one frame, as report.html#frame=330 does, and
// so that going back to a view finds it as it was left.

/** Browsers refuse to change the address many times a second, so quicker changes are gathered. */
const ADDRESS_PAUSE_MS = 250;

/** @type {Map<string, string>} the last address of each view that has been shown */
const leftAddresses = new Map();
let address = new URLSearchParams();
let addressTimer = 0;
let isAddressStale = false;

/** @param {string} name */
export function addressed(name) {
    return address.get(name) ?? "";
}

/** @param {Record<string, string | number>} values those that are 0 or empty are left out */
export function addressOf(values) {
    const pairs = Object.entries(values).flatMap(([name, value]) => (value ? [[name, `${value}`]] : []));
    return `#${new URLSearchParams(pairs)}`;
}

/**
 * Leads to a view as it was left.
 * @param {string} run
 * @param {number} [stream] or the one that was shown last
 */
export function addressOfView(run, stream) {
    return leftAddresses.get(`${run}/${stream ?? ""}`) ?? addressOf({ run, stream: stream ?? 0 });
}

/** Takes up the browser's address, after it has changed. */
export function readAddress() {
    isAddressStale = false;
    address = new URLSearchParams(location.hash.slice(1));
}

/** Also keeps how far the view has been scrolled. */
export function writeAddress() {
    isAddressStale = false;
    try {
        history.replaceState({ scrollY }, "", `#${address}`);
    } catch {
        // A sandboxed preview may refuse. The page works without.
    }
}

function writeAddressAndPause() {
    addressTimer = isAddressStale ? setTimeout(writeAddressAndPause, ADDRESS_PAUSE_MS) : 0;
    if (isAddressStale) writeAddress();
}

/** @param {Record<string, string | number>} values those that are 0 or empty are taken out */
export function remember(values) {
    for (const [name, value] of Object.entries(values)) {
        if (value) address.set(name, `${value}`);
        else address.delete(name);
    }
    for (const stream of ["", Number(addressed("stream"))])
        leftAddresses.set(`${addressed("run")}/${stream}`, `#${address}`);
    isAddressStale = true;
    if (!addressTimer) writeAddressAndPause();
}

/**
 * Gives a viewport the range that the address has under this name, and keeps it there from now on.
 * @param {import("./viewport.js").Viewport} viewport
 * @param {string} name
 */
export function rememberZoom(viewport, name) {
    const [from, span] = addressed(name).split("_").map(Number);
    if (Number.isFinite(from) && span > 0) viewport.show(from, span);
    viewport.listeners.push(() => {
        const range = viewport.isZoomed ? `${viewport.from.toFixed(3)}_${viewport.span.toFixed(3)}` : "";
        if (range !== addressed(name)) remember({ [name]: range });
    });
}
