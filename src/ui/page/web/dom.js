// Building elements. Every string goes in as a text node or an attribute's value, and never as markup.

/** @typedef {Node | string | null | undefined | false | 0} Child */

/**
 * Spells out control characters and changes of direction, as the terminal's report does.
 * @param {string} text
 */
export function inert(text) {
    return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) => {
        const code = character.charCodeAt(0).toString(16).padStart(2, "0");
        return code.length > 2 ? `\\u${code}` : `\\x${code}`;
    });
}

/**
 * Replaces an element's children.
 * @template {Element} T
 * @param {T} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren();
    for (const child of children.flat()) if (child) parent.append(typeof child === "string" ? inert(child) : child);
    return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes or just the classes
 * @param {(Child | Child[])[]} children
 */
export function el(tag, attributes, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes))
        if (value) element.setAttribute(name, inert(value));
    return fill(element, ...children);
}

/**
 * @param {string | Record<string, string>} attributes
 * @param {() => void} action
 * @param {(Child | Child[])[]} children
 */
export function button(attributes, action, ...children) {
    const element = el("button", attributes, ...children);
    element.addEventListener("click", action);
    return element;
}

/**
 * @param {Styled} text
 * @returns {Span[]}
 */
function spansOf(text) {
    return typeof text === "string" ? [["", text]] : text;
}

/** @param {Styled} text */
export function plain(text) {
    return spansOf(text)
        .map(([, words]) => words)
        .join("");
}

/**
 * The spans between two offsets of the plain text.
 * @param {Styled} text
 * @param {number} start
 * @param {number} end
 * @returns {Span[]}
 */
export function sliceStyled(text, start, end) {
    let offset = 0;
    return spansOf(text).flatMap(([style, words]) => {
        const part = words.slice(Math.max(start - offset, 0), Math.max(end - offset, 0));
        offset += words.length;
        return part ? [[style, part]] : [];
    });
}

/** @param {Styled} text */
export function firstLine(text) {
    return sliceStyled(text, 0, plain(text).split("\n")[0].length);
}

/**
 * Lets a long name wrap at its punctuation, or failing that at its capitals, so that no word of it is cut.
 * @param {string} text
 * @returns {(Node | string)[]}
 */
export function breakable(text) {
    const parts = text
        .split(/(?<=\S{5}(?:::|[_/.(,+]))(?=[^\s\d:.]\S{2})/)
        .flatMap((part) => (/\S{21}/.test(part) ? part.split(/(?<=[a-z])(?=[A-Z])/) : [part]));
    return parts.flatMap((part, at) => (at ? [el("wbr", ""), part] : [part]));
}

/**
 * An element for each span, without the text's leading and trailing newlines.
 * @param {Styled} text
 * @returns {Node[]}
 */
export function styled(text) {
    const whole = plain(text);
    return sliceStyled(text, whole.search(/[^\n]|$/), whole.search(/\n*$/)).map(([style, words]) => {
        const span = el("span", style);
        span.append(...breakable(words));
        return span;
    });
}

/**
 * A heading that starts with ">" is of a column of numbers.
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
export function table(headings, rows) {
    const classes = headings.map((heading) => (heading.startsWith(">") ? "number" : ""));
    const head = headings.map((heading, column) => el("th", classes[column], heading.replace(/^>/, "")));
    const body = rows.map((cells) =>
        el(
            "tr",
            "",
            cells.map((cell, column) => el("td", classes[column], typeof cell === "string" ? breakable(cell) : cell)),
        ),
    );
    return el(
        "table",
        "",
        headings.some((heading) => /[^>]/.test(heading)) && el("thead", "", el("tr", "", head)),
        el("tbody", "", body),
    );
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child | Child[]} aside what stands to the right of the title
 * @param {(Child | Child[])[]} children
 */
export function card(id, title, aside, ...children) {
    const header = el("header", "", el("h2", "", title), el("div", "aside", aside));
    return el("section", { id, class: "card", "aria-label": title }, header, ...children);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export function panel(title, ...children) {
    return el("div", "panel", el("h3", "", title), ...children);
}

/** @param {(Child | Child[])[]} children */
export function note(...children) {
    return el("p", "note", ...children);
}

/**
 * @param {number} share from 0 to 1
 * @param {string} classes
 */
export function meter(share, classes = "") {
    const bar = el("span", "");
    bar.style.width = `${100 * (share || 0)}%`;
    return el("span", `meter ${classes}`, share > 0 && bar);
}

/**
 * Makes a group of buttons one stop of the Tab key, inside which the arrows move.
 * @param {HTMLElement} group
 * @param {boolean} isColumn in which case left and right are left to the graph
 */
export function rovingTabIndex(group, isColumn = false) {
    const buttons = () => [...group.querySelectorAll("button")];
    /** @param {Element | null | undefined} chosen */
    const choose = (chosen) => buttons().forEach((each) => (each.tabIndex = each === chosen ? 0 : -1));
    choose(group.querySelector('[aria-pressed="true"]') ?? buttons()[0]);
    group.addEventListener("focusin", () => choose(document.activeElement));
    group.addEventListener("keydown", (event) => {
        const all = buttons();
        const at = all.findIndex((each) => each === document.activeElement);
        /** @type {Record<string, number>} */
        const places = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: -1 };
        if (!(event.key in places) || event.altKey || event.shiftKey) return;
        if (isColumn && ["ArrowLeft", "ArrowRight"].includes(event.key)) return;
        event.preventDefault();
        (event.key === "End" ? all.at(-1) : all[places[event.key]])?.focus();
    });
    return group;
}

export const announcer = el("div", { class: "unseen", "aria-live": "polite" });
export const tooltip = el("div", { class: "tooltip", hidden: "hidden" });

/**
 * With no children, hides it.
 * @param {MouseEvent | null} event
 * @param {(Child | Child[])[]} children
 */
export function showTooltip(event, ...children) {
    tooltip.hidden = !event || !children.length;
    if (!event || tooltip.hidden) return;
    fill(tooltip, ...children);
    const left = Math.min(event.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 8);
    const fitsBelow = event.clientY + 26 + tooltip.offsetHeight < innerHeight;
    tooltip.style.translate = `${left}px ${event.clientY + (fitsBelow ? 18 : -10 - tooltip.offsetHeight)}px`;
}
