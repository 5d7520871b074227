// Puts the page together, and shows the part that the address names.
import { changesSection } from "./changes.js";
import { playsOfCase } from "./data.js";
import { byId, el, replace } from "./dom.js";
import { baselineSection, gateSection, limitsSection, runsSection, summaryLine } from "./evidence.js";
import { casesSection, listChange, searchBox } from "./list.js";
import { headlineFigures, measuresSection } from "./measures.js";
import { playView } from "./play.js";
import { mountReview } from "./review.js";

const overview = byId("overview");
const playArticle = byId("play");

/** @type {Element | null} The link that last led away from the overview. */
let departure = null;

/** @param {Element | null | undefined} part */
function arriveAt(part) {
    const heading = part?.querySelector("h1, h2");
    if (heading instanceof HTMLElement) heading.focus({ preventScroll: true });
    if (part === playArticle || part?.id === "decision") scrollTo(0, 0);
    else part?.scrollIntoView();
}

/** @type {(id: string, nth: number) => void} */
function showPlay(id, nth) {
    const row = playsOfCase.get(id)?.[nth - 1];
    if (!overview.hidden) departure = document.activeElement;
    replace(
        playArticle,
        ...(row
            ? playView(row)
            : [
                  el("h1", { tabindex: -1 }, "This page does not hold that case"),
                  el("a", { href: "#cases" }, "← All cases"),
              ]),
    );
    overview.hidden = true;
    playArticle.hidden = false;
    arriveAt(playArticle);
}

function route() {
    const place = location.hash.slice(1);
    const query = new URLSearchParams(place);
    const id = query.get("case"),
        change = query.get("change");
    if (id !== null) return showPlay(id, Number(query.get("play") ?? 1));

    const wasAway = overview.hidden;
    overview.hidden = false;
    playArticle.hidden = true;
    playArticle.replaceChildren();
    if (change !== null && !wasAway) listChange(change);
    const part = document.getElementById(change === null ? place : "cases");
    if (wasAway && departure instanceof HTMLAnchorElement && (part ?? overview).contains(departure))
        departure.focus();
    else arriveAt(part);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement) return;
    if (event.key === "Escape" && overview.hidden) location.hash = "cases";
    if (event.key === "/" && !overview.hidden) {
        event.preventDefault();
        searchBox.focus();
    }
}

function mount() {
    /** @type {[string, HTMLElement | undefined][]} */
    const parts = [
        ["Measures", measuresSection()],
        ["Gate", gateSection()],
        ["Baseline", baselineSection()],
        ["Limits", limitsSection()],
        ["Changes", changesSection()],
        ["Cases", casesSection()],
        ["Runs", runsSection()],
    ];
    byId("decision").append(summaryLine());
    overview.append(headlineFigures(), ...parts.flatMap(([, part]) => part ?? []));
    byId("bar").append(
        el(
            "nav",
            { "aria-label": "Sections" },
            el("a", { href: "#decision" }, "Decision"),
            parts.map(([name, part]) => part && el("a", { href: `#${part.id}` }, name)),
        ),
    );
    mountReview();
    addEventListener("hashchange", route);
    addEventListener("keydown", onKey);
    route();
}

mount();
