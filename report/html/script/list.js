// The cases: searched, filtered, and drawn one page at a time.
/** @import { Row } from "./types.js" */
import { addressOf, card, causeTitles, changeOfId, detailCount, plays } from "./data.js";
import { button, el, replace, section, table } from "./dom.js";
import { awaitsGrade, capital, counted, figure, money, playName, standing } from "./words.js";

const PAGE_ROWS = 15;

const hasStakes = plays.some((row) => row.at_risk);
const headings = ["Case", "Result", "What happened", ...(hasStakes ? ["At risk"] : [])];

/**
 * @param {string} label
 * @param {(row: Row) => (string | false | undefined)[]} valuesOf
 * @param {(value: string) => string} nameOf
 */
function newFilter(label, valuesOf, nameOf = (value) => value) {
    const values = [...new Set(plays.flatMap(valuesOf))].flatMap((value) => (value ? [value] : []));
    const options = values
        .map((value) => ({ value, name: nameOf(value) }))
        .sort((a, b) => a.name.localeCompare(b.name));
    const select = el(
        "select",
        "",
        el("option", { value: "" }, "All"),
        options.map(({ value, name }) => el("option", { value }, name)),
    );
    return { select, valuesOf, field: el("label", { hidden: values.length === 0 }, label, select) };
}

const changeFilter = newFilter(
    "Change",
    (row) => row.causes ?? [],
    (id) => changeOfId.get(id)?.title ?? id,
);
const filters = [
    newFilter(
        "Result",
        (row) => [
            row.trusted ? "trusted" : "not trusted",
            row.outcome,
            !!row.violations && "violation",
            row.faulted && "met a fault",
            awaitsGrade(row) && "to grade",
        ],
        capital,
    ),
    changeFilter,
    newFilter("Category", (row) => [row.category]),
    newFilter("Market", (row) => [row.market]),
    newFilter("Tool", (row) => row.tools ?? []),
];
export const searchBox = el("input", { type: "search", placeholder: "Id, tool, change or first words" });
const listed = el("div", "panel flush");
const position = el("span", { role: "status", class: "quiet" });
const earlier = button("Previous", () => showPage(pageStart - PAGE_ROWS));
const later = button("Next", () => showPage(pageStart + PAGE_ROWS));

let matches = plays;
let pageStart = 0;
/** @type {string[] | undefined} */
let searchable;

/** @param {Row} row */
function cellsOf(row) {
    const found = causeTitles(row).join("; ") || capital(row.outcome);
    const about = [row.category, row.market, playName(row)].filter(Boolean).join(" · ");
    return [
        [el("a", { href: addressOf(row), class: "id clamp" }, row.id), el("small", "clamp", about)],
        standing(row),
        [el("span", "clamp", found), el("small", "one-line", row.opening)],
        ...(hasStakes ? [money(row.at_risk)] : []),
    ];
}

/** @param {number} start */
function showPage(start) {
    if (start < 0 || (start > 0 && start >= matches.length)) return;
    pageStart = start;
    const shown = matches.slice(start, start + PAGE_ROWS);
    replace(
        listed,
        shown.length ? table(headings, shown.map(cellsOf), "cases") : el("p", "empty", "No case matches."),
    );
    position.textContent = shown.length
        ? `${figure(start + 1)}–${figure(start + shown.length)} of ${counted(matches.length, "play")}`
        : "0 plays";
    // Not `disabled`, which would take the focus away.
    earlier.ariaDisabled = String(start === 0);
    later.ariaDisabled = String(start + PAGE_ROWS >= matches.length);
}

/** @param {Row} row */
const wordsOf = (row) =>
    [row.id, row.outcome, row.category, row.market, row.opening, row.tools, causeTitles(row)]
        .flat()
        .join("\n")
        .toLowerCase();

function narrow() {
    const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = filters.filter(({ select }) => select.value);
    if (words.length) searchable ??= plays.map(wordsOf);
    matches = plays.filter(
        (row, place) =>
            words.every((word) => searchable?.[place].includes(word)) &&
            chosen.every(({ select, valuesOf }) => valuesOf(row).includes(select.value)),
    );
    showPage(0);
}

/** @param {string} id */
export function listChange(id) {
    searchBox.value = "";
    for (const filter of filters) filter.select.value = filter === changeFilter ? id : "";
    narrow();
}

/** @type {(row: Row, step: number) => Row | undefined} */
export const neighbour = (row, step) =>
    matches.includes(row) ? matches[matches.indexOf(row) + step] : undefined;

function leftOut() {
    const unlisted = card.plays - plays.length;
    const unopened = plays.length - detailCount;
    const parts = [
        unlisted > 0 && `${counted(unlisted, "play")} from this list`,
        unopened > 0 && `the details of ${counted(unopened, "listed play")}`,
    ].filter(Boolean);
    return (
        parts.length > 0 &&
        el(
            "p",
            "note",
            `To stay small, this page leaves out ${parts.join(", and ")}. ` +
                "Failures were kept first, and the figures count every play.",
        )
    );
}

export function casesSection() {
    const controls = el(
        "div",
        { class: "filters", role: "search" },
        el("label", "grow", "Search", searchBox),
        filters.map(({ field }) => field),
    );
    controls.addEventListener("input", narrow);
    showPage(0);
    return section(
        "cases",
        "Cases",
        "One row for each time that a case was played, failures first.",
        leftOut(),
        controls,
        listed,
        el("div", "pager", position, earlier, later),
    );
}
