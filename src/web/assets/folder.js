// Chooses what to send of a folder: whatever may be a log, and as much of the project as the server
// keeps. Of the rest, such as checkpoints, only the names are sent, since code may list a folder.

import { counted, hasLogName, hasOtherName, hasProjectName, limits } from "./rules.js";

/** @typedef {{ path: string, file: File }} Found `path` starts with a slash */

/** Smaller files are not worth a look: the server leaves out what is no log. */
const LARGE_BYTES = 1 << 20;
const HEAD_BYTES = 4096;
const PACKED_NAME = /\.(gz|tgz|zst|xz|bz2|lz4|tar|zip)$/i;

/** @param {string} name */
function tooManyFiles(name) {
  return new Error(
    `${name} has over ${counted(limits.projectFiles, "file")}, so it was not added. ` +
      "Add its logs and its code alone, or run cudawhy there.",
  );
}

/**
 * The server's test: over one byte in 32 is a control character.
 * @param {File} file
 */
async function looksBinary(file) {
  const head = new Uint8Array(await file.slice(0, HEAD_BYTES).arrayBuffer()).filter(Boolean);
  const controls = head.filter((byte) => byte < 32 && byte !== 27 && (byte < 7 || byte > 13));
  return controls.length * 32 > head.length;
}

/** @param {Found} found */
async function mayBeLog({ path, file }) {
  if (hasOtherName(path)) return false;
  if (hasLogName(path) || PACKED_NAME.test(path) || file.size < LARGE_BYTES) return true;
  return !(await looksBinary(file));
}

/**
 * @param {string} name
 * @param {Found[]} files
 * @returns {Promise<import("./job.js").Attachment>}
 */
export async function folderAttachment(name, files) {
  const shown = files.filter(({ path }) => !path.includes("/."));
  if (shown.length === 0) throw new Error(`The folder ${name} holds no files.`);
  if (shown.length > limits.projectFiles) throw tooManyFiles(name);
  // The server keeps what comes first: the code, and then the smallest files.
  const weight = (/** @type {Found} */ it) => (/\.(py|ipynb)$/.test(it.path) ? 0 : it.file.size);
  shown.sort((a, b) => weight(a) - weight(b) || (a.path < b.path ? -1 : 1));
  let room = limits.projectBytes;
  /** @type {import("./job.js").Part[]} */
  const parts = [];
  for (const { path, file } of shown) {
    const kept = hasProjectName(path) && file.size <= room;
    if (kept) room -= file.size;
    const sent = kept || (await mayBeLog({ path, file }));
    parts.push({ field: sent ? "folder" : "left-out", path, blob: sent ? file : new Blob() });
  }
  return { name, parts };
}

/**
 * @param {FileSystemDirectoryEntry} top
 * @returns {Promise<Found[]>} without those that are hidden
 */
export async function filesUnder(top) {
  const files = [];
  for (const readers = [top.createReader()]; readers.length > 0;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((ok, fail) => readers[0].readEntries(ok, fail));
    if (batch.length === 0) readers.shift();
    for (const entry of batch.filter(({ name }) => !name.startsWith("."))) {
      if (entry.isDirectory) {
        readers.push(/** @type {FileSystemDirectoryEntry} */ (entry).createReader());
      } else if (files.push(/** @type {FileSystemFileEntry} */ (entry)) > limits.projectFiles) {
        throw tooManyFiles(top.name);
      }
    }
  }
  return Promise.all(
    files.map(async (entry) => ({
      path: entry.fullPath.slice(top.fullPath.length),
      file: await new Promise((ok, fail) =>
        entry.file(ok, () => fail(new Error(`${entry.fullPath.slice(1)} cannot be read.`))),
      ),
    })),
  );
}
