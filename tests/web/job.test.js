// Which input belongs to which answer, and that none is lost. Started by system_browser.py.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import {
  FILLER,
  OUT_OF_MEMORY,
  SAMPLE,
  button,
  chips,
  chromiumTest,
  drop,
  explain,
  pageTest,
  paste,
  pick,
  reach,
  write,
} from "./browser.js";

const ONLY_OUT_OF_MEMORY = /^Out of GPU memory[^]*Read \d[\d,]* lines from [^,\n]+\n/;
const shown = (page) => page.locator("#result").innerText();

const FIRST_JOBS = {
  "a paste": async (page) => {
    await paste(page, SAMPLE);
    await explain(page);
  },
  "a long paste": async (page) => {
    await paste(page, SAMPLE, FILLER, 4000);
    await explain(page);
  },
  "a file": async (page) => {
    await pick(page, { "first.log": SAMPLE });
    await explain(page);
  },
  "an edited sample": async (page) => {
    await page.goto(`${process.env.PLAIN_URL}?sample=embedding-too-long`);
    await page.locator("#add").waitFor();
    await page.locator("#log").press("x");
  },
};
const SECOND_JOBS = {
  "a paste": (page) => paste(page, OUT_OF_MEMORY),
  "Ctrl+A and a long paste": async (page) => {
    await page.locator("#log").press("Control+a");
    await paste(page, OUT_OF_MEMORY, FILLER, 4000);
  },
  "a file": (page) => pick(page, { "second.log": OUT_OF_MEMORY }),
};
for (const [first, start] of Object.entries(FIRST_JOBS)) {
  pageTest(`after ${first}, any new input is a new job`, async (page) => {
    for (const [second, give] of Object.entries(SECOND_JOBS)) {
      await start(page);
      await give(page);
      await page.getByText("This is a new job.").waitFor();
      assert.equal(await shown(page), "", second);
      assert.match(await explain(page), ONLY_OUT_OF_MEMORY, second);
    }
  });
}

pageTest("typing edits an answered text, and replaces an answered file", async (page) => {
  await paste(page, "ValueError: bad");
  await explain(page);
  await page.locator("#log").press("x");
  assert.equal(await shown(page), "");
  assert.match(await explain(page), /ValueError: badx/);
  await FIRST_JOBS["a file"](page);
  await page.locator("#log").pressSequentially("KeyError: 1");
  assert.match(await explain(page), /^Host error: KeyError: 1[^]*from pasted text\n/);
});

pageTest("the user can add to a job, before the new input or after it", async (page) => {
  await paste(page, SAMPLE);
  await explain(page);
  await button(page, "Add to this job").click();
  await pick(page, { "b.log": FILLER });
  assert.match(await explain(page), /^Device assert[^]*from b\.log, pasted text\n/);
  await paste(page, FILLER);
  await button(page, "Add to the previous job").click();
  assert.match(await explain(page), /^Device assert[^]*from added text, b\.log, pasted text\n/);
});

pageTest("Back and a reload keep the answer, the text and the files", async (page) => {
  await paste(page, FILLER);
  await pick(page, { "job.log": FILLER.repeat(200_000) + SAMPLE });
  const answer = await explain(page);
  await page.waitForFunction(() => /"gzip":"[^"]/.test(Object.values(sessionStorage)));
  await page.getByRole("link", { name: "token.sequence-length" }).click();
  await page.waitForURL(/causes\//);
  for (const comeBack of [() => page.evaluate(() => history.back()), () => page.reload()]) {
    await comeBack();
    await reach(page, "answered");
    assert.equal(await shown(page), answer);
    assert.equal(await page.locator("#log").inputValue(), FILLER);
  }
  assert.equal(await explain(page), answer);
  await paste(page, OUT_OF_MEMORY);
  await page.reload();
  await reach(page, "editing");
  assert.match(await explain(page), ONLY_OUT_OF_MEMORY);
});

pageTest("a file too large to keep is asked for again, never left out", async (page) => {
  const log = `${randomBytes(5 << 20).toString("base64")}\n${OUT_OF_MEMORY}`;
  await pick(page, { "large.log": log, "small.log": FILLER });
  await explain(page);
  await page.waitForFunction(() => /"gzip":"[^"]/.test(Object.values(sessionStorage)));
  await page.reload();
  await reach(page, "answered");
  assert.match((await chips(page))[0], /large\.log\s+choose it again/);
  assert.match(await explain(page), /^large\.log is no longer here/);
  await pick(page, { "large.log": log });
  assert.match(await explain(page), /^Out of GPU memory[^]*from large\.log, small\.log\n/);
});

pageTest("Clear takes the answer away, and the log out of the tab's storage", async (page) => {
  await FIRST_JOBS["a paste"](page);
  await button(page, "Clear").click();
  assert.equal(await shown(page), "");
  assert.doesNotMatch(await page.evaluate(() => `${Object.values(sessionStorage)}`), /Assertion/);
  await page.reload();
  assert.match(await explain(page), /^There is no log/);
});

