// Turns pastes, drops and chosen files into text or attachments.

import { filesUnder, folderAttachment } from "./folder.js";
import { fileAttachment } from "./job.js";
import { box, element, toBox } from "./view.js";

/** Laying out more text than this would make the tab stutter, so it is attached as a file. */
const MAX_TEXT_CHARACTERS = 100_000;

/**
 * @typedef {object} Receiver
 * @property {() => void} begin comes before each piece of new input, and may empty the box
 * @property {() => void} edited the box has changed
 * @property {(attachments: import("./job.js").Attachment[]) => void} attach
 * @property {(message: string) => void} refuse
 */

/** @param {File} file */
const isPicture = (file) => file.type.startsWith("image/");

/** @param {DataTransferItem} item */
async function attachmentOf(item) {
  const entry = item.webkitGetAsEntry();
  const file = item.getAsFile();
  if (entry?.isDirectory) {
    const folder = /** @type {FileSystemDirectoryEntry} */ (entry);
    return folderAttachment(entry.name, await filesUnder(folder));
  }
  if (!file) throw new Error("A file cannot be read. Choose it with the button instead.");
  return fileAttachment(file.name, file);
}

/** @param {Receiver} receiver */
export function listen(receiver) {
  /** @param {Promise<import("./job.js").Attachment>[]} pending */
  async function attach(pending) {
    try {
      const attachments = await Promise.all(pending);
      if (attachments.length === 0) return;
      receiver.begin();
      receiver.attach(attachments);
    } catch (error) {
      receiver.refuse(/** @type {Error} */ (error).message);
    }
  }

  /**
   * @param {string} text
   * @param {Event} event
   */
  function addText(text, event) {
    receiver.begin();
    const atCursor = event.type === "paste" && event.target === box;
    const long = text.length > MAX_TEXT_CHARACTERS;
    if (atCursor && !long && !/\r(?!\n)/.test(text)) return; // The browser's paste can be undone.
    event.preventDefault();
    if (atCursor) {
      box.setRangeText(long ? "" : toBox(text), box.selectionStart, box.selectionEnd, "end");
    } else if (!long) {
      box.value += (/[^\n]$/.test(box.value) ? "\n" : "") + toBox(text);
    }
    box.focus();
    receiver.edited();
    if (long) receiver.attach([fileAttachment("long paste", new Blob([text]))]);
  }

  /**
   * Office programs and some terminals copy a picture of the text along with it.
   * @param {DataTransfer | null} data
   * @param {Event} event
   */
  function receive(data, event) {
    if (!data) return;
    const text = data.getData("text/plain");
    const files = [...data.files];
    if (text && files.every(isPicture)) return addText(text, event);
    event.preventDefault();
    if (files.length > 0 && files.every(isPicture)) {
      return receiver.refuse("A picture cannot be read. Paste the log's text, or choose its file.");
    }
    attach([...data.items].filter(({ kind }) => kind === "file").map(attachmentOf));
  }

  let draggedFromPage = false;
  document.addEventListener("dragstart", () => (draggedFromPage = true));
  document.addEventListener("dragend", () => (draggedFromPage = false));
  document.addEventListener("dragover", (event) => {
    if (draggedFromPage) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    if (!draggedFromPage) receive(event.dataTransfer, event);
    draggedFromPage = false;
  });
  document.addEventListener("paste", (event) => receive(event.clipboardData, event));

  const filePicker = element("files", HTMLInputElement);
  filePicker.addEventListener("change", () => {
    attach([...(filePicker.files ?? [])].map(async (file) => fileAttachment(file.name, file)));
    filePicker.value = "";
  });
  const folderPicker = element("folder", HTMLInputElement);
  folderPicker.addEventListener("change", () => {
    const files = [...(folderPicker.files ?? [])];
    const name = files[0]?.webkitRelativePath.split("/")[0] ?? "that was chosen";
    const found = files.map((file) => ({ path: file.webkitRelativePath.slice(name.length), file }));
    attach([folderAttachment(name, found)]);
    folderPicker.value = "";
  });
  element("folder-picker", HTMLElement).hidden = false;

  // Typing edits the job's text, unless nothing of that is left.
  box.addEventListener("beforeinput", ({ inputType }) => {
    const replacesAll = box.selectionEnd - box.selectionStart === box.value.length;
    if (replacesAll && inputType.startsWith("insert")) receiver.begin();
  });
  box.addEventListener("input", receiver.edited);
}
