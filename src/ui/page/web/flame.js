// A flame graph of the profile, which sets late frames against those on time.

import { addressed, remember } from "./address.js";
import { pressOnly } from "./causes_view.js";
import { page } from "./data.js";
import { button, card, el, fill, plain, rovingTabIndex, showTooltip } from "./dom.js";
import { legendKey } from "./frame_view.js";
import { counted, duration } from "./words.js";

const ROW_PX = 21;
const WIDEST_PX = 1280;
/** Narrower boxes have no room for a name. */
const LEAST_NAMED_PX = 44;
/** Narrower boxes appear on zooming in. */
const LEAST_SHARE = 0.006;

/** @typedef {{place: number, name: string, ms: number[], parent: FlameNode | undefined, children: FlameNode[]}} FlameNode */

/**
 * The root comes first. Times become means a frame, so that the two sides compare. Side 0 is the late frames.
 * @param {FlameData} flame
 * @param {FlameNodes} nodes
 */
function flameNodes({ late_frames, on_time_frames }, nodes) {
    /** @type {FlameNode[]} */
    const all = [];
    for (const [place, text, lateNs, onTimeNs] of nodes) {
        const name = typeof text === "number" ? page.texts[text] : plain(text);
        const ms = [lateNs / 1e6 / (late_frames || 1), onTimeNs / 1e6 / (on_time_frames || 1)];
        const node = { place: all.length, name, ms, parent: all[place], children: [] };
        node.parent?.children.push(node);
        all.push(node);
    }
    return all;
}

/**
 * @param {FlameNode} node
 * @param {string} noun
 */
function flameWords({ ms }, noun) {
    return `${duration(ms[0])} of a late ${noun}, and ${duration(ms[1])} of one on time`;
}

/**
 * @param {FlameData} flame
 * @param {StreamData} stream
 */
