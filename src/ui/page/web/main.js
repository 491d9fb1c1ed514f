// The frame around the views: the bar at the top, the theme, the list of keys, and following the address.

import { addressed, addressOfView, readAddress, writeAddress } from "./address.js";
import { compareView, SIDES } from "./compare_view.js";
import { page } from "./data.js";
import { announcer, button, el, fill, inert, showTooltip, table, tooltip } from "./dom.js";
import { reportView } from "./report_view.js";
import { redrawForTheme } from "./surface.js";

/**
 * @typedef {object} View
 * @property {import("./dom.js").Child[]} children
 * @property {(event: KeyboardEvent) => void} [shortcut] for a key that the part with the focus had no use for
 * @property {HTMLElement} [target] what a link to this view scrolls to
 */

const KEYS = [
    ["1 … 9", "Pick a cause"],
    ["Esc", "Show all causes"],
    ["N P", "Next and previous hitch in view"],
    ["Tab", "Go from part to part; the arrows move inside a list"],
    ["← →", "From hitch to hitch; in a lane, from block to block"],
    ["↑ ↓", "In the graph, from frame to frame; among lanes, from thread to thread"],
    ["+ - 0", "Zoom in, out, and back to all; or drag, Ctrl and wheel, and double-click"],
    ["Shift ← →", "Move along; or Shift and drag"],
    ["T", "Light or dark"],
    ["?", "This list"],
];

const darkPreference = matchMedia("(prefers-color-scheme: dark)");

const THEME_KEY = "judder-theme";

/** @param {string} [chosen] or the one that was chosen last, on any report */
function setTheme(chosen) {
    try {
        if (chosen) localStorage.setItem(THEME_KEY, chosen);
        chosen = localStorage.getItem(THEME_KEY) ?? "";
    } catch {
        // Where storage is refused, the choice lasts as long as the page.
    }
    document.documentElement.style.colorScheme = chosen ?? "";
    redrawForTheme();
}

function switchTheme() {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : darkPreference.matches;
    setTheme(isDark ? "light" : "dark");
}

function keysDialog() {
    const rows = KEYS.map(([keys, words]) => [
        keys.split(" ").map((key) => (key === "…" ? key : el("kbd", "", key))),
        words,
    ]);
    const header = el(
        "header",
        "",
        el("h2", "", "Keys"),
        button("link", () => dialog.close(), "Close"),
    );
    const dialog = el("dialog", { class: "card", "aria-label": "Keys" }, header, table(["", ""], rows));
    return dialog;
}

/** @param {RunData} run */
function sourceOf(run) {
    const when = run.unix_ms && new Date(run.unix_ms).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const words = [run.name, run.log_format && `${run.log_format} log`, when].filter(Boolean).join(" · ");
    return el(
        "p",
        "source",
        run.command && el("span", { class: "code", title: run.command }, run.command),
        el("span", "", words),
    );
}

/** @param {string} chosen */
function runLinks(chosen) {
    const links = [
        ["", "Both"],
        ["old", "Old run"],
        ["new", "New run"],
    ].map(([run, words]) => el("a", { href: addressOfView(run), "aria-current": run === chosen ? "page" : "" }, words));
    return el("nav", { class: "segments", "aria-label": "Runs" }, links);
}

function start() {
    const [context, main, dialog] = [el("div", "context"), el("main", ""), keysDialog()];
    const logo = el(
        "span",
        "logo",
        el(
            "span",
            "mark",
            [0, 1, 2, 3].map(() => el("i", "")),
        ),
        "judder",
    );
    const tools = [button("link", () => dialog.showModal(), "Keys"), button("link", switchTheme, "Theme")];
    const footer = el("footer", "", `Made by judder ${page.version}`);
    document.body.append(el("header", "top", logo, context, tools), main, footer, dialog, tooltip, announcer);

    /** @type {View} */
    let view;
    const showAddressed = () => {
        const left = history.state;
        readAddress();
        const side = page.comparison ? SIDES.findIndex((each) => each === addressed("run")) : 0;
        const run = page.runs[side];
        view = page.comparison && !run ? compareView(page.comparison) : reportView(run);
        document.title = inert(`${run?.name ?? `${page.runs[1].name} against ${page.runs[0].name}`} · judder`);
        showTooltip(null);
        fill(context, page.comparison && runLinks(SIDES[side] ?? ""), run && sourceOf(run));
        fill(main, view.children);
        if (view.target && !left) view.target.scrollIntoView();
        else scrollTo(0, left?.scrollY ?? 0);
    };
    setTheme();
    showAddressed();
    addEventListener("hashchange", showAddressed);
    addEventListener("click", (event) => {
        const link = event.target instanceof Element ? event.target.closest("a") : null;
        if (link?.hasAttribute("aria-current")) return event.preventDefault();
        if (link) writeAddress();
        // A link to the frame that is already picked changes no address.
        if (link?.hash === location.hash) document.getElementById("frame")?.scrollIntoView();
    });
    addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented || dialog.open) return;
        if (event.key === "?") dialog.showModal();
        else if (event.key.toLowerCase() === "t") switchTheme();
        else if (!(event.target instanceof HTMLPreElement && event.key.startsWith("Arrow"))) view.shortcut?.(event);
    });
    darkPreference.addEventListener("change", redrawForTheme);
}

start();
