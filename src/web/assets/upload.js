// Checks a job against the server's limits, sends it, and watches that it moves.

import { contentsOf, isLost, sizeOf } from "./job.js";
import { counted, formatSize, hasLogName, hasOtherName, hasProjectName, limits } from "./rules.js";
import { form, showProgress } from "./view.js";

/** @typedef {import("./job.js").Attachment} Attachment */

/** After this long without a sign of life the user is told, and may cancel. */
const QUIET_SECONDS = 5;

/** A browser will not read a file that has changed since it was chosen. */
export class FileChanged extends Error {
  /**
   * @param {Attachment} attachment
   * @param {string} path
   */
  constructor(attachment, path) {
    super(
      `${attachment.name}${path} has changed or moved since it was chosen. Choose it again. ` +
        "If the job still writes to it, choose a copy.",
    );
    this.attachment = attachment;
  }
}

/** @param {Attachment[]} contents */
async function checkUnchanged(contents) {
  for (const attachment of contents) {
    const checks = attachment.parts.map(async ({ path, blob }) => {
      const end = await blob
        .slice(-1)
        .arrayBuffer()
        .catch(() => null);
      if (end?.byteLength !== Math.min(blob.size, 1)) throw new FileChanged(attachment, path);
    });
    await Promise.all(checks);
  }
}

/** @param {import("./job.js").Part} part */
function countsAsFile({ field, path }) {
  if (field !== "folder") return field === "files";
  return !hasOtherName(path) && (hasLogName(path) || !hasProjectName(path));
}

/** @param {Attachment[]} contents */
function checkLimits(contents) {
  if (contents.length === 0) throw new Error("There is no log. Paste one or choose a file.");
  const files = contents.flatMap(({ parts }) => parts).filter(countsAsFile).length;
  if (files > limits.files) {
    throw new Error(
      `These are ${counted(files, "file")}, over this server's limit of ${limits.files}. ` +
        "Join them with cat, or run cudawhy where they are.",
    );
  }
  if (sizeOf(contents) > limits.bytes) {
    throw new Error(
      `The upload is ${formatSize(sizeOf(contents))}, over this server's limit of ` +
        `${formatSize(limits.bytes)}. Compress it, or run cudawhy where the log is.`,
    );
  }
}

/** @param {XMLHttpRequest} request */
function refusalOf(request) {
  const fromProxy = `The server answered ${request.status} ${request.statusText} instead of a report.`;
  try {
    return new Error(JSON.parse(request.responseText).error ?? fromProxy);
  } catch {
    return new Error(fromProxy);
  }
}

/**
 * The server refuses what stalls for its idle time, so a longer silence is the network's.
 * @param {XMLHttpRequest} request
 * @param {(problem: Error) => void} giveUp
 */
function watch(request, giveUp) {
  let share = 0;
  let doing = "Sending";
  let quiet = 0;
  showProgress(share, doing);
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    if (loaded / total <= share) return;
    share = loaded / total;
    doing = share < 1 ? `${formatSize(loaded)} of ${formatSize(total)}` : "Analysing";
    quiet = 0;
    showProgress(share, doing);
  });
  const timer = setInterval(() => {
    quiet += 1;
    const waiting = share < 1 ? "nothing has moved for" : "no answer for";
    if (quiet >= QUIET_SECONDS) showProgress(share, `${doing}; ${waiting} ${quiet} s`);
    const patience = limits.idleSeconds + (share < 1 ? 0 : limits.analysisSeconds);
    if (quiet < patience + QUIET_SECONDS) return;
    giveUp(
      new Error(`The upload hung: ${waiting} ${quiet} s. Check the connection and try again.`),
    );
    request.abort();
  }, 1000);
  request.addEventListener("loadend", () => clearInterval(timer));
}

/**
 * @param {import("./job.js").Job} job
 * @param {AbortSignal} signal
 * @returns {Promise<string>} the page with the answer; it fails with a sentence for the user
 */
export async function upload(job, signal) {
  const contents = contentsOf(job);
  showProgress(0, "Sending");
  const lost = contents.find(isLost);
  if (lost) throw new Error(`${lost.name} is no longer here. Choose it again, or remove it.`);
  checkLimits(contents);
  await checkUnchanged(contents);
  signal.throwIfAborted();

  const body = new FormData();
  for (const { name, parts } of contents) {
    for (const { field, path, blob } of parts) body.append(field, blob, name + path);
  }
  const request = new XMLHttpRequest();
  signal.addEventListener("abort", () => request.abort());
  await new Promise((ended, giveUp) => {
    watch(request, giveUp);
    request.addEventListener("loadend", ended);
    request.open("POST", form.action);
    request.send(body);
  });
  if (request.status === 200) return request.responseText;
  if (request.status !== 0) throw refusalOf(request);
  await checkUnchanged(contents);
  throw new Error("The upload failed: the server cannot be reached, or it closed the connection.");
}
