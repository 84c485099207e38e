// The search dialog. Results are links: the arrow keys move among them, and Enter opens one.
import { post } from "./requests.js";

const PAUSE_MS = 200;
const COMPOSING_KEY_CODE = 229;
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

const dialog = document.getElementById("search");
const form = dialog.querySelector("form");
const box = form.elements.query;
const status = dialog.querySelector("[role=status]");
const results = dialog.querySelector("[data-results]");
const invitation = status.textContent;
let timer;
// Counts searches, so that an answer to an earlier one is dropped.
let latest = 0;
let shownQuery = null;

// Safari ends a composition before its last key arrives, and says so only by the key code.
export const isComposing = (event) => event.isComposing || event.keyCode === COMPOSING_KEY_CODE;

export function openSearch() {
  // The last results may have been erased since, so they are asked for again.
  if (!dialog.open) search();
  dialog.showModal();
  box.focus();
  box.select();
}

async function ask(fields) {
  const mine = latest;
  try {
    const answer = await post(form.action, fields);
    if (mine !== latest) return null;
    const parts = document.createElement("template");
    parts.innerHTML = answer.html;
    for (const time of parts.content.querySelectorAll("time")) {
      time.textContent = DATE.format(new Date(time.dateTime));
    }
    return { found: parts.content, summary: answer.summary };
  } catch (error) {
    if (mine === latest) status.textContent = error.message;
    return null;
  }
}

function forget() {
  clearTimeout(timer);
  latest++;
  shownQuery = null;
}

function clear() {
  forget();
  results.replaceChildren();
  status.textContent = invitation;
}

async function search() {
  const query = box.value;
  if (!query.trim()) return clear();
  forget();
  const answer = await ask({ query });
  if (!answer) return;
  shownQuery = query;
  results.replaceChildren(answer.found);
  results.scrollTop = 0;
  status.textContent = answer.summary;
}

async function showMore(button) {
  const answer = await ask({ query: shownQuery ?? box.value, ...button.dataset });
  if (!answer || !button.isConnected) return;
  const first = answer.found.querySelector("a");
  button.closest("li").replaceWith(answer.found);
  (first ?? box).focus();
}

box.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(search, PAUSE_MS);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (shownQuery !== box.value) await search();
  if (shownQuery === box.value) results.querySelector("a")?.click();
});

dialog.addEventListener("keydown", (event) => {
  if (isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    const stops = [box, ...results.querySelectorAll("a, button")];
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (/^(\S|Backspace)$/u.test(event.key)) {
    box.focus();
  }
});

dialog.addEventListener("close", () => dialog.open || clear());
// The browser's Back button may bring the page back as it was left.
addEventListener("pagehide", () => dialog.close());

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-opens-search]")) openSearch();
  else if (target === dialog || target.closest("[data-closes-search]")) dialog.close();
  else if (target.matches(".search__more")) showMore(target);
});
