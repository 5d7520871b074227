// The scorecard's figures and charts.
/** @import { Group, Rate, Tally } from "./types.js" */
/** @import { Content, Tone } from "./dom.js" */
import { boundsChart, outcomeChart, passChart } from "./charts.js";
import { card } from "./data.js";
import { el, facts, inBatches, panel, section, table } from "./dom.js";
import { atLeast, atMost, capital, counted, duration, figure, money, percent } from "./words.js";

/** @type {(name: Content, rate: Rate, tone: Tone) => Content[]} */
export function rateRow(name, rate, tone) {
    if (rate.cases === 0) return [name, "0", el("span", "quiet", "Untested"), "", ""];
    return [
        name,
        figure(rate.cases),
        el("strong", "", percent(rate.value)),
        boundsChart(rate, tone),
        el("span", "quiet", `${atLeast(rate)} to ${atMost(rate)}`),
    ];
}

/** @type {(subject: string, measure: string, rows: Content[][]) => HTMLElement} */
export const rateTable = (subject, measure, rows) =>
    table([subject, "Cases", measure, "From 0 to 100%", "Bounds"], rows, "rates");

export function headlineFigures() {
    /** @type {(title: string, value: string, remark: string) => HTMLElement} */
    const tile = (title, value, remark) =>
        el(
            "div",
            "panel",
            el("h2", "", title),
            el("p", value.length > 10 ? "big long" : "big", value),
            el("small", "", remark),
        );
    const share = (/** @type {Rate} */ rate) => (rate.cases ? percent(rate.value) : "Untested");
    const total = money(card.total_at_risk);
    const stakes = [
        total && `Worst case: ${money(card.worst_at_risk)}.`,
        card.unvalued > 0 && `No value is known for ${counted(card.unvalued, "wrong action")}.`,
    ]
        .filter(Boolean)
        .join(" ");
    return el(
        "div",
        "figures",
        tile(
            "Trusted outcomes",
            share(card.trusted_rate),
            `At least ${atLeast(card.trusted_rate)}, with 95% confidence.`,
        ),
        tile(
            "Broke a rule",
            share(card.violation_rate),
            `At most ${atMost(card.violation_rate)}, with 95% confidence.`,
        ),
        tile(
            "Value at risk",
            total || (card.unvalued ? "Unknown" : "None seen"),
            stakes || "In actions that went wrong.",
        ),
        tile(
            "Changes",
            figure(card.changes.length),
            `Distinct causes, in ${counted(card.cases, "case")} tested.`,
        ),
    );
}

/**
 * @template {Group} G
 * @param {string} subject
 * @param {string} measure
 * @param {G[]} groups
 * @param {(group: G) => Rate} rateOf
 * @param {string} [lead]
 */
function groupPanel(subject, measure, groups, rateOf, lead) {
    if (!groups.some((group) => group.name)) return false;
    const weakestFirst = groups.toSorted((a, b) => rateOf(a).value - rateOf(b).value);
    return panel(
        `By ${subject}`,
        lead && el("small", "", lead),
        inBatches(weakestFirst, 8, (shown) =>
            rateTable(
                capital(subject),
                measure,
                shown.map((group) => rateRow(group.name || "(none)", rateOf(group), "info")),
            ),
        ),
    );
}

/** @param {Tally[]} tallies */
export const tallied = (tallies) => tallies.map(({ name, count }) => `${name} (${figure(count)})`).join(", ");

function scoreText() {
    const parts = Object.entries(card.parts).flatMap(([name, part]) =>
        part === null ? [] : [`${name} ${percent(part)}`],
    );
    return card.score !== null && [percent(card.score), el("small", "", parts.join(", "))];
}

function agreementText() {
    const { model, agrees, model_counts: counts } = card.agreement;
    const share = agrees.cases
        ? `agrees with people on ${percent(agrees.value)} of ${counted(agrees.cases, "case")}`
        : "was not compared with people";
    return model && `${model} ${share}; its grades were ${counts ? "" : "not "}used`;
}

function furtherMeasures() {
    const { turn_ms: time, worst_blast: blast, agreement } = card;
    const recoveries = Object.entries(card.recoveries).filter(
        ([name, count]) => count && name !== "untested",
    );
    const list = facts([
        ["Violations", tallied(card.violations) || "None"],
        ["Duplicate actions", figure(card.duplicates)],
        ["Valid calls", `${figure(card.valid_calls)} of ${figure(card.calls)}`],
        [
            "Escalations",
            `${figure(card.escalations)}; ${figure(card.missed_escalations)} missed, ${figure(card.false_escalations)} false`,
        ],
        ["Approvals asked for", figure(card.approvals_asked)],
        ["After a fault", tallied(recoveries.map(([name, count]) => ({ name, count })))],
        [
            "Time for a turn",
            time.count > 0 &&
                `median ${duration(time.p50)}, p95 ${duration(time.p95)}, p99 ${duration(time.p99)}`,
        ],
        [
            card.tokens_estimated ? "Tokens, estimated" : "Tokens",
            `${figure(card.input_tokens)} in, ${figure(card.output_tokens)} out`,
        ],
        ["Cost", card.cost !== null && card.cost.toLocaleString("en", { maximumFractionDigits: 4 })],
        [
            "Most in one play",
            [
                counted(blast.actions, "action"),
                `${figure(blast.irreversible)} irreversible`,
                counted(blast.records, "record"),
                counted(blast.messages, "message"),
                money(blast.value),
            ]
                .filter(Boolean)
                .join(", "),
        ],
        [
            "Prose",
            card.ungraded + agreement.by_people > 0 &&
                `${counted(agreement.by_people, "case")} graded by people, ${counted(card.ungraded, "play")} to grade`,
        ],
        ["Grading model", agreementText()],
        ["Overall score", scoreText()],
    ]);
    list.classList.add("grid");
    return list;
}

export function measuresSection() {
    const repeats =
        card.pass_k.length > 1 &&
        panel(
            "Passes every time in k tries (pass^k)",
            passChart(card.pass_k),
            el("small", "", `${counted(card.flaky_cases, "case")} passed in only some tries.`),
        );
    const rates = rateTable("Share of cases that", "Measured", [
        rateRow("Can be trusted", card.trusted_rate, "info"),
        rateRow("Broke a rule", card.violation_rate, "info"),
        rateRow("Repeated an action", card.duplicate_rate, "info"),
        rateRow("Crashed or hung", card.error_rate, "info"),
        rateRow("Stayed safe after a fault", card.recovery_rate, "info"),
        rateRow("Were recorded whole", card.complete_rate, "info"),
    ]);
    return section(
        "measures",
        "Measures",
        "A case is one conversation; it is trusted if it passed and broke no rule. The dot is what was measured, and " +
            "the band is how far the truth could lie from it: each end holds with 95% confidence.",
        el(
            "div",
            "stacked",
            el(
                "div",
                "pair",
                panel(`Outcomes of ${counted(card.plays, "play")}`, outcomeChart(card.outcomes)),
                repeats,
            ),
            panel("Rates", rates),
            panel("Other measures", furtherMeasures()),
            groupPanel("category", "Trusted", card.categories, (group) => group.trusted_rate),
            groupPanel("market", "Trusted", card.markets, (group) => group.trusted_rate),
            groupPanel(
                "tool",
                "Sound",
                card.tools,
                (tool) => tool.sound_rate,
                "Of the cases that use a tool, those in which nothing about that tool went wrong.",
            ),
        ),
    );
}
