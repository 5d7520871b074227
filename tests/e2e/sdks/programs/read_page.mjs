// Uses a report's page in Chromium as a reader would, and prints what it saw as JSON.
// usage: node read_page.mjs CHROMIUM HOSTILE-PAGE SHOP-PAGE
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, hostileUrl, shopUrl] = process.argv.slice(2).map((path, i) => (i ? pathToFileURL(path).href : path));
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
const seen = { complaints: [], requests: [] };

const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
await context.addInitScript(() => addEventListener("securitypolicyviolation", (event) => console.error(event.violatedDirective)));
const page = await context.newPage();
page.on("console", (message) => seen.complaints.push(message.text()));
page.on("pageerror", (error) => seen.complaints.push(error.stack));
page.on("request", (request) => seen.requests.push(request.url()));

const texts = (selector) => page.locator(selector).allTextContents();
const focused = () => page.evaluate(() => document.activeElement.textContent);
const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
};
const isTooWide = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

/** Opens every fold, and gives the text and the kinds of element that are then on the page. */
async function unfolded() {
    return page.evaluate(async () => {
        for (let closed; (closed = [...document.querySelectorAll("details:not([open])")]).length;) {
            await Promise.all(closed.map((fold) => new Promise((done) => {
                fold.addEventListener("toggle", done);
                fold.open = true;
            })));
        }
        const main = document.querySelector("main");
        const elements = [...main.querySelectorAll("*")];
        return {
            text: main.innerText,
            tags: [...new Set(elements.map((element) => element.localName))],
            attributes: [...new Set(elements.flatMap((element) => element.getAttributeNames()))],
            links: [...main.querySelectorAll("a")].map((link) => link.getAttribute("href")),
            unlabelled: [...main.querySelectorAll("input, select")].filter((field) => !field.labels.length).length,
        };
    });
}

async function readHostilePage() {
    await page.setViewportSize({ width: 360, height: 800 });
    await page.goto(hostileUrl);
    seen.overview = { ...await unfolded(), isTooWide: await isTooWide() };
    await page.locator("#cases a").first().click();
    await page.waitForSelector("#play h1");
    seen.play = { ...await unfolded(), isTooWide: await isTooWide() };
    seen.ran = await page.evaluate(() => "ran" in window);
    await page.setViewportSize({ width: 1280, height: 800 });
}

async function findTheFailingCall() {
    await page.goto(shopUrl);
    await page.click("text=Open an example");
    await page.click("text=Show the call");
    seen.failingCall = await focused();
    seen.changedLines = await texts(".at-fault :is(del, ins)");
    seen.surrogates = await texts(".asked mark");
    await page.click("button:text('Copy')");
    await page.waitForSelector("text=Copied");
    seen.copied = await page.evaluate(() => navigator.clipboard.readText());
    await press("Escape");
    await page.waitForSelector("#cases");
}

async function searchAndFilter() {
    seen.firstPage = await texts("#cases a");
    await page.click("#cases button:text('Next')");
    seen.position = await texts(".pager span");
    await page.getByLabel("Result").selectOption("to grade");
    seen.filtered = await texts("#cases a");
    await page.click("text=List its cases");
    await page.waitForSelector("text=1–2 of 2");
    seen.ofChange = await texts("#cases a");
    await page.getByRole("combobox", { name: /^Change/ }).selectOption("");
    await page.focus("#cases h2");
    await press("/");
    await page.keyboard.type("PARCEL late");
    seen.searched = await texts("#cases a");
}

async function reviewByKeyboard() {
    await page.focus("#cases select >> nth=-1");
    await press("Tab", "Enter");
    await page.waitForSelector("#play h1");
    await page.focus(".grade input");
    await press("Space", "Tab");
    await page.keyboard.type("As clear as before");
    await press("Enter");
    await page.goBack();
    await page.waitForSelector("#cases");
    seen.focusOnReturn = await focused();

    await page.focus("text=Mark this change");
    await press("Enter");
    await page.waitForSelector("#changes form");
    await press("Tab", "ArrowRight", "Tab", "Enter");
    seen.trayWithoutReason = await texts("#tray [role=status]");
    await page.keyboard.type("The new limit");
    await press("Enter");
}

async function markAndExport() {
    await page.goto(`${shopUrl}#case=refund-1`);
    await page.getByLabel("Worse").filter({ visible: true }).check();
    await page.locator("#play").getByLabel("Reason").fill('Not for "gold" <members>');
    await press("Enter");
    await page.getByLabel("Reviewer").fill("Tester");
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("text=Export review")]);
    await download.saveAs(download.suggestedFilename());
}

async function readWithoutScript() {
    const plain = await browser.newPage({ javaScriptEnabled: false });
    await plain.goto(hostileUrl);
    seen.withoutScript = await plain.innerText("main");
}

await readHostilePage();
await findTheFailingCall();
await searchAndFilter();
await reviewByKeyboard();
await markAndExport();
await readWithoutScript();
await browser.close();
console.log(JSON.stringify(seen));
