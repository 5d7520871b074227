// What the decision rests on: the gate, the baseline, the limits of the evidence, and the runs.
/** @import { Criterion, Run } from "./types.js" */
import { addressOf, card, playsOfCase } from "./data.js";
import { badge, el, facts, inBatches, panel, section, table } from "./dom.js";
import { rateRow, rateTable, tallied } from "./measures.js";
import { capital, counted, figure, moment } from "./words.js";

export function summaryLine() {
    const candidates = card.runs.filter((run) => !run.is_baseline);
    const commits = [...new Set(candidates.map((run) => run.agent_commit.slice(0, 12)).filter(Boolean))];
    return el(
        "small",
        "",
        [
            commits.length > 0 && `Commit ${commits.join(", ")}`,
            `${counted(card.cases, "case")}, ${counted(card.plays, "play")}`,
            card.since && `since ${moment(card.since)}`,
            card.made && `reported ${moment(card.made)}`,
        ]
            .filter(Boolean)
            .join(" · "),
    );
}

/** @param {Criterion} criterion */
const criterionRow = (criterion) => [
    criterion.met ? badge("good", "Met") : badge("bad", "Missed"),
    [capital(criterion.wanted), el("small", "", `${criterion.stage} · ${criterion.name}`)],
    [criterion.found, el("small", "", criterion.remedy)],
];

export function gateSection() {
    if (!card.gate) return undefined;
    const { stage, criteria } = card.gate;
    const missedFirst = criteria.toSorted((a, b) => Number(a.met) - Number(b.met));
    const metCount = criteria.filter(({ met }) => met).length;
    return section(
        "gate",
        `The gate of the ${stage} stage`,
        `${metCount} of ${criteria.length} criteria are met. A gate tests the bound, not the estimate.`,
        el(
            "div",
            "panel flush",
            table(["Result", "Wanted", "Found"], missedFirst.map(criterionRow), "criteria"),
        ),
    );
}

/** @type {(count: number, ids: string[]) => HTMLElement} */
function withExamples(count, ids) {
    const links = ids.map((id) => {
        const rows = playsOfCase.get(id);
        return rows ? el("a", { href: addressOf(rows[0]), class: "id" }, id) : el("span", "id", id);
    });
    return el("div", "", el("strong", "", counted(count, "case")), el("p", "actions", links));
}

export function baselineSection() {
    const b = card.baseline;
    if (!b) return undefined;
    const chance = b.p_value < 0.001 ? "p < 0.001" : `p = ${b.p_value.toFixed(3)}`;
    const gap = b.is_beyond_chance
        ? `The candidate is ${b.fixed > b.broken ? "better" : "worse"} than the baseline, by more than chance (${chance}).`
        : `Any gap between the candidate and the baseline could be chance (${chance}).`;
    return section(
        "baseline",
        "Against the baseline",
        b.shared ? gap : "The two played no case in common.",
        panel(
            "",
            facts([
                ["Played by both", counted(b.shared, "case")],
                ["Fixed", withExamples(b.fixed, b.fixed_examples)],
                ["Broken", withExamples(b.broken, b.broken_examples)],
                ["Only by the candidate", b.only_candidate > 0 && figure(b.only_candidate)],
                ["Only by the baseline", b.only_baseline > 0 && figure(b.only_baseline)],
            ]),
            rateTable("Share of cases in which", "Measured", [
                rateRow("The candidate is trusted", b.candidate_trusted, "info"),
                rateRow("The baseline is trusted", b.baseline_trusted, "plain"),
                rateRow("The baseline departs from the recording", b.baseline_noise, "plain"),
                rateRow("The baseline disagrees with itself", b.baseline_unsteady, "plain"),
            ]),
        ),
    );
}

/**
 * Our own sentences quote commands between backticks.
 * @param {string} text
 */
const sentence = (text) =>
    text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? el("code", "", part) : part));

export function limitsSection() {
    const { coverage } = card;
    return section(
        "limits",
        "What this evidence cannot show",
        "",
        panel(
            "",
            el(
                "ul",
                "sentences",
                card.caveats.map((caveat) => el("li", "", sentence(caveat))),
            ),
            facts([
                ["Tools never used", coverage.unused_tools.join(", ")],
                ["Faults never met", coverage.unmet_faults.join(", ")],
                ["Dependencies not observed", coverage.unobserved_dependencies.join(", ")],
                ["Cases shed", coverage.cases_shed > 0 && figure(coverage.cases_shed)],
                ["Losses", tallied(coverage.losses)],
                ["Calls were answered by", tallied(coverage.answerers)],
            ]),
        ),
    );
}

/** @param {Run} run */
function runPanel(run) {
    const digests = [{ role: "run", name: run.name, sha256: run.sha256 }, ...run.files];
    return panel(
        "",
        el(
            "h3",
            "line",
            run.name,
            run.is_intact ? badge("good", "Intact") : badge("warn", "Not verified"),
            run.is_baseline && badge("plain", "Baseline"),
            run.is_shadow && badge("plain", "Shadow"),
            run.is_copy && badge("warn", "A copy"),
            !run.is_redacted && badge("warn", "Not redacted"),
        ),
        facts([
            ["Plays", figure(run.plays)],
            ["Problem", run.problem],
            ["Written", run.written && moment(run.written)],
            [
                "Signed by",
                run.signer && `${run.signer} (${run.is_signer_trusted ? "trusted" : "key not checked"})`,
            ],
            ["Version of understudy", run.version],
            ["Commit", run.agent_commit],
            ["Agent", run.agent_command && el("code", "", run.agent_command)],
            ["Labels", run.labels.map(({ name, value }) => `${name}=${value}`).join(", ")],
        ]),
        table(
            ["Role", "File", "SHA-256"],
            digests.map(({ role, name, sha256 }) => [role, name, el("code", "", sha256)]),
            "runs",
        ),
    );
}

export const runsSection = () =>
    section(
        "runs",
        "Runs",
        "The files that this report was made from.",
        inBatches(card.runs, 5, (shown) => el("div", "stacked", shown.map(runPanel))),
    );