pageTest("files of one name are all kept", async (page) => {
  await pick(page, { "0/stderr.log": OUT_OF_MEMORY });
  await pick(page, { "1/stderr.log": FILLER });
  assert.match(await explain(page), /^Out of GPU memory[^]*from stderr \(2\)\.log, stderr\.log\n/);
});

pageTest("picked files, compressed or a notebook, are one job", async (page) => {
  const output = { output_type: "stream", name: "stdout", text: ["hello\n"] };
  const notebook = { cells: [{ cell_type: "code", source: [], outputs: [output] }], nbformat: 4 };
  await pick(page, { "a.log.gz": gzipSync(SAMPLE), "b.ipynb": JSON.stringify(notebook), c: "x" });
  await button(page, "Remove c").click();
  assert.equal(await page.locator("#submit").innerText(), "Explain 2 logs as one job");
  assert.match(await explain(page), /^Device assert[^]*from a\.log\.gz, b\.ipynb\n/);
});

pageTest("a progress bar's carriage returns start no lines", async (page) => {
  await paste(page, `start\r\n${" 10%|#  | 1/10\r".repeat(50)}\nKeyError: 1\n`);
  await explain(page);
  assert.equal(await page.locator(".timeline .number:visible").innerText(), "3");
});

async function pasteWithPicture(page, text) {
  await page.evaluate(async (text) => {
    const canvas = document.createElement("canvas");
    const picture = await new Promise((made) => canvas.toBlob(made));
    const words = text ? { "text/plain": new Blob([text], { type: "text/plain" }) } : {};
    await navigator.clipboard.write([new ClipboardItem({ "image/png": picture, ...words })]);
  }, text);
  await page.locator("#log").press("Control+v");
}

pageTest("of text and a picture on the clipboard, the text is taken", async (page) => {
  await pasteWithPicture(page, OUT_OF_MEMORY);
  assert.match(await explain(page), ONLY_OUT_OF_MEMORY);
});

chromiumTest("a picture alone is refused in words", async (page) => {
  await pasteWithPicture(page, "");
  assert.match(await shown(page), /^A picture cannot be read/);
});

chromiumTest("dragged text and a second dropped file are each a new job", async (page) => {
  await drop(page, write({ "first.log": SAMPLE }));
  assert.match(await explain(page), /^Device assert/);
  await drop(page, write({ "second.log": OUT_OF_MEMORY }));
  assert.match(await explain(page), ONLY_OUT_OF_MEMORY);
  await drop(page, [], "KeyError: 1");
  assert.match(await explain(page), /^Host error: KeyError: 1[^]*from pasted text\n/);
});

chromiumTest("a 50 MB paste is attached, not laid out", async (page) => {
  await paste(page, SAMPLE, FILLER, Math.ceil(50e6 / FILLER.length));
  await page.locator("#attached li").waitFor();
  assert.equal(await page.locator("#log").inputValue(), "");
  assert.match(await explain(page), /Read 1,66\d,\d{3} lines/);
});

for (const [way, give] of Object.entries({
  dropped: (page, folder) => drop(page, [folder]),
  chosen: (page, folder) => page.setInputFiles("#folder", folder),
})) {
  chromiumTest(
    `a ${way} folder is a project, and its checkpoints are not sent`,
    async (page) => {
      const own = (name) => readFileSync(`samples/project/${name}`, "utf8");
      const [code] = write({
        "plants/train.py": own("train.py").replace("config.yaml", "conf/config.yaml"),
        "plants/conf/config.yaml": own("config.yaml"),
        "plants/plants.csv": own("plants.csv"),
        "plants/logs/job.log": own("job.log"),
        "plants/.hidden.log": OUT_OF_MEMORY,
        // Each is over this server's limit.
        "plants/out/model.PT": FILLER.repeat(100_000),
        "plants/out/shard": randomBytes(2 << 20),
      });
      await give(page, dirname(code));
      await page.getByText(/4 files, .*; 2 left out/).waitFor();
      const answer = await explain(page);
      assert.match(answer, /Value: label\n4 plants\.csv:4\nBound: classes\n3 conf\/config\.yaml:3/);
      assert.match(answer, /Proven[^]*num_classes: 5[^]*from plants\/logs\/job\.log\n/);
      assert.match(await page.locator(".site .marked").innerText(), /^21\s+loss = criterion/);
      assert.ok((await page.locator(".site .line").count()) > 3);
    },
    { url: process.env.STRICT_URL },
  );
}

chromiumTest(
  "without JavaScript: a sample stays out of the user's job, and Back shows the answer",
  async (page) => {
    assert.match(await explain(page), /No log was sent/);
    await page.getByRole("link", { name: "Device assert" }).click();
    await pick(page, { "job.log.gz": gzipSync(OUT_OF_MEMORY) });
    await button(page, "Explain").click();
    await page.waitForURL(/explain$/);
    assert.match(await shown(page), ONLY_OUT_OF_MEMORY);
    assert.equal(await page.locator(".copy:visible").count(), 0);
    await page.locator(".cause-foot a").first().click();
    await page.goBack();
    assert.match(await shown(page), ONLY_OUT_OF_MEMORY);
  },
  { javaScriptEnabled: false },
);
