// What the page does when an upload cannot be made or does not end. Started by system_browser.py.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import {
  FILLER,
  SAMPLE,
  button,
  chips,
  chromiumTest,
  explain,
  pageTest,
  pick,
  reach,
} from "./browser.js";

const STRICT = { url: process.env.STRICT_URL };

/** The message, once it has the focus and is in view. */
async function problem(page) {
  const focused = page.locator(".problem:focus");
  const { y, height } = await focused.boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, `it is at ${y}`);
  return focused.innerText();
}

pageTest(
  "too many files are refused before the upload, in view on a small screen",
  async (page) => {
    page.on("request", (request) => assert.notEqual(request.method(), "POST"));
    await pick(page, Object.fromEntries([..."abcdefghi"].map((name) => [name, FILLER])));
    await explain(page);
    assert.match(await problem(page), /^These are 9 files, over this server's limit of 8\./);
    assert.equal((await chips(page)).length, 9);
  },
  { ...STRICT, viewport: { width: 500, height: 420 } },
);

pageTest("a file that changed is named, and can be chosen again", async (page) => {
  const [, path] = await pick(page, { "a.log": FILLER, "b.log": FILLER.repeat(10) });
  await page.locator("#attached li").first().waitFor();
  writeFileSync(path, "KeyError: 1\n");
  await explain(page);
  assert.match(await problem(page), /^b\.log has changed/);
  await page.setInputFiles("#files", path);
  assert.match(await explain(page), /^Host error: KeyError: 1[^]*from a\.log, b\.log\n/);
});

chromiumTest("an upload shows progress, and Cancel brings no old answer back", async (page) => {
  await pick(page, { "first.log": "KeyError: 1" });
  await explain(page);
  const session = await page.context().newCDPSession(page);
  const throttle = (uploadThroughput) =>
    session.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    });
  await session.send("Network.enable");
  await throttle(50_000);
  await pick(page, { "big.log": FILLER.repeat(100_000) + SAMPLE });
  await button(page, "Explain").click();
  await page.getByText(/KiB of [\d.]+ MiB/).waitFor();
  await button(page, "Cancel").click();
  assert.equal(await problem(page), "The upload was cancelled.");
  assert.equal(await page.locator(".answer, #upload:visible").count(), 0);
  await throttle(-1);
  assert.match(await explain(page), /^Device assert/);
});

chromiumTest("a hung upload is noticed, and then given up", async (page) => {
  await page.clock.install();
  await page.reload();
  await page.route("**/explain", () => {});
  await pick(page, { "job.log": SAMPLE });
  await Promise.all([page.waitForRequest("**/explain"), button(page, "Explain").click()]);
  await page.clock.runFor(6000);
  assert.match(await page.locator("#sent").innerText(), /nothing has moved for \d+ s/);
  await page.clock.runFor(30_000);
  await reach(page, "failed");
  assert.match(await problem(page), /^The upload hung/);
  await page.unroute("**/explain");
  assert.match(await explain(page), /^Device assert/);
});

chromiumTest(
  "without JavaScript an oversize upload gets a page",
  async (page) => {
    await pick(page, { "job.log": FILLER.repeat(1_000_000) });
    await explain(page);
    assert.match(await problem(page), /over this server's limit of 1 MiB/);
    assert.ok(await page.locator("#log").isVisible());
  },
  { ...STRICT, javaScriptEnabled: false },
);

chromiumTest(
  "behind nginx, under a sub-path and with a token: errors, an answer, the catalogue",
  async (page) => {
    await pick(page, { "job.log": FILLER.repeat(100_000) });
    assert.match(await explain(page), /2\.9 MiB, over this server's limit of 1 MiB/);
    await pick(page, { "job.log": gzipSync(FILLER.repeat(100_000)) });
    assert.match(await explain(page), /limit of 2 MiB once decompressed/);
    await pick(page, { "job.log": SAMPLE });
    await page.context().setOffline(true);
    assert.match(await explain(page), /cannot be reached/);
    await page.context().setOffline(false);
    assert.match(await explain(page), /^Device assert/);

    await page.getByRole("link", { name: "token.sequence-length" }).click();
    await page.getByRole("link", { name: "Causes", exact: true }).click();
    await page.getByRole("searchbox").fill("TOKEN.vocab-size");
    await page.getByText("1 cause matches.").waitFor();
    await page.locator(".catalogue a:visible").click();
    await page.waitForURL(/\/tools\/cudawhy\/causes\/token\.vocab-size$/);
  },
  { url: process.env.PROXIED_URL, httpCredentials: { username: "me", password: "sesame" } },
);
