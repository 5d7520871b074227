// A person's marks and grades, and the review file that they become.
import { button, el } from "./dom.js";
import { capital, counted } from "./words.js";

/** @typedef {{change: string} | {case: string, prose?: string, causes?: string[]}} Subject */
/** @typedef {{subject: Subject, choice: string, reason: string}} Opinion */

const CHOICES = { mark: ["better", "acceptable", "worse"], grade: ["pass", "fail"] };

/** @type {Record<keyof CHOICES, Map<string, Opinion>>} */
const opinions = { mark: new Map(), grade: new Map() };
let isExported = true;

const reviewer = el("input", { type: "text", autocomplete: "name" });
const trayStatus = el("span", { role: "status" });
const tray = el(
    "aside",
    { id: "tray", "aria-label": "Your review", hidden: true },
    trayStatus,
    el("label", "", "Reviewer", reviewer),
    button("Export review", exportReview, "primary"),
);

function refreshTray() {
    const sums = `${counted(opinions.mark.size, "mark")}, ${counted(opinions.grade.size, "grade")}`;
    tray.hidden = opinions.mark.size + opinions.grade.size === 0;
    trayStatus.textContent = isExported
        ? `${sums}. Run the report again with --review review.json.`
        : `${sums} to export`;
}

function exportReview() {
    const review = {
        type: "review",
        format: 1,
        reviewer: reviewer.value.trim(),
        marks: [...opinions.mark.values()].map(({ subject, choice, reason }) => ({
            ...subject,
            mark: choice,
            reason,
        })),
        grades: [...opinions.grade.values()].map(({ subject, choice, reason }) => ({
            ...subject,
            grade: choice,
            by: "person",
            reason,
        })),
    };
    const file = new Blob([`${JSON.stringify(review, null, 2)}\n`], { type: "application/json" });
    el("a", { href: URL.createObjectURL(file), download: "review.json" }).click();
    isExported = true;
    refreshTray();
}

/**
 * @param {keyof CHOICES} kind
 * @param {Subject} subject
 * @param {string} question
 */
export function opinionForm(kind, subject, question) {
    const key = JSON.stringify(subject);
    const given = opinions[kind].get(key);
    const radios = CHOICES[kind].map((value) =>
        el("input", { type: "radio", name: kind, value, required: true, checked: value === given?.choice }),
    );
    const reason = el("input", { type: "text", required: true, pattern: ".*\\S.*", value: given?.reason });
    const status = el("span", { role: "status", class: "quiet" }, given && "Saved for export");
    const save = el("button", { type: "submit" }, "Save");

    /** @param {Opinion} [opinion] */
    function record(opinion) {
        if (opinion) opinions[kind].set(key, opinion);
        else opinions[kind].delete(key);
        status.textContent = opinion ? "Saved for export" : "Withdrawn";
        withdraw.hidden = !opinion;
        isExported = false;
        refreshTray();
    }

    const withdraw = button("Withdraw", () => {
        record();
        radios.forEach((radio) => (radio.checked = false));
        reason.value = "";
        save.focus();
    });
    withdraw.hidden = !given;
    const form = el(
        "form",
        `opinion ${kind}`,
        el(
            "fieldset",
            "",
            el("legend", "", question),
            radios.map((radio) => el("label", "choice", radio, capital(radio.value))),
        ),
        el("label", "grow", "Reason", reason),
        save,
        withdraw,
        status,
    );
    form.addEventListener("input", () => (status.textContent = "Not saved yet"));
    form.addEventListener("submit", (event) => {
        event.preventDefault();
        record({
            subject,
            choice: radios.find((radio) => radio.checked)?.value ?? "",
            reason: reason.value.trim(),
        });
    });
    return form;
}

export function mountReview() {
    document.body.append(tray);
    addEventListener("beforeunload", (event) => {
        if (!isExported && !tray.hidden) event.preventDefault();
    });
}
