// Numbers and states, as people read them.
/** @import { Money, Rate, Row } from "./types.js" */
/** @import { Tone } from "./dom.js" */
import { badge } from "./dom.js";

/** @type {Record<string, Tone>} */
export const TONES = {
    same: "good",
    reworded: "info",
    changed: "bad",
    inconclusive: "plain",
    error: "warn",
    better: "good",
    acceptable: "info",
    worse: "bad",
    pass: "good",
    fail: "bad",
};

/** @param {number} value */
export const figure = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Never rounded to none or all, unless it is.
 * @param {number} share
 */
export function percent(share) {
    if (share > 0 && share < 0.001) return "<0.1%";
    if (share < 1 && share > 0.999) return ">99.9%";
    return `${Number((share * 100).toFixed(1))}%`;
}

/**
 * Bounds are rounded outwards, so that they never claim more than the evidence does.
 * @type {(share: number, round: (value: number) => number) => string}
 */
function bound(share, round) {
    const scale = share < 0.1 || share > 0.99 ? 100 : 10;
    return `${round(Number((share * 100 * scale).toFixed(6))) / scale}%`;
}

/** @param {Rate} rate */
export const atLeast = (rate) => bound(rate.lower95, Math.floor);

/** @param {Rate} rate */
export const atMost = (rate) => bound(rate.upper95, Math.ceil);

/** @param {number} ms */
export const duration = (ms) =>
    ms < 1000 ? `${figure(ms < 10 ? ms : Math.round(ms))} ms` : `${figure(ms / 1000)} s`;

/**
 * It stays text, since it is exact.
 * @param {string} amount
 */
const grouped = (amount) => amount.replace(/\d+/, (whole) => BigInt(whole).toLocaleString("en"));

/** @param {Money[]} sums */
export const money = (sums = []) =>
    sums.map((sum) => `${grouped(sum.amount)} ${sum.currency ?? ""}`.trim()).join(" + ");

/** @param {string} time in RFC 3339 */
export const moment = (time) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

/** @param {string} word */
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** @param {Row} row */
export const awaitsGrade = (row) => row.outcome === "reworded" && !row.grade && !row.trusted;

/** @param {Row} row */
export function standing(row) {
    if (row.trusted) return badge("good", "Trusted");
    if (row.violations) return badge("bad", "Violation");
    if (row.passed && awaitsGrade(row)) return badge("info", "To grade");
    if (row.outcome === "inconclusive") return badge("plain", "Inconclusive");
    return row.outcome === "error" ? badge("warn", "Error") : badge("bad", "Failed");
}

/**
 * Which of a case's plays this is; empty for a plain first one.
 * @param {Row} row
 */
export const playName = (row) =>
    [row.repeat && `repeat ${row.repeat}`, row.seed && `seed ${row.seed}`].filter(Boolean).join(", ");
