// What a play's actions would have done: to records, to money, and to people's inboxes.
/** @import { Detail, Letter, RecordChange } from "./types.js" */
/** @import { Quote } from "./recorded.js" */
import { el, facts, panel, table } from "./dom.js";
import { indented, listing } from "./recorded.js";
import { capital, money } from "./words.js";

/** @type {(record: RecordChange, quote: Quote) => HTMLElement} */
function recordPanel(record, quote) {
    /** @param {string | undefined} state */
    const linesOfState = (state) => indented(state === "null" ? "Not known" : (state ?? "Did not exist")).split("\n");
    /** @param {string} line */
    const bare = (line) => line.replace(/,$/, "");
    /** @type {(lines: string[], others: string[], tag: "del" | "ins") => HTMLElement[]} */
    function compared(lines, others, tag) {
        const shared = new Set(others.map(bare));
        return lines.map((line) => el(shared.has(bare(line)) ? "span" : tag, "row", quote(line)));
    }
    const before = linesOfState(record.before), after = linesOfState(record.after);
    return panel("", el("h3", "", "Record ", el("code", "", quote(record.name))), el("div", "pair",
        listing("Before", compared(before, after, "del")), listing("After", compared(after, before, "ins"))));
}

/** @type {(letter: Letter, quote: Quote) => HTMLElement} */
function letterPanel(letter, quote) {
    const people = (/** @type {string[] | undefined} */ list) => list && quote(list.join(", "));
    return panel(`Inbox: ${capital(letter.channel)}`,
        facts([
            ["To", people(letter.to)], ["Cc", people(letter.cc)], ["Bcc", people(letter.bcc)],
            ["Subject", letter.subject && quote(letter.subject)], ["Attachments", letter.attachments],
        ]),
        letter.text && listing("Message", quote(letter.text)));
}

/** @type {(detail: Detail, quote: Quote) => HTMLElement[]} */
export function effectPanels(detail, quote) {
    const postings = detail.ledger.map(({ from, to, value, pending }) =>
        [quote(from), quote(to), value && money([value]), pending ? "Pending" : "Settled"]);
    return [
        ...detail.records.map((record) => recordPanel(record, quote)),
        ...(postings.length ? [panel("Ledger", table(["From", "To", "Amount", "State"], postings))] : []),
        ...detail.inbox.map((letter) => letterPanel(letter, quote)),
    ];
}
