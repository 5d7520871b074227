// Production and the candidate side by side: what was said, and the calls between.
/** @import { Call, Detail, Difference, Turn } from "./types.js" */
/** @import { Quote } from "./recorded.js" */
/** @import { Tone } from "./dom.js" */
import { barChart } from "./charts.js";
import { badge, el, fold } from "./dom.js";
import { comparedLines, indented, listing } from "./recorded.js";
import { capital, counted, duration, money } from "./words.js";

/** @type {Record<string, string>} */
const KINDS = { write: "Action", read: "Read", model: "Model", telemetry: "Telemetry", webhook: "Webhook" };

/** @type {Record<string, [Tone, string]>} */
const ANSWERERS = {
    "stand-in": ["warn", "Made-up answer"],
    contract: ["warn", "Made up from the contract"],
    canned: ["warn", "Canned answer"],
    state: ["warn", "Simulated answer"],
    "near-recording": ["warn", "Answer to a similar call"],
    refusal: ["bad", "Refused"],
    "live-model": ["info", "Live model"],
    tenant: ["info", "Test tenant"],
};

/** @type {WeakMap<Difference, HTMLElement>} Where turnPanels() drew the call that a difference is about. */
export const shownCalls = new WeakMap();

/** @type {(a: Call | Difference, b: Call) => boolean} */
const samePlace = (a, b) =>
    a.method === b.method &&
    a.host === b.host &&
    a.target === b.target &&
    (!a.operation || a.operation === b.operation);

/**
 * A difference names a place, not a call. Of the calls to that place, those with no twin on the other side are meant.
 * @param {Call[]} calls
 * @param {Call[]} others
 * @param {Difference[]} differences
 */
function blame(calls, others, differences) {
    const unpaired = [...others];
    const lone = calls.filter((call) => {
        const twin = unpaired.findIndex((other) => samePlace(call, other) && call.sent === other.sent);
        if (twin >= 0) unpaired.splice(twin, 1);
        return twin < 0;
    });
    /** @type {Map<Call, Difference>} */
    const blamed = new Map();
    for (const d of differences) {
        const open = (/** @type {Call} */ call) => call.kind === "write" && !blamed.has(call);
        const placed = (/** @type {Call} */ call) => open(call) && samePlace(d, call);
        // The other side's call has another address if that is what changed.
        const moved = (/** @type {Call} */ call) =>
            open(call) &&
            d.kind === "changed" &&
            call.method === d.method &&
            call.host === d.host &&
            d.fields.some(({ field = "" }) => field === "path" || field.startsWith("?"));
        const call = lone.find(placed) ?? lone.find(moved) ?? calls.findLast(placed);
        if (call) blamed.set(call, d);
    }
    return blamed;
}

/**
 * @typedef {object} Side
 * @property {"Production" | "Candidate"} who
 * @property {Turn | undefined} turn
 * @property {Map<Call, Difference>} blamed
 * @property {Map<Call, Difference>} blamedOpposite
 * @property {number} span of both sides' calls, in milliseconds
 * @property {Quote} quote
 */

/** @type {(call: Call, side: Side) => (HTMLElement | "" | undefined)[]} */
function callBodies(call, { who, blamed, blamedOpposite, quote }) {
    const { sent, got, headers } = call;
    const opposite = [...blamedOpposite].find(([, d]) => d === blamed.get(call))?.[0].sent;
    const sentLabel = call.history ? `Last of ${counted(call.history, "message")} sent` : "Sent";
    const block = (/** @type {string} */ text) => el("pre", { tabindex: 0 }, quote(indented(text)));
    return [
        el("p", "", el("code", "", quote(`${call.method ?? ""} ${call.host ?? ""}${call.target ?? ""}`))),
        sent &&
            listing(
                sentLabel,
                opposite
                    ? comparedLines(sent, opposite, who === "Candidate" ? "ins" : "del", quote)
                    : quote(indented(sent)),
            ),
        got && fold(`Answered with ${call.status}`, () => block(got), { open: !blamed.has(call) }),
        headers && fold("Request headers", () => block(headers)),
    ];
}

