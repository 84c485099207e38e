// Shows "What the model saw", or a file, over the chat. Without this, its link opens the same thing as a page.
import { fetchDocument, Gone } from "./requests.js";

let dialog = null;
let shownUrl = null;

async function read(url) {
  const page = await fetchDocument(url);
  if (!document.getElementById("inspector-styles")) {
    const styles = document.head.appendChild(page.getElementById("inspector-styles"));
    await new Promise((resolve) => (styles.onload = styles.onerror = resolve));
  }
  return page.querySelector("[data-inspector]");
}

async function open(url) {
  const content = await read(url);
  dialog?.remove();
  const own = (dialog = document.createElement("dialog"));
  own.className = "dialog inspector-dialog";
  own.setAttribute("aria-labelledby", "inspector-title");
  own.addEventListener("close", () => own.remove());
  own.addEventListener("click", (event) => {
    if (event.target !== own && !event.target.closest("[data-closes]")) return;
    event.preventDefault();
    own.close();
  });
  own.append(content);
  document.body.appendChild(own).showModal();
  own.querySelector("mark")?.scrollIntoView({ block: "center" });
  shownUrl = url;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-inspect]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  open(link.href).catch(() => location.assign(link.href));
});

// A prompt that is erased while it is being read leaves the screen too.
async function recheck() {
  if (!dialog?.open) return;
  const own = dialog;
  try {
    const fresh = await read(shownUrl);
    const shown = own.firstElementChild;
    if (fresh.dataset.inspector !== shown.dataset.inspector) shown.replaceWith(fresh);
  } catch (error) {
    if (error instanceof Gone) own.close();
  }
}

document.addEventListener("chat:changed", recheck);
document.addEventListener("chat:alive", recheck);
addEventListener("focus", recheck);
