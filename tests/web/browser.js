// One browser for the tests of a file, and a fresh profile for each test.
//
// Debian's Firefox is driven through WebDriver BiDi. It lacks a command that Playwright sends from
// release 1.65 on, which is why package.json stays below that.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { after, test } from "node:test";
import { chromium, firefox } from "playwright-core";

export const SAMPLE = readFileSync("samples/logs/embedding-too-long.log", "utf8");
export const OUT_OF_MEMORY = readFileSync("samples/logs/oom-fragmented.log", "utf8");
export const FILLER = "INFO the data loader is ready\n";
export const scratch = mkdtempSync(`${tmpdir()}/cudawhy-browser-`);

const inFirefox = Boolean(process.env.FIREFOX);
const browser = await (inFirefox
  ? firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX,
      firefoxUserPrefs: { "dom.events.testing.asyncClipboard": true },
    })
  : chromium.launch({
      executablePath: process.env.CHROMIUM,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
      ],
    }));
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * Runs `body` on the form at `url`. It fails too if a page throws, breaks the security policy,
 * opens a dialog or loads anything from elsewhere.
 */
export function pageTest(name, body, { url = process.env.PLAIN_URL, ...options } = {}) {
  test(name, async () => {
    const context = await browser.newContext({
      permissions: inFirefox ? [] : ["clipboard-read", "clipboard-write"],
      viewport: { width: 1280, height: 800 },
      ...options,
    });
    const troubles = [];
    try {
      const page = await context.newPage();
      page.setDefaultTimeout(15_000);
      page.on("pageerror", (error) => troubles.push(error.message));
      page.on("dialog", (dialog) => troubles.push("a dialog opened") && dialog.dismiss());
      page.on("console", (message) => {
        if (/Content.Security.Policy/.test(message.text())) troubles.push(message.text());
      });
      page.on("request", (request) => {
        const address = request.url();
        if (/^https?:/.test(address) && !address.startsWith(url)) troubles.push(address);
      });
      await page.goto(url);
      await body(page);
    } finally {
      await context.close();
    }
    assert.deepEqual(troubles, []);
  });
}

/** For what only Chromium's own protocol can do, such as a drag from outside or a slow network. */
export function chromiumTest(...args) {
  if (!inFirefox) pageTest(...args);
}

export const button = (page, name) => page.getByRole("button", { name }).first();

export const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

export const chips = (page) => page.locator("#attached li").allInnerTexts();

export const reach = (page, state) => page.locator(`#form[data-state=${state}]`).waitFor();

/** Pastes `filler` many times and then `text`, through the real clipboard. */
export async function paste(page, text, filler = "", times = 0) {
  await page.evaluate(
    ([text, filler, times]) => navigator.clipboard.writeText(filler.repeat(times) + text),
    [text, filler, times],
  );
  await page.locator("#log").focus();
  await page.keyboard.press("Control+v");
}

/** Writes files under a new folder, and returns their paths. */
export function write(files) {
  const folder = mkdtempSync(`${scratch}/`);
  return Object.entries(files).map(([name, bytes]) => {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    writeFileSync(`${folder}/${name}`, bytes);
    return `${folder}/${name}`;
  });
}

/** Chooses files from the disk, and returns their paths. */
export async function pick(page, files) {
  const paths = write(files);
  await page.setInputFiles("#files", paths);
  return paths;
}

/** Drops files or folders from the disk, or text, as another program would. */
export async function drop(page, files, text) {
  const session = await page.context().newCDPSession(page);
  const items = text ? [{ mimeType: "text/plain", data: text }] : [];
  const { x, y } = await page.locator("#log").boundingBox();
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    const data = { items, files, dragOperationsMask: 1 };
    await session.send("Input.dispatchDragEvent", { type, x: x + 20, y: y + 20, data });
  }
  await reach(page, "editing");
}

/** Sends the form and returns the text of the answer or the problem. */
export async function explain(page) {
  await button(page, /^Explain/).click();
  await page.locator("#result > *").waitFor();
  return page.locator("#result").innerText();
}

/** Clicks a download link and returns where the file was saved. */
export async function download(page, name) {
  const started = page.waitForEvent("download");
  await page.getByRole("link", { name }).click();
  const file = await started;
  const path = `${scratch}/${file.suggestedFilename()}`;
  await file.saveAs(path);
  return path;
}
