// Makes every button with a data-copy attribute copy that text, and unfolds all for printing.

const announcer = document.createElement("p");
announcer.className = "unseen";
announcer.setAttribute("role", "status");
document.body.append(announcer);
document.documentElement.classList.add("can-copy");

/**
 * The clipboard API is missing on plain HTTP beyond localhost, which is usual on a cluster.
 * @param {string} text
 * @returns {Promise<boolean>} whether it was copied
 */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const carrier = document.createElement("textarea");
    carrier.className = "unseen";
    carrier.value = text;
    document.body.append(carrier);
    carrier.select();
    const copied = document.execCommand("copy");
    carrier.remove();
    return copied;
  }
}

document.addEventListener("click", async ({ target: button }) => {
  if (!(button instanceof HTMLButtonElement) || button.dataset.copy === undefined) return;
  const label = (button.dataset.label ??= button.textContent ?? "");
  const outcome = (await copy(button.dataset.copy)) ? "Copied" : "Could not copy";
  button.style.minWidth = `${button.offsetWidth}px`;
  button.textContent = announcer.textContent = outcome;
  button.focus();
  setTimeout(() => {
    button.textContent = label;
    announcer.textContent = "";
  }, 1500);
});

addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details")].filter((details) => !details.open);
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), {
    once: true,
  });
});
