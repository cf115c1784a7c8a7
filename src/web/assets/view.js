// Shows the page's state. It decides nothing.

import { contentsOf, isLost, sizeOf } from "./job.js";
import { counted, formatSize } from "./rules.js";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no #${id}`);
  return found;
}

export const form = element("form", HTMLFormElement);
export const box = element("log", HTMLTextAreaElement);
export const result = element("result", HTMLElement);
export const submit = element("submit", HTMLButtonElement);
const add = element("add", HTMLButtonElement);
const progress = element("progress", HTMLProgressElement);

// A text area would turn a progress bar's carriage returns into new lines, so it shows their symbol.
export const toBox = (/** @type {string} */ text) =>
  text.replaceAll("\r\n", "\n").replaceAll("\r", "␍");
export const textInBox = () => box.value.replaceAll("␍", "\r");

/** @param {import("./job.js").Attachment} attachment */
function describe(attachment) {
  if (isLost(attachment)) return "choose it again";
  const { parts } = attachment;
  const size = formatSize(sizeOf([attachment]));
  if (parts[0].field === "files") return size;
  const leftOut = parts.filter(({ field }) => field === "left-out").length;
  const files = `${counted(parts.length - leftOut, "file")}, ${size}`;
  return leftOut > 0 ? `${files}; ${leftOut.toLocaleString("en")} left out` : files;
}

/** @param {import("./job.js").Attachment} attachment */
function chip(attachment) {
  const caption = document.createElement("span");
  caption.className = "caption";
  caption.textContent = describe(attachment);
  const remove = document.createElement("button");
  remove.type = "button";
  remove.textContent = "×";
  remove.value = attachment.name;
  remove.setAttribute("aria-label", `Remove ${attachment.name}`);
  const item = document.createElement("li");
  item.classList.toggle("lost", isLost(attachment));
  item.append(attachment.name, caption, remove);
  return item;
}

/**
 * @param {string} page as the server rendered it
 * @returns {Element | null}
 */
export function answerIn(page) {
  return new DOMParser().parseFromString(page, "text/html").querySelector("#result > .answer");
}

/** @param {string} message */
export function problemOf(message) {
  const problem = document.createElement("p");
  problem.className = "problem";
  problem.setAttribute("role", "alert");
  problem.tabIndex = -1;
  problem.textContent = message;
  return problem;
}

/** @param {import("./form.js").Page} page */
export function show({ state, job, outcome, closed, previous, notice }) {
  const count = contentsOf(job).length;
  form.dataset.state = state;
  // Setting it would lose the cursor and what can be undone.
  if (box.value !== toBox(job.text)) box.value = toBox(job.text);
  element("attached", HTMLElement).replaceChildren(...job.attachments.map(chip));
  element("notice", HTMLElement).textContent = notice;
  element("clear", HTMLElement).hidden = state === "empty";
  element("upload", HTMLElement).hidden = state !== "sending";
  add.hidden = count === 0 || state === "sending" || !(closed || previous);
  add.textContent = closed ? "Add to this job" : "Add to the previous job";
  submit.disabled = state === "sending";
  const hasFolder = job.attachments.some(({ parts }) => parts[0]?.path);
  const all = hasFolder ? "all" : `${count} logs`;
  submit.textContent = count > 1 ? `Explain ${all} as one job` : "Explain";
  if (result.firstElementChild !== outcome) result.replaceChildren(...(outcome ? [outcome] : []));
  result.setAttribute("aria-busy", String(state === "sending"));
}

/**
 * @param {number} share from 0 to 1
 * @param {string} text
 */
export function showProgress(share, text) {
  progress.value = share;
  element("sent", HTMLElement).textContent = text;
}

/** Gives the answer or the problem the focus, and brings its start into view. */
export function reveal() {
  const start = result.querySelector("#headline, .problem");
  if (!(start instanceof HTMLElement)) return;
  start.focus({ preventScroll: true });
  if (start.id !== "headline") return start.scrollIntoView({ block: "nearest" });
  scrollTo(0, 0);
  if (result.getBoundingClientRect().top > innerHeight / 3) result.scrollIntoView();
}
