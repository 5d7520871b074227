// The JSON that the page carries, and the addresses of its parts.
/** @import { Card, Detail, Row } from "./types.js" */
import { byId } from "./dom.js";

/** @param {string} id */
const linesOf = (id) => (byId(id).textContent ?? "").split("\n").slice(0, -1);

/** @type {Card} */
export const card = JSON.parse(linesOf("card-data").join(""));

/** @param {Row} row */
const gravity = (row) => (row.trusted ? 0 : row.violations ? 3 : row.passed ? 1 : 2);

/** @type {Row[]} */
export const plays = linesOf("row-data")
    .map((line, index) => Object.assign(JSON.parse(line), { index }))
    .sort((a, b) => gravity(b) - gravity(a));

/** @type {Map<string, Row[]>} */
export const playsOfCase = new Map();
for (const row of plays) {
    const siblings = playsOfCase.get(row.id) ?? [];
    row.nth = siblings.push(row);
    playsOfCase.set(row.id, siblings);
}

export const changeOfId = new Map(card.changes.map((change) => [change.id, change]));

const detailLines = linesOf("detail-data");
export const detailCount = detailLines.filter(Boolean).length;

/** @param {string} changeId */
export function exampleOf(changeId) {
    const shows = (/** @type {Row} */ row) => row.causes?.includes(changeId);
    return plays.find((row) => detailLines[row.index] && shows(row)) ?? plays.find(shows);
}

/** @type {(row: Row) => Detail | undefined} */
export function detailOf(row) {
    if (!detailLines[row.index]) return undefined;
    /** @type {string[]} Those that excerpt_body() wrote once and then numbered. */
    const bodies = [];
    return JSON.parse(detailLines[row.index], (_key, value) =>
        value.n ? (bodies[value.n] ??= value.text) : value,
    );
}

/** @param {Row} row */
export const addressOf = (row) =>
    `#case=${encodeURIComponent(row.id)}${row.nth > 1 ? `&play=${row.nth}` : ""}`;

/** @param {Row} row */
export const causeTitles = (row) => (row.causes ?? []).flatMap((id) => changeOfId.get(id)?.title ?? []);
