// Opens and closes the memory panel, and pins messages. The rest loads when it is first opened.
import { post } from "./requests.js";

const REMEMBERED = "memory-panel";
const TOAST_MS = 8000;
const panel = document.getElementById("memory-panel");
const beside = matchMedia("(width >= 68rem)");
const toggle = () => document.querySelector("[data-panel-toggle]");
let loading = null;

async function load() {
  const links = [...panel.querySelector("template").content.cloneNode(true).children];
  const styled = links.map((link) => new Promise((done) => (link.onload = link.onerror = done)));
  document.head.append(...links);
  const [{ Content }] = await Promise.all([import("./panel_content.js"), ...styled]);
  return new Content(panel, () => toggle().dataset.url);
}

async function open({ focus = false } = {}) {
  if (!toggle()) return;
  const content = await (loading ??= load());
  if (!panel.open) {
    // Unlike show(), the attribute leaves the focus where it is.
    if (beside.matches) panel.setAttribute("open", "");
    else panel.showModal();
    if (focus) panel.querySelector("h2").focus();
  }
  toggle().ariaExpanded = "true";
  content.refresh();
}

function remember(isOpen) {
  if (!beside.matches) return;
  if (isOpen) localStorage.setItem(REMEMBERED, "open");
  else localStorage.removeItem(REMEMBERED);
}

function close() {
  const hadFocus = panel.contains(document.activeElement);
  remember(false);
  panel.close();
  if (hadFocus) toggle().focus();
}

function restore() {
  if (beside.matches && localStorage.getItem(REMEMBERED)) open();
}

async function pin(button) {
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const { pinTurn: turn, pinOrdinal: ordinal } = button.dataset;
  const unpin = button.ariaPressed === "true";
  const toast = document.createElement("p");
  toast.className = "toast";
  try {
    toast.textContent = (await post(toggle().dataset.pinUrl, { turn, ordinal, ...(unpin && { unpin }) })).done;
    button.ariaPressed = String(!unpin);
    document.dispatchEvent(new Event("panel:refresh"));
  } catch (error) {
    toast.textContent = error.message;
    toast.classList.add("toast--error");
  }
  button.ariaBusy = null;
  document.getElementById("toasts").append(toast);
  setTimeout(() => toast.remove(), TOAST_MS);
}

document.addEventListener("click", ({ target, detail }) => {
  const pinButton = target.closest("[data-pin-turn]");
  // A double click would undo itself.
  if (pinButton) return detail > 1 || pin(pinButton);
  // A click on the sheet's backdrop has the sheet itself as its target.
  if (target === panel || target.closest("[data-panel-close]")) return close();
  if (!target.closest("[data-panel-toggle]")) return;
  if (panel.open) return close();
  remember(true);
  open({ focus: true });
});

panel.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && !target.closest("form")) close();
});
panel.addEventListener("close", () => (toggle().ariaExpanded = String(panel.open)));
beside.addEventListener("change", () => {
  panel.close();
  restore();
});
document.addEventListener("panel:open", () => open());
// By then a new chat has its toggle.
document.addEventListener("chat:connected", restore);
restore();