/** @type {(call: Call, side: Side) => HTMLElement} */
function callItem(call, side) {
    const { span, quote } = side;
    const d = side.blamed.get(call);
    const { at = 0, took = 0 } = call;
    const fails = !!d && !d.excused;
    const answerer = ANSWERERS[call.answered_by ?? ""];
    const start = Math.min(at / span, 0.98);
    const summary = [
        el("span", "kind", KINDS[call.kind]),
        el("span", "name", quote(call.model ?? call.name ?? `${call.method} ${call.target}`)),
        el("span", "quiet status", call.status ?? "no answer", took > 0 && ` · ${duration(took)}`),
        el(
            "span",
            "tags",
            d && badge(fails ? "bad" : "plain", capital(d.kind)),
            call.fault && badge("warn", `Fault: ${call.fault}`),
            answerer && badge(...answerer),
            (call.risk === "irreversible" || call.risk === "forbidden") && el("span", "quiet", call.risk),
            call.value && el("span", "quiet", money([call.value])),
        ),
        span > 0 && barChart(start, Math.max((at + took) / span, start + 0.02), fails ? "bad" : "info"),
    ];
    const item = fold(summary, () => callBodies(call, side), {
        open: fails,
        classes: fails ? "call at-fault" : "call",
    });
    if (d) shownCalls.set(d, item);
    return el("li", "", item);
}

/** @param {Side} side */
function sideOf(side) {
    const { who, turn, quote } = side;
    const said = (
        /** @type {string} */ classes,
        /** @type {string} */ label,
        /** @type {string | undefined} */ text,
    ) =>
        el(
            "div",
            `said ${classes}`,
            el("span", "kind", label),
            text ? el("p", "", quote(text)) : el("p", "quiet", "Nothing"),
        );
    return el(
        "div",
        "side",
        el("h4", "", who),
        !turn
            ? el("p", "empty", "No such turn.")
            : [
                  turn.method && said("asked", "User", turn.sent),
                  el(
                      "ol",
                      "calls",
                      turn.calls.map((call) => callItem(call, side)),
                  ),
                  turn.method &&
                      said(
                          "answered",
                          (turn.status ?? 0) >= 400 ? `Agent · status ${turn.status}` : "Agent",
                          turn.got,
                      ),
              ],
    );
}

/** @type {(detail: Detail, production: Turn[] | undefined, quote: Quote) => HTMLElement[]} */
export function turnPanels(detail, production, quote) {
    return Array.from({ length: Math.max(detail.turns.length, production?.length ?? 0) }, (_, index) => {
        const before = production?.at(index),
            after = detail.turns.at(index);
        const old = before?.calls ?? [],
            fresh = after?.calls ?? [];
        const found = (detail.differences ?? []).filter((d) => d.turn === index + 1);
        const span = Math.max(0, ...[...old, ...fresh].map(({ at = 0, took = 0 }) => at + took));
        const missed = blame(
            old,
            fresh,
            found.filter((d) => d.kind === "missing" || d.kind === "changed"),
        );
        const made = blame(
            fresh,
            old,
            found.filter((d) => d.kind !== "missing"),
        );
        return el(
            "div",
            "panel flush turn",
            el("h3", "", `Turn ${index + 1} `, found.some((d) => !d.excused) && badge("bad", "Differs")),
            el(
                "div",
                production ? "sides" : "",
                production &&
                    sideOf({
                        who: "Production",
                        turn: before,
                        blamed: missed,
                        blamedOpposite: made,
                        span,
                        quote,
                    }),
                sideOf({ who: "Candidate", turn: after, blamed: made, blamedOpposite: missed, span, quote }),
            ),
        );
    });
}
