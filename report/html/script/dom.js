// The only way in which anything reaches the document: as elements that we name, and as text.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | (Leaf | Leaf[])[])[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

// Controls, and what reorders or hides in text, could make one value look like another.
const UNSEEN = /[^\P{Cc}\t\n\r]|[\u200b\u202a-\u202e\u2066-\u2069\ufeff]/gu;

/** @param {string} text */
function visible(text) {
    return text.replace(UNSEEN, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
    for (const [name, value] of Object.entries(attributes)) {
        if (value !== undefined && value !== false)
            element.setAttribute(name, value === true ? "" : String(value));
    }
    for (const leaf of content.flat(3)) {
        if (leaf instanceof Node) element.append(leaf);
        else if (typeof leaf === "string" || typeof leaf === "number") element.append(visible(String(leaf)));
    }
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes or only its classes
 * @param {Content[]} content
 */
export function el(tag, attributes = {}, ...content) {
    const named = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
    return fill(document.createElement(tag), named, content);
}

/** @type {(tag: string, attributes: Attributes, ...content: Content[]) => SVGElement} */
export const svg = (tag, attributes, ...content) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/** @type {(element: Element, ...content: Content[]) => void} */
export function replace(element, ...content) {
    element.replaceChildren();
    fill(element, {}, content);
}

/** @param {string} id */
export function byId(id) {
    const element = document.getElementById(id);
    if (!element) throw new Error(`the page has no #${id}`);
    return element;
}

/** @type {(label: string, act: () => void, classes?: string) => HTMLButtonElement} */
export function button(label, act, classes) {
    const element = el("button", { type: "button", class: classes }, label);
    element.addEventListener("click", act);
    return element;
}

/** @type {(headings: string[], rows: Content[][], classes?: string) => HTMLElement} */
export function table(headings, rows, classes = "") {
    const head = el(
        "tr",
        "",
        headings.map((heading) => el("th", { scope: "col" }, heading)),
    );
    const body = rows.map((cells) =>
        el(
            "tr",
            "",
            cells.map((cell) => el("td", "", cell)),
        ),
    );
    return el("div", "scroll", el("table", classes, el("thead", "", head), el("tbody", "", body)));
}

/**
 * Names and values. A pair with no value is left out.
 * @param {[string, Content][]} pairs
 */
export function facts(pairs) {
    const known = pairs.filter(([, value]) => value || value === 0);
    return el(
        "dl",
        "facts",
        known.map(([name, value]) => el("div", "", el("dt", "", name), el("dd", "", value))),
    );
}

/** @type {(id: string, title: string, lead: string, ...content: Content[]) => HTMLElement} */
export const section = (id, title, lead, ...content) =>
    el("section", { id }, el("h2", { tabindex: -1 }, title), lead && el("p", "lead", lead), ...content);

/** @type {(title: string, ...content: Content[]) => HTMLElement} */
export const panel = (title, ...content) => el("div", "panel", title && el("h3", "", title), ...content);

/** @typedef {"good" | "bad" | "warn" | "info" | "plain"} Tone */

/** @type {(tone: Tone, text: string) => HTMLElement} */
export const badge = (tone, text) => el("span", `badge ${tone}`, text);

/**
 * What is inside is built when it is first opened.
 * @type {(summary: Content, build: () => Content, options?: {open?: boolean, classes?: string}) => HTMLElement}
 */
export function fold(summary, build, { open = false, classes } = {}) {
    const element = el("details", { open, class: classes }, el("summary", "", summary));
    const complete = () => element.childElementCount === 1 && element.append(el("div", "inside", build()));
    element.addEventListener("toggle", complete);
    if (open) complete();
    return element;
}

/**
 * Shows items a batch at a time.
 * @template T
 * @param {T[]} items
 * @param {number} batch
 * @param {(shown: T[]) => Content} draw
 */
export function inBatches(items, batch, draw) {
    const shown = el("div", { tabindex: -1 }, draw(items.slice(0, batch)));
    let count = batch;
    const more = button(
        `Show more of the ${items.length.toLocaleString("en")}`,
        () => {
            count *= 4;
            replace(shown, draw(items.slice(0, count)));
            more.hidden = count >= items.length;
            if (more.hidden) shown.focus({ preventScroll: true });
        },
        "more",
    );
    return el("div", "", shown, items.length > batch && more);
}