export function flameCard(flame, { causes, typical, details, pid, cycles }) {
    const noun = cycles ? "cycle" : "frame";
    const opensOnWaits = causes.length > 0 && !["cpu", "faults"].includes(causes[0].kind);
    const presenter = plain((typical ?? details[0])?.lanes[0]?.name ?? "");
    const trees = [flameNodes(flame, flame.running), flameNodes(flame, flame.waiting)];
    const roots = trees.map((nodes) => nodes[0]);
    let root = roots[opensOnWaits ? 1 : 0];
    /** @type {Map<FlameNode, FlameNode>} what the reader has zoomed in on, under each root */
    const zooms = new Map();
    const hasBoth = flame.late_frames > 0 && flame.on_time_frames > 0;
    const boxes = el("div", { class: "flame", role: "group", "aria-label": "Functions. Enter zooms in on one." });
    let side = flame.late_frames ? 0 : 1;
    let focus = root;

    /**
     * @param {FlameNode} node
     * @param {number} depth
     * @param {number} left
     * @param {number} share
     */
    const addBox = (node, depth, left, share) => {
        const [late, onTime] = node.ms;
        const excess = hasBoth ? (late - onTime) / Math.max(late, onTime) : 0;
        const classes = `${excess < 0 ? "less" : "more"} ${share * Math.min(innerWidth, WIDEST_PX) < LEAST_NAMED_PX ? "narrow" : ""}`;
        const attributes = { class: classes, "aria-label": `${node.name}: ${flameWords(node, noun)}`, tabindex: "-1" };
        const box = button(attributes, () => zoomTo(node === focus ? root : node), node.name);
        if (share > 0.15) box.append(el("span", "", duration(node.ms[side])));
        Object.assign(box.style, { top: `${depth * ROW_PX}px`, left: `${100 * left}%`, width: `${100 * share}%` });
        box.style.setProperty("--strength", `${100 * excess ** 2}%`);
        box.addEventListener("pointermove", (event) =>
            showTooltip(event, el("b", "code", node.name), el("p", "", flameWords(node, noun))),
        );
        boxes.append(box);
        return box;
    };

    /**
     * @param {FlameNode} node
     * @param {number} depth
     * @param {number} left
     * @returns {number} the depth below its deepest box
     */
    const addChildren = (node, depth, left) => {
        let deepest = depth;
        for (const child of node.children.toSorted((a, b) => b.ms[side] - a.ms[side])) {
            const share = child.ms[side] / focus.ms[side];
            if (!(share >= LEAST_SHARE)) break;
            addBox(child, depth, left, share);
            deepest = Math.max(deepest, addChildren(child, depth + 1, left));
            left += share;
        }
        return deepest;
    };

    /**
     * @param {number} newSide
     * @param {FlameNode} newFocus
     */
    const show = (newSide, newFocus) => {
        [side, focus] = [newSide, newFocus];
        showTooltip(null);
        pressOnly(sides, side);
        pressOnly(states, roots.indexOf(root));
        fill(boxes);
        const line = [];
        for (let node = /** @type {FlameNode | undefined} */ (focus); node; node = node.parent) line.unshift(node);
        const focused = line.map((node, depth) => addBox(node, depth, 0, 1))[line.length - 1];
        boxes.style.height = `${addChildren(focus, line.length, 0) * ROW_PX}px`;
        focused.tabIndex = 0;
        return focused;
    };

    /**
     * Keeps the zoom, as far as that side has any time there. Idle threads wait all the time, which says nothing, so
     * waits open on the thread that presents.
     * @param {number} newSide
     */
    const showSide = (newSide) => {
        let zoomed = zooms.get(root);
        while (zoomed?.parent && !zoomed.ms[newSide]) zoomed = zoomed.parent;
        const threads = root === roots[1] ? root.children.filter((child) => child.ms[newSide]) : [];
        const labels = [`${presenter} (pid ${pid})`, presenter, `${presenter} (several threads)`];
        return show(
            newSide,
            zoomed ?? labels.flatMap((label) => threads.filter(({ name }) => name === label))[0] ?? root,
        );
    };

    /** @param {number} newSide */
    const change = (newSide) => {
        remember({ flame: [roots.indexOf(root), newSide, zooms.get(root)?.place ?? -1].join("_") });
        return showSide(newSide);
    };

    /** @param {FlameNode} node */
    const zoomTo = (node) => {
        zooms.set(root, node);
        change(side).focus();
    };

    /**
     * @param {string[]} choices
     * @param {(choice: number) => void} choose
     */
    const segments = (choices, choose) =>
        el(
            "div",
            "segments",
            choices.map((words, each) => button({ value: `${each}` }, () => choose(each), words)),
        );
    const sides = segments(["Late", "On time"], change);
    const states = segments(["Running", "Waiting"], (each) => {
        root = roots[each];
        change(side);
    });
    const [leftTree, leftSide, leftNode] = addressed("flame").split("_").map(Number);
    if (leftTree in trees && [0, 1].includes(leftSide)) {
        [root, side] = [roots[leftTree], hasBoth ? leftSide : side];
        if (leftNode in trees[leftTree]) zooms.set(root, trees[leftTree][leftNode]);
    }
    showSide(side);
    boxes.addEventListener("pointerleave", () => showTooltip(null));
    const keys = [legendKey("more", `more in late ${noun}s`), legendKey("same", "the same"), legendKey("less", "less")];
    const basis = `${counted(flame.late_frames, "hitch")} and ${counted(flame.on_time_frames, noun)} on time`;
    const scope = flame.in_regions ? ", where the program asked for a profile" : "";
    return card(
        "flame",
        hasBoth ? `Late ${noun}s against those on time` : "Where the time went",
        [states, hasBoth && sides],
        rovingTabIndex(boxes),
        el("div", "legend", hasBoth && keys, el("div", "aside", `Mean time in a ${noun}, over ${basis}${scope}`)),
    );
}
