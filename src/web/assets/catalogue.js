// Searches the cause catalogue as the user types: by a cause's own words, and by what a log says of
// the faults that it brings about. The address holds the query, so Back and links keep it.

const filter = /** @type {HTMLInputElement} */ (document.getElementById("filter"));
const matches = /** @type {HTMLElement} */ (document.getElementById("matches"));

/**
 * So that "timeout" finds "time-out", and "out of memory" finds "OutOfMemoryError".
 * @param {string} text
 */
const squeezed = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}\n]/gu, "");

const faults = [...document.querySelectorAll("#faults li")].map((fault) => ({
  causes: (fault.getAttribute("data-causes") ?? "").split(" "),
  text: squeezed(fault.textContent ?? ""),
}));
const entries = [...document.querySelectorAll(".catalogue li")].map((item) => {
  const id = item.querySelector("a > code")?.textContent ?? "";
  const own = squeezed(`${item.textContent}\n${item.getAttribute("data-about")}`);
  const shownAs = faults.filter(({ causes }) => causes.includes(id)).map(({ text }) => text);
  return { item: /** @type {HTMLElement} */ (item), texts: [own, ...shownAs] };
});

/** @param {string[]} words all in one text */
function entriesWith(words) {
  return entries.filter(({ texts }) =>
    texts.some((text) => words.every((it) => text.includes(it))),
  );
}

/** The whole phrase is tried first, since a message's words may each be common. */
function search() {
  const query = filter.value.trim();
  const asPhrase = entriesWith([squeezed(query)]);
  const found = asPhrase.length > 0 ? asPhrase : entriesWith(query.split(/\s+/).map(squeezed));
  for (const entry of entries) entry.item.hidden = !found.includes(entry);
  for (const family of document.querySelectorAll("section")) {
    family.hidden = !family.querySelector("li:not([hidden])");
  }
  const count = found.length === 1 ? "1 cause matches." : `${found.length} causes match.`;
  const hint = found.length === 0 ? " To have a whole error read, paste it under Explain." : "";
  matches.textContent = query ? count + hint : "";
}

filter.hidden = false;
filter.value = new URLSearchParams(location.search).get("q") ?? "";
filter.addEventListener("input", () => {
  search();
  history.replaceState(
    null,
    "",
    filter.value ? `?${new URLSearchParams({ q: filter.value })}` : "causes",
  );
});
search();
