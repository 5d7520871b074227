// What the verdict found in one play: violations, expectations and differences.
/** @import { Check, Detail, Difference } from "./types.js" */
/** @import { Quote } from "./recorded.js" */
import { badge, button, el, fold, panel, table } from "./dom.js";
import { listing } from "./recorded.js";
import { shownCalls } from "./timeline.js";
import { capital } from "./words.js";

/** @type {(d: Difference, quote: Quote, fails: boolean) => HTMLElement} */
function differenceItem(d, quote, fails) {
    const value = (/** @type {string | undefined} */ text, /** @type {"del" | "ins"} */ tag) =>
        text ? el(tag, "", quote(text)) : el("span", "quiet", "absent");
    const rows = d.fields.map((change) => [
        el("code", "", change.field),
        value(change.before, "del"),
        value(change.after, "ins"),
    ]);
    const notes = [
        d.turn && `turn ${d.turn}`,
        d.excused && "explained by a fault",
        d.consequence && "follows an earlier difference",
    ];
    const call = shownCalls.get(d);
    const showCall = () => {
        call?.querySelector("summary")?.focus({ preventScroll: true });
        call?.scrollIntoView();
    };
    return el(
        "li",
        "",
        el(
            "p",
            "line",
            badge(fails && !d.excused ? "bad" : "plain", capital(d.kind)),
            el(
                "code",
                "",
                quote([d.method, `${d.host ?? ""}${d.target ?? ""}`, d.operation].filter(Boolean).join(" ")),
            ),
            el("span", "quiet", notes.filter(Boolean).join(" · ")),
            call && button("Show the call", showCall, "link"),
        ),
        rows.length > 0 && table(["Field", "Production", "Candidate"], rows, "fields"),
    );
}

/** @type {(check: Check, quote: Quote) => HTMLElement} */
function checkItem(check, quote) {
    const label = check.violation ? "Violation" : check.met ? "Met" : "Not met";
    return el(
        "li",
        "line",
        badge(check.met ? "good" : "bad", label),
        el("strong", "", quote(check.text)),
        el("span", "", quote(check.detail)),
    );
}

/** @type {(detail: Detail, quote: Quote) => HTMLElement | false} */
export function findingsPanel(detail, quote) {
    /** @type {(title: string, found: Difference[] | undefined, open: boolean) => HTMLElement | undefined} */
    const lesser = (title, found, open) =>
        found &&
        fold(
            `${title} (${found.length})`,
            () =>
                el(
                    "ul",
                    "findings",
                    found.map((d) => differenceItem(d, quote, false)),
                ),
            { open },
        );
    /** @type {(label: string, texts?: string[]) => HTMLElement[]} */
    const remarks = (label, texts = []) =>
        texts.map((text) => el("li", "line", badge("warn", label), el("span", "", quote(text))));

    const items = [
        ...remarks("Reason", detail.reason ? [detail.reason] : []),
        ...detail.checks.map((check) => checkItem(check, quote)),
        ...(detail.differences ?? []).map((d) => differenceItem(d, quote, true)),
        ...remarks("Fault", detail.faults),
        ...remarks("Doubt", detail.doubts),
        ...remarks("Warning", detail.warnings),
    ];
    const rest = [
        detail.agent_output && listing("The agent's last output", quote(detail.agent_output)),
        lesser("Actions that were only reworded", detail.reworded, true),
        lesser("Proposed actions", detail.proposed, true),
        lesser("Differences in replies", detail.replies, !detail.differences),
        lesser("Differences in prompts", detail.prompts, false),
        lesser("Differences that the configuration ignores", detail.ignored, false),
    ].filter(Boolean);
    return items.length + rest.length > 0 && panel("", el("ul", "findings", items), rest);
}
