// What the user has gathered to be explained. Jobs and their parts are never changed, only replaced.

/**
 * @typedef {object} Part one part of the upload
 * @property {"files" | "folder" | "left-out"} field as docs/web.md describes them
 * @property {string} path within the attachment: "" for a file, "/logs/0.log" in a folder
 * @property {Blob} blob
 *
 * @typedef {object} Attachment a file, a folder or a long paste
 * @property {string} name
 * @property {Part[]} parts none if it can no longer be read
 *
 * @typedef {object} Job
 * @property {string} text
 * @property {Attachment[]} attachments
 */

/** @type {Job} */
export const NO_JOB = { text: "", attachments: [] };

/**
 * @param {string} name
 * @param {Blob} blob
 * @returns {Attachment}
 */
export function fileAttachment(name, blob) {
  return { name, parts: [{ field: "files", path: "", blob }] };
}

/** @param {Attachment} attachment */
export function isLost(attachment) {
  return attachment.parts.length === 0;
}

/** @param {Attachment[]} attachments */
export function sizeOf(attachments) {
  return attachments.flatMap(({ parts }) => parts).reduce((sum, { blob }) => sum + blob.size, 0);
}

/**
 * All that is sent.
 * @param {Job} job
 */
export function contentsOf({ text, attachments }) {
  const typed = text.trim() ? [fileAttachment("pasted text", new Blob([text]))] : [];
  return [...typed, ...attachments];
}

/**
 * Each rank's log is often called stderr.log, so a name that is taken gets a number. Only what was
 * lost is replaced.
 * @param {Job} job
 * @param {Attachment[]} added
 * @returns {Job}
 */
export function withAttachments(job, added) {
  const chosenAgain = new Set(added.map(({ name }) => name));
  const attachments = job.attachments.filter((it) => !isLost(it) || !chosenAgain.has(it.name));
  const taken = new Set(attachments.map(({ name }) => name));
  for (const attachment of added) {
    let name = attachment.name;
    for (let number = 2; taken.has(name); number++) {
      name = attachment.name.replace(/^.[^.]*/, `$& (${number})`);
    }
    taken.add(name);
    attachments.push(name === attachment.name ? attachment : { ...attachment, name });
  }
  return { ...job, attachments };
}

/**
 * Two texts stay two logs, each with its own line numbers.
 * @param {Job} earlier
 * @param {Job} later
 * @returns {Job}
 */
export function joined(earlier, later) {
  if (!earlier.text.trim() || !later.text.trim()) {
    const text = later.text.trim() ? later.text : earlier.text;
    return withAttachments({ ...earlier, text }, later.attachments);
  }
  const second = fileAttachment("added text", new Blob([later.text]));
  return withAttachments(earlier, [second, ...later.attachments]);
}
