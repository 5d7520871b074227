// Small SVG charts. Each only illustrates figures that stand beside it as text.
/** @import { Rate } from "./types.js" */
/** @import { Tone } from "./dom.js" */
import { el, svg } from "./dom.js";
import { TONES, capital, figure, percent } from "./words.js";

/** @param {number} share */
const along = (share) => `${(Math.max(0, Math.min(1, share)) * 100).toFixed(2)}%`;

/** @type {(classes: string, ...shapes: (SVGElement | SVGElement[])[]) => SVGElement} */
const chart = (classes, ...shapes) =>
    svg("svg", { class: `chart ${classes}`, "aria-hidden": "true" }, ...shapes);

/** @type {(classes: string, from: number, to: number) => SVGElement} */
const stretch = (classes, from, to) =>
    svg("rect", { class: classes, x: along(from), width: along(to - from), height: "100%", rx: 3 });

/** @type {(rate: Rate, tone: Tone) => SVGElement} */
export const boundsChart = (rate, tone) =>
    chart(
        `bounds ${tone}`,
        stretch("track", 0, 1),
        stretch("range", rate.lower95, rate.upper95),
        svg("circle", { cx: along(rate.value), cy: "50%", r: 5 }),
    );

/** @type {(from: number, to: number, tone: Tone) => SVGElement} */
export const barChart = (from, to, tone) =>
    chart(`bar ${tone}`, stretch("track", 0, 1), stretch("solid", from, to));

/** @param {Record<string, number>} outcomes */
export function outcomeChart(outcomes) {
    const entries = Object.entries(outcomes);
    const total = entries.reduce((sum, [, count]) => sum + count, 0) || 1;
    let before = 0;
    const parts = entries
        .filter(([, count]) => count)
        .map(([name, count]) => {
            before += count;
            return stretch(`solid ${TONES[name]}`, (before - count) / total, before / total);
        });
    const legend = entries.map(([name, count]) =>
        el(
            "li",
            count ? TONES[name] : `${TONES[name]} none`,
            el("span", "", capital(name)),
            el("strong", "", figure(count)),
            el("span", "quiet", percent(count / total)),
        ),
    );
    return [chart("stack", stretch("track", 0, 1), parts), el("ul", "legend", legend)];
}

/** @param {number[]} shares from k = 1 */
export function passChart(shares) {
    const MAX_COLUMNS = 8;
    const step = Math.max(1, (shares.length - 1) / (MAX_COLUMNS - 1));
    const shown = Array.from({ length: Math.min(shares.length, MAX_COLUMNS) }, (_, i) =>
        Math.round(i * step),
    );
    return el(
        "ol",
        "columns",
        shown.map((index) =>
            el(
                "li",
                "",
                el("strong", "", percent(shares[index])),
                chart(
                    "column info",
                    svg("rect", { class: "track", width: "100%", height: "100%", rx: 3 }),
                    svg("rect", {
                        class: "solid",
                        width: "100%",
                        y: along(1 - shares[index]),
                        height: along(shares[index]),
                        rx: 3,
                    }),
                ),
                el("span", "quiet", `k = ${index + 1}`),
            ),
        ),
    );
}
