// Keyboard shortcuts. templates/sidebar/_shortcuts.html lists them.
import { isComposing, openSearch } from "./search.js";

// On a Mac, Ctrl and a letter edit text.
const ON_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const OVERLAYS = "dialog:modal, :popover-open, details.menu[open]";

function chordOf(event) {
  const [wanted, other] = ON_APPLE ? [event.metaKey, event.ctrlKey] : [event.ctrlKey, event.metaKey];
  if (!wanted || other || event.altKey) return null;
  // Some layouts need Shift for a slash.
  if (event.key === "/") return "/";
  // On a layout with no Latin letters, the key's position stands for one.
  const letter = /^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "");
  return (event.shiftKey ? "shift+" : "") + letter.toLowerCase();
}

const CHORDS = new Map([
  ["k", openSearch],
  ["shift+o", () => document.querySelector("[data-new-chat]").click()],
  ["/", () => document.getElementById("shortcuts").showModal()],
]);

function stopsReply({ key, target }) {
  if (key !== "Escape" || document.querySelector(OVERLAYS)) return false;
  if (target.matches("input, select, textarea")) return target.id === "message";
  return target === document.body || Boolean(target.closest(".chat"));
}

// Captured, to see a menu before the same Escape has closed it.
addEventListener(
  "keydown",
  (event) => {
    if (event.repeat || isComposing(event)) return;
    if (stopsReply(event)) document.querySelector("[data-stop]:not([hidden])")?.click();
    const action = CHORDS.get(chordOf(event));
    if (!action) return;
    event.preventDefault();
    action();
  },
  { capture: true },
);

if (ON_APPLE) for (const key of document.querySelectorAll("[data-modifier]")) key.textContent = "⌘";
