// The view of one play of a case.
/** @import { Detail, Row } from "./types.js" */
/** @import { Content } from "./dom.js" */
import { addressOf, card, causeTitles, detailOf, playsOfCase } from "./data.js";
import { button, el, facts, inBatches, panel, section } from "./dom.js";
import { effectPanels } from "./effects.js";
import { findingsPanel } from "./findings.js";
import { neighbour } from "./list.js";
import { quoter } from "./recorded.js";
import { opinionForm } from "./review.js";
import { turnPanels } from "./timeline.js";
import { capital, money, playName, standing } from "./words.js";

/** @param {string} command */
function commandBox(command) {
    const code = el("code", "", command);
    const status = el("span", { role: "status", class: "quiet" });
    const copy = button("Copy", async () => {
        try {
            await navigator.clipboard.writeText(code.textContent ?? ""); // what is shown, and nothing unseen
            status.textContent = "Copied";
        } catch {
            getSelection()?.selectAllChildren(code);
            status.textContent = "Selected: copy it with the keyboard";
        }
    });
    return el("div", "command", code, status, copy);
}

/** @param {string} word */
const shellWord = (word) => (/^[\w./:=@+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * A run holds the command that replays a play only if it failed.
 * @type {(row: Row, command?: string) => HTMLElement}
 */
function commandSection(row, command) {
    if (command) return section("replay", "Replay it", "", commandBox(command));
    const run = card.runs[row.run ?? 0].name.replace(/^-./, "./$&");
    const id = row.id.startsWith("-") ? `--case=${row.id}` : row.id;
    return section(
        "replay",
        "See it in a terminal",
        "",
        commandBox(`understudy show ${shellWord(run)} ${shellWord(id)}`),
    );
}

/** @param {Row} row */
function playNavigation(row) {
    /** @type {(label: string, step: number) => HTMLElement | undefined} */
    function link(label, step) {
        const to = neighbour(row, step);
        return to && el("a", { href: addressOf(to) }, label);
    }
    return el(
        "nav",
        { class: "actions for-screen", "aria-label": "Other cases" },
        el("a", { href: "#cases", class: "back" }, "← All cases"),
        link("Previous", -1),
        link("Next", 1),
    );
}

/** @param {Row} row */
function otherPlays(row) {
    const siblings = playsOfCase.get(row.id) ?? [];
    return (
        siblings.length > 1 &&
        inBatches(siblings, 12, (shown) =>
            el(
                "nav",
                { class: "siblings", "aria-label": "Plays of this case" },
                shown.map((other) =>
                    el(
                        "a",
                        { href: addressOf(other), "aria-current": other === row && "page" },
                        playName(other) || "first play",
                        " ",
                        standing(other),
                    ),
                ),
            ),
        )
    );
}

/** @type {(row: Row, detail: Detail | undefined) => HTMLElement} */
function playHeading(row, detail) {
    return el(
        "header",
        "",
        el("p", "eyebrow", "Case ", el("span", "id", row.id)),
        el(
            "h1",
            { tabindex: -1 },
            causeTitles(row).slice(0, 3).join("; ") || capital(row.outcome),
            " ",
            standing(row),
        ),
        facts([
            ["Outcome", capital(row.outcome)],
            ["At risk", money(row.at_risk)],
            ["Category", row.category],
            ["Market", row.market],
            ["After a fault", detail?.recovery],
            ["Marked", row.mark && [row.mark, detail?.mark_reason].filter(Boolean).join(": ")],
            ["Graded", row.grade],
            ["Blast radius", detail?.blast],
            ["Run", card.runs[row.run ?? 0]?.name],
        ]),
        otherPlays(row),
    );
}

/** @type {(row: Row, detail: Detail) => Content[]} */
function playSections(row, detail) {
    const quote = quoter(detail.surrogates);
    const isPlainSame =
        row.outcome === "same" &&
        !row.faulted &&
        !detail.differences &&
        !detail.proposed &&
        detail.checks.every((check) => check.violation);
    const production = detail.baseline ?? (isPlainSame ? detail.turns : undefined);
    const lead = [
        !production && "The run does not hold production's side of this case.",
        production &&
            !detail.baseline &&
            "Both did the same, so the run holds one copy, shown on both sides.",
        detail.surrogates.length > 0 && "Text with a dotted line is a surrogate for personal data.",
    ]
        .filter(Boolean)
        .join(" ");
    const turns = turnPanels(detail, production, quote);
    const findings = findingsPanel(detail, quote); // which points to the calls just drawn
    const effects = effectPanels(detail, quote);
    return [
        detail.incomplete && el("p", "note", "This case is too long to show whole. The run holds the rest."),
        findings && section("findings", "Findings", "", findings),
        commandSection(row, detail.command),
        turns.length > 0 &&
            section("conversation", "Conversation and calls", lead, el("div", "stacked", turns)),
        effects.length > 0 &&
            section("effects", "What the candidate would have done", "", el("div", "stacked", effects)),
    ];
}

/** @type {(row: Row) => Content[]} */
export function playView(row) {
    const detail = detailOf(row);
    const grading =
        row.outcome === "reworded" &&
        opinionForm("grade", { case: row.id, prose: row.prose }, "By the rubric, the new wording gets a");
    return [
        playNavigation(row),
        playHeading(row, detail),
        ...(detail
            ? playSections(row, detail)
            : [
                  el("p", "note", "The details of this play were left out to keep the page small."),
                  commandSection(row),
              ]),
        section(
            "judge",
            "Your review",
            "",
            panel(
                "",
                grading,
                opinionForm(
                    "mark",
                    { case: row.id, causes: row.causes ?? [] },
                    "Compared with production, this case is",
                ),
            ),
        ),
    ];
}
