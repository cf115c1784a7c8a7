// Keeps a page's job and answer for Back and for a reload. They lie in the tab's session storage,
// which ends with the tab, under a key that the page's entry in the history holds.
//
// That storage takes about five million characters. Logs compress well, so attachments are kept
// gzipped; of one that does not fit, only the name is kept.

import { sizeOf } from "./job.js";

/** @typedef {import("./job.js").Attachment} Attachment */
/** @typedef {{ job: import("./job.js").Job, answer: string, closed: boolean }} Kept */
/** @typedef {{ name: string, parts: { field: import("./job.js").Part["field"], path: string, size: number }[], gzip: string }} Packed */

const PREFIX = "cudawhy:";
const MOST_PACKED_CHARACTERS = 4_000_000; // The rest is for the text and the answer.
const MOST_BYTES = 64 << 20; // About a second of packing.

/** @type {WeakMap<Attachment, string>} its bytes, or "" if they are not ready or too many */
const gzips = new WeakMap();

/** @type {Kept | null} */
let latest = null;

/** @param {Attachment} attachment */
async function pack(attachment) {
  const all = new Blob(attachment.parts.map(({ blob }) => blob));
  const reader = all.stream().pipeThrough(new CompressionStream("gzip")).getReader();
  let bytes = "";
  for (let read; !(read = await reader.read()).done;) {
    for (const byte of read.value) bytes += String.fromCharCode(byte);
    if ((bytes.length * 4) / 3 > MOST_PACKED_CHARACTERS) return reader.cancel();
  }
  gzips.set(attachment, btoa(bytes));
  write();
}

/**
 * @param {Packed} packed
 * @returns {Promise<Attachment>}
 */
async function unpack({ name, parts, gzip }) {
  if (!gzip) return { name, parts: [] };
  const packed = new Blob([Uint8Array.from(atob(gzip), (byte) => byte.charCodeAt(0))]);
  const all = await new Response(
    packed.stream().pipeThrough(new DecompressionStream("gzip")),
  ).blob();
  let end = 0;
  const attachment = {
    name,
    parts: parts.map(({ field, path, size }) => ({
      field,
      path,
      blob: all.slice(end, (end += size)),
    })),
  };
  gzips.set(attachment, gzip);
  return attachment;
}

/**
 * @param {Kept} kept
 * @param {number} room for the attachments, in characters
 */
function serialize({ job, answer, closed }, room) {
  const attachments = job.attachments.map((attachment) => {
    const gzip = gzips.get(attachment) ?? "";
    if (!gzip || gzip.length > room) return { name: attachment.name, parts: [], gzip: "" };
    room -= gzip.length;
    const parts = attachment.parts.map(({ field, path, blob }) => ({
      field,
      path,
      size: blob.size,
    }));
    return { name: attachment.name, parts, gzip };
  });
  return JSON.stringify({ text: job.text, attachments, answer, closed, scroll: scrollY });
}

/** Where storage is full, the tab's other jobs go first, and then this one's attachments. */
function write() {
  if (!latest) return;
  const key = history.state?.key ?? PREFIX + Math.random().toString(36);
  if (key !== history.state?.key) history.replaceState({ key }, "", "./");
  for (const [attempt, room] of [MOST_PACKED_CHARACTERS, MOST_PACKED_CHARACTERS, 0].entries()) {
    try {
      for (const other of attempt > 0 ? Object.keys(sessionStorage) : []) {
        if (other.startsWith(PREFIX)) sessionStorage.removeItem(other);
      }
      return sessionStorage.setItem(key, serialize(latest, room));
    } catch {
      continue; // It may also be switched off, and the page works without it.
    }
  }
}

/**
 * Typing is written when the page is left, and all else at once.
 * @param {Kept} kept
 */
export function keep(kept) {
  const typing = latest?.job.attachments === kept.job.attachments && latest.answer === kept.answer;
  const cleared = kept.job.text === "";
  latest = kept;
  if (!typing || cleared) write();
  let room = MOST_BYTES;
  for (const attachment of kept.job.attachments) {
    const size = sizeOf([attachment]);
    if (size > room) continue;
    room -= size;
    if (gzips.has(attachment) || attachment.parts.length === 0) continue;
    gzips.set(attachment, "");
    pack(attachment).catch(() => gzips.set(attachment, "")); // Sending names a file that changed.
  }
}

/** @returns {Promise<(Kept & { scroll: number }) | null>} */
export async function recall() {
  try {
    const { text, attachments, ...rest } = JSON.parse(sessionStorage[history.state.key]);
    return { ...rest, job: { text, attachments: await Promise.all(attachments.map(unpack)) } };
  } catch {
    return null; // Nothing was kept for this page.
  }
}

addEventListener("pagehide", write);
document.addEventListener("visibilitychange", write);
