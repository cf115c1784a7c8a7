// The server's limits and its rules for file names, which it writes into the form.

const { dataset } = /** @type {HTMLElement} */ (document.getElementById("form"));

export const limits = {
  bytes: Number(dataset.maxBytes),
  files: Number(dataset.maxFiles),
  projectBytes: Number(dataset.maxProjectBytes),
  projectFiles: Number(dataset.maxProjectFiles),
  idleSeconds: Number(dataset.idleSeconds),
  analysisSeconds: Number(dataset.analysisSeconds),
};

/**
 * As the server does, it ignores case, a compression's suffix, and which digit stands somewhere.
 * @param {string} wildcards separated by slashes
 * @returns {(path: string) => boolean}
 */
function nameTest(wildcards = "") {
  const escaped = wildcards.replace(/[^\w*/]/g, "\\$&");
  const names = escaped.replaceAll("*", ".*").replaceAll("0", "\\d").replaceAll("/", "|");
  const expression = new RegExp(`^(${names})(\\.(gz|zst|xz|bz2|lz4))?$`, "i");
  return (path) => expression.test(path.slice(path.lastIndexOf("/") + 1));
}

export const hasLogName = nameTest(dataset.logNames);
export const hasOtherName = nameTest(dataset.otherNames);
export const hasProjectName = nameTest(dataset.projectNames);

/** @param {number} bytes */
export function formatSize(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
