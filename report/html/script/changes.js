// Differences, grouped by cause.
/** @import { Change } from "./types.js" */
import { addressOf, card, exampleOf } from "./data.js";
import { badge, el, fold, inBatches, section } from "./dom.js";
import { opinionForm } from "./review.js";
import { TONES, counted, money } from "./words.js";

/** @param {Change} change */
function changeItem(change) {
    const example = exampleOf(change.id);
    const atRisk = money(change.at_risk);
    return el(
        "li",
        "panel change",
        el(
            "div",
            "count",
            el("strong", "", counted(change.cases, "case")),
            atRisk && el("span", "", `${change.unvalued ? "At least " : ""}${atRisk} at risk`),
        ),
        el(
            "div",
            "",
            el(
                "h3",
                "",
                change.title,
                " ",
                change.mark in TONES && badge(TONES[change.mark], `Marked ${change.mark}`),
            ),
            change.example && el("p", "", el("code", "", change.example)),
            change.mark_reason && el("p", "quiet", `Reason given: ${change.mark_reason}`),
            !!change.baseline_cases &&
                el("p", "quiet", `The baseline does this too, in ${counted(change.baseline_cases, "case")}.`),
            el(
                "p",
                "actions",
                example && el("a", { href: addressOf(example) }, "Open an example"),
                example && el("a", { href: `#change=${encodeURIComponent(change.id)}` }, "List its cases"),
            ),
            fold(
                "Mark this change",
                () => opinionForm("mark", { change: change.id }, "Compared with production, it is"),
                { classes: "for-screen" },
            ),
        ),
    );
}

export function changesSection() {
    const lead = card.changes.length
        ? `${counted(card.changes.length, "change")}, grouped by cause, the gravest first.`
        : "No difference was found.";
    return section(
        "changes",
        "What changed",
        lead,
        inBatches(card.changes, 10, (shown) => el("ol", "stacked", shown.map(changeItem))),
    );
}
