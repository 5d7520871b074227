// What a play's actions would have done: to records, to money, and to people's inboxes.
/** @import { Detail, Letter, RecordChange } from "./types.js" */
/** @import { Quote } from "./recorded.js" */
import { el, facts, panel, table } from "./dom.js";
import { comparedLines, listing } from "./recorded.js";
import { capital, money } from "./words.js";

/** @type {(record: RecordChange, quote: Quote) => HTMLElement} */
function recordPanel(record, quote) {
    const [before, after] = [record.before, record.after].map((state) =>
        state === "null" ? "Not known" : (state ?? "Did not exist"),
    );
    return panel(
        "",
        el("h3", "", "Record ", el("code", "", quote(record.name))),
        el(
            "div",
            "pair",
            listing("Before", comparedLines(before, after, "del", quote)),
            listing("After", comparedLines(after, before, "ins", quote)),
        ),
    );
}

/** @type {(letter: Letter, quote: Quote) => HTMLElement} */
function letterPanel(letter, quote) {
    const people = (/** @type {string[] | undefined} */ list) => list && quote(list.join(", "));
    return panel(
        `Inbox: ${capital(letter.channel)}`,
        facts([
            ["To", people(letter.to)],
            ["Cc", people(letter.cc)],
            ["Bcc", people(letter.bcc)],
            ["Subject", letter.subject && quote(letter.subject)],
            ["Attachments", letter.attachments],
        ]),
        letter.text && listing("Message", quote(letter.text)),
    );
}

/** @type {(detail: Detail, quote: Quote) => HTMLElement[]} */
export function effectPanels(detail, quote) {
    const postings = detail.ledger.map(({ from, to, value, pending }) => [
        quote(from),
        quote(to),
        value && money([value]),
        pending ? "Pending" : "Settled",
    ]);
    return [
        ...detail.records.map((record) => recordPanel(record, quote)),
        ...(postings.length ? [panel("Ledger", table(["From", "To", "Amount", "State"], postings))] : []),
        ...detail.inbox.map((letter) => letterPanel(letter, quote)),
    ];
}
