// Recorded text: laid out if it is JSON, and with its surrogates marked.
/** @import { Surrogate } from "./types.js" */
/** @import { Leaf } from "./dom.js" */
import { el } from "./dom.js";

const JSON_TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^"{}[\],:]+/gs;
const MAX_INDENT = 12;

/**
 * By tokens, since parsing would round long numbers, drop repeated keys and refuse a body that was cut.
 * @param {string} text
 */
export function indented(text) {
    if (!/^\s*(\{\s*"|\[\s*["{[])/.test(text)) return text;
    let depth = 0;
    const newLine = () => `\n${"  ".repeat(Math.max(0, Math.min(depth, MAX_INDENT)))}`;
    return text.replace(JSON_TOKEN, (token) => {
        if (token === "{" || token === "[") depth++;
        if (token === "}" || token === "]") depth--;
        if (token === "{" || token === "[" || token === ",") return token + newLine();
        if (token === "}" || token === "]") return newLine() + token;
        return token === ":" ? ": " : token.trim();
    });
}

/** @typedef {(text: string | undefined) => Leaf[]} Quote */

/**
 * @param {Surrogate[]} surrogates
 * @returns {Quote}
 */
export function quoter(surrogates) {
    const kinds = new Map(surrogates.flatMap(({ text, kind }) => (text ? [[text.toLowerCase(), kind]] : [])));
    const choices = [...kinds.keys()]
        .sort((a, b) => b.length - a.length)
        .map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    if (choices.length === 0) return (text) => [text];
    const pattern = new RegExp(`(${choices.join("|")})`, "i");
    return (text = "") =>
        text
            .split(pattern)
            .map((part, index) =>
                index % 2
                    ? el(
                          "mark",
                          { title: `A surrogate for a real value: ${kinds.get(part.toLowerCase())}` },
                          part,
                      )
                    : part,
            );
}

/**
 * The lines of a text, with those that the other lacks set apart.
 * @type {(text: string, other: string, tag: "del" | "ins", quote: Quote) => HTMLElement[]}
 */
export function comparedLines(text, other, tag, quote) {
    const bare = (/** @type {string} */ line) => line.replace(/,$/, "");
    const unmatched = indented(other).split("\n").map(bare);
    return indented(text)
        .split("\n")
        .map((line) => {
            const twin = unmatched.indexOf(bare(line));
            if (twin >= 0) unmatched.splice(twin, 1);
            return el(twin >= 0 ? "span" : tag, "row", quote(line));
        });
}

/** @type {(label: string, content: Leaf[] | Node[]) => HTMLElement} */
export const listing = (label, content) =>
    el("figure", "listing", el("figcaption", "", label), el("pre", { tabindex: 0 }, content));
