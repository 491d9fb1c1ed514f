// The frame around the views: the bar at the top, the theme, the list of keys, and following the address.

import { addressed, addressOf } from "./address.js";
import { compareView, SIDES } from "./compare_view.js";
import { page } from "./data.js";
import { announcer, button, el, fill, inert, showTooltip, table, tooltip } from "./dom.js";
import { reportView } from "./report_view.js";
import { redrawForTheme } from "./surface.js";

/** @typedef {{children: import("./dom.js").Child[], shortcut?: (key: string) => void}} View */

const KEYS = [
    ["1 … 9", "Pick a cause"],
    ["Esc", "Show all causes"],
    ["N P", "Next and previous hitch"],
    ["Tab", "Go from part to part; the arrows move inside a list"],
    ["← →", "In the graph, from hitch to hitch; in a lane, from block to block"],
    ["↑ ↓", "In the graph, from frame to frame; among lanes, from thread to thread"],
    ["+ - 0", "Zoom in, out, and back to all; or drag, Ctrl and wheel, and double-click"],
    ["Shift ← →", "Move along; or Shift and drag"],
    ["T", "Light or dark"],
    ["?", "This list"],
];

const darkPreference = matchMedia("(prefers-color-scheme: dark)");

function switchTheme() {
    const { style } = document.documentElement;
    const isDark = style.colorScheme ? style.colorScheme === "dark" : darkPreference.matches;
    style.colorScheme = isDark ? "light" : "dark";
    redrawForTheme();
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
    ].map(([run, words]) => el("a", { href: addressOf({ run }), "aria-current": run === chosen ? "page" : "" }, words));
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
        const side = page.comparison ? SIDES.findIndex((each) => each === addressed("run")) : 0;
        const run = page.runs[side];
        view = page.comparison && !run ? compareView(page.comparison) : reportView(run);
        document.title = inert(`${run?.name ?? `${page.runs[1].name} against ${page.runs[0].name}`} · judder`);
        showTooltip(null);
        fill(context, page.comparison && runLinks(SIDES[side] ?? ""), run && sourceOf(run));
        fill(main, view.children);
    };
    showAddressed();
    addEventListener("hashchange", () => {
        showAddressed();
        scrollTo(0, 0);
    });
    addEventListener("keydown", (event) => {
        if (event.ctrlKey || event.metaKey || event.altKey || dialog.open) return;
        const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
        if (key === "?") dialog.showModal();
        else if (key === "t") switchTheme();
        else view.shortcut?.(key);
    });
    darkPreference.addEventListener("change", redrawForTheme);
}

start();
